from datetime import date

import pytest

from shared_core.text.cues import asks
from shared_core.text.dates import named_days


@pytest.mark.parametrize(
    "text",
    [
        "My dog?",
        "whats my dogs name",
        "ok so where did i park",
        "did i mention my sister",
        "Book the usual table.",
        "I forgot the gate code",
        "wie heißt mein Hund",
        "dime mi dirección",
        "напомни мой адрес",
        "我叫什么名字",
        "私の名前を教えて",
        "내 이름이 뭐야",
    ],
)
def test_a_request_is_recognised_however_it_is_typed(text):
    assert asks(text)


@pytest.mark.parametrize("text", ["thanks", "What a day!", "I went out.", "It is at a.io/x?id=3", "我叫张三"])
def test_a_remark_is_not_a_request(text):
    assert not asks(text)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on May 3, 2023", "2023-05-03", "2023-05-03"),
        ("the 3rd of May 2023", "2023-05-03", "2023-05-03"),
        ("am 3. Mai 2023", "2023-05-03", "2023-05-03"),
        ("2023-05-03", "2023-05-03", "2023-05-03"),
        ("2023年5月3日", "2023-05-03", "2023-05-03"),
        ("February 2020", "2020-02-01", "2020-02-29"),
        ("in June", "2024-06-01", "2024-06-30"),
        ("yesterday", "2024-07-09", "2024-07-09"),
        ("three days ago", "2024-07-07", "2024-07-07"),
    ],
)
def test_named_days_are_read(text, first, last):
    assert named_days(text, lambda: date(2024, 7, 10))[0] == tuple(map(date.fromisoformat, (first, last)))


@pytest.mark.parametrize("text", ["May I march on", "2023-13-45", "31 February 2023", "0000-01-01"])
def test_what_is_no_date_names_no_day(text):
    assert named_days(text, lambda: date(2024, 7, 10)) == []
