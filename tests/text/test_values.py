import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared_core.text.values import values_in


def found(text):
    return [(value.label, value.text, value.kind) for value in values_in(text)]


@pytest.mark.parametrize(
    ("text", "value", "kind"),
    [
        ("My user ID is mia_li_3668.", "mia_li_3668", "id"),
        ("See issue #412, please", "#412", "id"),
        ("It is a refund of $1,250.50.", "$1,250.50", "amount"),
        ("Due: 2026-03-01", "2026-03-01", "date"),
        ("Departure on May 24, 2026 at noon", "May 24, 2026", "date"),
        ("The config is in /etc/app/main.yaml.", "/etc/app/main.yaml", "place"),
        (r"Logs: C:\app\logs", r"C:\app\logs", "place"),
        ("Docs (https://example.com/a?b=1)", "https://example.com/a?b=1", "place"),
        ("Mail ana@example.com.", "ana@example.com", "place"),
        ("My plate is 浙A·8K621.", "浙A·8K621", "id"),
        ("The port is 8443.", "8443", "setting"),
        ("你好，订单号是SF1234567890，谢谢", "SF1234567890", "id"),
        ("退款299元", "299元", "amount"),
        ("发货日期2026年3月1日", "2026年3月1日", "date"),
    ],
)
def test_a_value_in_prose_is_labelled_by_its_kind_alone(text, value, kind):
    assert found(text) == [(kind, value, kind)]


def test_an_assignment_is_labelled_by_its_own_key():
    assert found("Run with --log-level=debug") == [("log-level", "debug", "setting")]


def test_counts_and_ordinary_words_are_no_values():
    assert found("We have 2 cats and/or a 3-year-old dog, 24/7, for the 2nd time. #12") == []


def test_a_value_in_json_has_its_nearest_key_and_its_own_spelling():
    text = '{"cards": {"card_4421": {"total": 19.90}}, "trips": ["QWERTY", {"order_id": 7}], "none": null}'
    assert found(text) == [
        ("cards", "card_4421", "id"),
        ("total", "19.90", "detail"),
        ("trips", "QWERTY", "id"),
        ("order_id", "7", "id"),
    ]


def test_a_plain_id_is_labelled_with_what_it_identifies():
    assert found('{"cards": [{"id": "c_4421"}]}') == [("cards id", "c_4421", "id")]


def test_prose_inside_json_is_read():
    assert found(json.dumps({"note": "Moved to ticket AB-1234 today"})) == [("id", "AB-1234", "id")]


@pytest.mark.parametrize("unit", [" ", "a", "1", "[", "/a", "a=", "1,"])
def test_a_huge_run_is_not_a_value(unit):
    assert found(unit * 20_000) == []


@given(st.text("ab1290 /.:=@#$-_,\n月日元"))
def test_every_value_is_word_for_word(text):
    assert all(value.text and value.text in text for value in values_in(text))
