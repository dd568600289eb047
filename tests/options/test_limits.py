import pytest

from shared_core import ContextWindow, InvalidMessageError
from tests.chats import calls, user, window


def nested(levels):
    value = "core"
    for _ in range(levels):
        value = {"in": value}
    return value


def test_a_message_over_64_mb_is_refused_before_it_is_counted():
    lengths = []
    subject = ContextWindow(counter=lambda text: lengths.append(len(text)) or 1)
    with pytest.raises(InvalidMessageError, match="max_message_bytes"):
        subject.add_many([user(), user("x" * (64 * 2**20 + 1))])
    assert subject.history() == []
    assert max(lengths) < 1000


@pytest.mark.parametrize(
    ("message", "field"),
    [
        (user("字" * 400), "content"),
        (calls("a", body="x" * 1000), "tool_calls"),
        (user(metadata={"k": b"x" * 1000}), "metadata"),
    ],
)
def test_every_field_counts_towards_the_size_whether_stored_or_pending(message, field):
    subject = window(max_message_bytes=1000)
    for act in (subject.add, lambda m: subject.build([m])):
        with pytest.raises(InvalidMessageError, match=field):
            act(message)
    assert window(max_message_bytes=2000).add(message).seq == 1


def test_nesting_is_limited_and_the_limit_can_be_raised(tmp_path):
    window().add(user(metadata=nested(100)))
    with pytest.raises(InvalidMessageError, match="metadata is nested more than 100"):
        window().add(user(metadata=nested(101)))
    with window(max_message_depth=200, store=tmp_path / "c.db") as subject:
        subject.add(user(metadata=nested(200)))
        assert subject.history()[0].metadata == nested(200)
    with pytest.raises(InvalidMessageError, match="nested"):
        window().add(user(metadata=nested(5000)))
