import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared_core.text.shrink import shrink, shrink_arguments

MARKER = "[cut]"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=80),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=6), inner, max_size=5),
)


def count(text):
    return (len(text) + 3) // 4


def test_text_that_fits_is_unchanged():
    assert shrink("short", 2, count, MARKER) == "short"


def test_prose_keeps_both_ends_and_uses_its_room():
    result = shrink("Opening words. " + "filler " * 500 + "Closing words.", 50, count, MARKER)
    assert result.startswith("Opening words.")
    assert result.endswith("Closing words.")
    assert MARKER in result
    assert 45 <= count(result) <= 50


@pytest.mark.parametrize("tokens", range(10, 30))
def test_an_id_is_never_cut_in_half(tokens):
    ids = [f"order_{n}" for n in range(10_000, 10_100)]
    assert set(shrink(" ".join(ids), tokens, count, MARKER).split()) <= {*ids, MARKER}


def test_a_log_keeps_its_ends_and_each_different_error():
    lines = [f"worker handled job {n}" for n in range(2000)]
    lines[500:900] = [f"ERROR retry {n} of the upload" for n in range(400)]
    lines[1200] = "FATAL disk /dev/sda1 is full"
    kept = shrink("\n".join(lines), 80, count, MARKER).splitlines()
    assert (kept[0], kept[-1]) == (lines[0], lines[-1])
    assert [line for line in kept if line[0].isupper()] == [lines[500], lines[1200]]


def test_json_keeps_every_id_before_any_bulk():
    orders = [{"text": "lorem ipsum " * 50, "id": f"ord_{n}", "open": True} for n in range(100, 120)]
    result = json.loads(shrink(json.dumps({"orders": orders, "total": 20}), 110, count, MARKER))
    assert [order["id"] for order in result["orders"]] == [order["id"] for order in orders]
    assert (result["total"], result["_cut"]) == (20, MARKER)
    assert not any("text" in order for order in result["orders"])


def test_a_long_string_in_json_gets_the_room_that_is_left():
    text = json.dumps({"path": "/srv/a.txt", "body": "start " + "x " * 5000 + "end"})
    result = shrink(text, 200, count, MARKER)
    assert json.loads(result)["body"].startswith("start")
    assert json.loads(result)["body"].endswith("end")
    assert 190 <= count(result) <= 200


def test_numbers_and_lone_surrogates_keep_their_spelling():
    result = shrink('{"a": 19.90, "b": 1e400, "c": "\\ud800", "d": "' + "x " * 500 + '"}', 40, count, MARKER)
    assert result.startswith('{"a":19.90,"b":1e400,"c":"\\ud800",')


@pytest.mark.parametrize(
    "text",
    [
        " " * 1_000_000,
        "error\n" * 100_000,
        json.dumps(list(range(100_000))),
        "[" * 500 + "]" * 500,
        "[" * 99_999,
    ],
    ids=["spaces", "log", "array", "deep", "unclosed"],
)
def test_what_is_counted_is_bounded_by_the_budget_and_not_by_the_input(text):
    counted = []
    result = shrink(text, 100, lambda part: counted.append(len(part)) or count(part), MARKER)
    assert count(result) <= 100
    assert sum(counted) < 30_000


@given(st.text(max_size=400) | st.text("ab \nerror", max_size=400), st.integers(0, 60))
def test_text_fits_unless_the_marker_does_not(text, tokens):
    result = shrink(text, tokens, count, MARKER)
    assert count(result) <= tokens or result == MARKER
    assert result == text or MARKER in result


@given(st.lists(JSON) | st.dictionaries(st.text(max_size=6), JSON), st.integers(4, 80))
def test_json_fits_and_keeps_its_type(data, tokens):
    result = shrink(json.dumps(data), tokens, count, MARKER)
    assert count(result) <= tokens
    assert type(json.loads(result)) is type(data)
    assert json.loads(result) == data or MARKER in result


@given(JSON.map(json.dumps) | st.text(), st.integers(1, 60))
def test_arguments_are_always_an_object_that_fits(text, tokens):
    result = shrink_arguments(text, tokens, count, MARKER)
    assert isinstance(json.loads(result), dict)
    assert count(result) <= tokens
