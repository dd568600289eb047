import pytest

from shared_core.transcripts import TranscriptError
from tests.transcripts.samples import read


def turns(text):
    (found,), notes = read(text)
    return [(message.role, message.text) for message in found.messages], notes


def times(*stamps, **options):
    (found,), _ = read("".join(f"[{stamp}] User: x\n" for stamp in stamps), **options)
    return [f"{message.created_at:%Y-%m-%d %H:%M}" for message in found.messages]


@pytest.mark.parametrize(
    ("user", "assistant"),
    [
        ("User: ", "Assistant: "),
        ("HUMAN:", "\nai : "),
        ("**User:** ", "**Assistant**: "),
        ("## User\n\n", "\n---\n\n## Assistant:\n"),
        ("**You**\n", "**Claude**\n"),
        ("You said:\n", "ChatGPT said:\n"),
        ("[User] \n", "[Assistant]: "),
        ("用户\uff1a", "助手\uff1a"),
        ("Q: ", "A: "),
        ("\x1b[32mUser:\x1b[0m ", "\x1b[1;34mAI\x1b[0m: "),
        ("[2026-03-04 09:30] User: ", "Assistant (Mar 4, 2026, 9:31 AM): "),
        ("3/14/26, 9:30 PM - Customer: ", "3/14/26, 9:31 PM - Agent: "),
        ("```text\nUser: ", "Assistant: "),
    ],
)
def test_labels_may_be_written_in_many_ways(user, assistant):
    text = f"{user}Hi\n\n  there\n{assistant}**Hello**\n" + "```\n" * user.startswith("`")
    assert turns(text) == ([("user", "Hi\n\n  there"), ("assistant", "**Hello**")], [])


@pytest.mark.parametrize("header", ["Model: gpt-4o", "**Model:** gpt-4o"])
def test_a_header_that_names_the_model_is_no_turn(header):
    assert turns(f"{header}\nYou: Hi\nChatGPT: Hello") == (
        [("user", "Hi"), ("assistant", "Hello")],
        ["Skipped a line above the transcript (line 1)."],
    )


def test_a_third_speaker_is_pointed_out():
    _, notes = turns("User: a\nAI: b\nBob: c\nAI: d\nBob: e")
    assert notes == ["Read what may be another speaker's label as text (line 5)."]


def test_a_label_in_a_code_block_is_text():
    code = "Why?\n```yaml\nUser: root\n```"
    assert turns(f"User: {code}\nAI: So.") == (
        [("user", code), ("assistant", "So.")],
        ["Read a label in a code block as text (line 3)."],
    )


def test_a_code_block_that_was_cut_off_swallows_no_turns():
    found, _ = turns("User: a\nAI: ```py\nx =\nUser: go on\nAI: ```py\nx = 1\n```")
    assert [role for role, _ in found] == ["user", "assistant"] * 2


@pytest.mark.parametrize("line", ["Model: X5", "System: Ubuntu", "- User: admin", "Tool: wrench"])
def test_a_line_that_only_looks_like_a_label_stays_in_its_turn(line):
    found, (note,) = turns(f"User: It fails.\n{line}\nAssistant: Why?")
    assert found == [("user", f"It fails.\n{line}"), ("assistant", "Why?")]
    assert "(line 2)" in note


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Alice: hi\nBob: hello", "line 1: expected JSON, or turns"),
        ("User: hi\nBob: hello\nUser: bye", "line 2: the speaker 'bob' is unknown"),
        ("[9:30] User: hi\n[9:31] AI: hello\n[9:32] Bob: me too", "line 3: the speaker 'bob' is unknown"),
        ("[2026-02-30] User: hi", "line 1: '2026-02-30' is not a time"),
        ("[03/04/2026] User: hi", "line 1: 03/04/2026 may be 2026-03-04 or 2026-04-03"),
        ("[13/04/2026] User: hi\n[04/14/2026] AI: hi", "line 2: 04/14/2026 is not in the order"),
    ],
)
def test_text_that_could_be_misread_is_refused(text, start):
    with pytest.raises(TranscriptError) as error:
        read(text)
    assert str(error.value).startswith(start)


@pytest.mark.parametrize(
    "stamp",
    [
        "2026-03-14T21:30:00.123456789Z",
        "2026-03-14 23:30:00+02:00",
        "20260314T213000Z",
        "2026/3/14 21:30",
        "14.03.2026 21:30",
        "3/14/2026, 9:30\u202fPM",
        "Sat, 14 Mar 2026 21:30:00 GMT",
        "March 14th, 2026 at 9:30 p.m.",
        "21:30, 14-Mar-2026",
        "2026年3月14日 21:30",
    ],
)
def test_a_time_may_be_spelled_in_many_ways(stamp):
    assert times(stamp) == ["2026-03-14 21:30"]


def test_the_order_of_day_and_month_comes_from_other_dates_or_the_caller():
    assert times("03/04/2026", "25/04/2026")[0] == "2026-04-03 00:00"
    assert times("03/04/2026", "03/25/2026")[0] == "2026-03-04 00:00"
    assert times("03/04/2026", dates="mdy") == ["2026-03-04 00:00"]
    assert times("04/04/2026 12:05 AM") == ["2026-04-04 00:05"]
