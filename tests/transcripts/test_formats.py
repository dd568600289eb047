import io
import json
from copy import deepcopy
from datetime import datetime, timezone

import pytest

from shared_core import ContextWindow
from shared_core.sessions import Sessions
from shared_core.transcripts import TranscriptError
from tests.transcripts.samples import CHATGPT, EXPECTED, JSON, chat, node, read, sent

HI = {"role": "user", "content": "Hi"}


@pytest.mark.parametrize("name", JSON)
@pytest.mark.parametrize("forced", [False, True])
def test_each_format_gives_the_same_conversation(name, forced):
    (found,), notes = read(JSON[name], format=name if forced else None)
    assert (sent(found), found.format, notes) == (EXPECTED[name], name, [])
    assert len(found.tools) == (name != "chatgpt")


@pytest.mark.parametrize("name", JSON)
def test_a_title_and_a_fence_are_passed_over_and_the_title_is_reported(name):
    text = f"My chat [draft]\n\n```json\n{json.dumps(JSON[name], indent=1)}\n```\n".replace("\n", "\r\n")
    (found,), notes = read(text.encode("utf-16"))
    assert sent(found) == EXPECTED[name]
    assert notes == ["Skipped a line above the transcript (line 1)."]


@pytest.mark.parametrize(
    ("name", "other"), [(a, b) for a in JSON for b in (*JSON, "text", "ctxwin") if a != b]
)
def test_a_file_is_refused_in_a_format_that_it_is_not(name, other):
    if (name, other) == ("openai", "responses"):
        assert sent(read(JSON[name], format=other)[0][0]) == chat()
        return
    with pytest.raises(TranscriptError):
        read(JSON[name], format=other)


def test_a_chatgpt_export_follows_the_current_branch_and_says_what_it_left():
    export = deepcopy(CHATGPT)
    export["mapping"] |= {
        "old": node("b", "assistant", "A first try."),
        "hidden": node("e", "user", "Profile", metadata={"is_visually_hidden_from_conversation": True}),
        "blank": node("hidden", "assistant", ""),
    }
    (found,), notes = read([export | {"current_node": "blank"}])
    assert sent(found) == EXPECTED["chatgpt"]
    assert (found.title, found.id) == ("Tides", "67ab")
    assert found.messages[1].created_at == datetime(2026, 3, 4, 9, 30, 0, 500_000, timezone.utc)
    assert notes == [
        "Skipped a message that was edited or regenerated ([0].mapping.old).",
        "Skipped a hidden or empty message ([0].mapping.hidden and 1 more).",
    ]


@pytest.mark.parametrize(
    ("nodes", "current", "cause"),
    [
        ({"root": {"parent": "e"}}, "e", "its own ancestor"),
        ({}, "gone", "'gone' is named, but is not there"),
        ({"old": node("b", "assistant", "x")}, None, "there are 2 branches"),
    ],
)
def test_a_broken_chatgpt_tree_is_refused(nodes, current, cause):
    with pytest.raises(TranscriptError, match=cause):
        read({"mapping": CHATGPT["mapping"] | nodes, "current_node": current})


def test_one_sharegpt_observation_answers_parallel_calls():
    turns = [("function_call", '[{"name": "a"}, {"name": "b"}]'), ("observation", '["x", "y"]')]
    (found,), _ = read([{"from": speaker, "value": value} for speaker, value in turns])
    calls, *results = found.messages
    assert [call.name for call in calls.tool_calls] == ["a", "b"]
    assert [(m.tool_call_id, m.text) for m in results] == [("call_1", "x"), ("call_2", "y")]


@pytest.mark.parametrize(
    ("value", "note"),
    [
        ({"input": [HI, {"type": "reasoning", "summary": []}]}, "'reasoning' item"),
        ({"input": "Hi", "model": "gpt-5", "previous_response_id": "r1"}, "not in the file"),
        (
            {"messages": [HI], "choices": [{"message": chat()[-1]}]},
            "outside the conversation's list (choices)",
        ),
        ([[HI], []], "a conversation with no messages ([1])"),
    ],
)
def test_what_is_left_out_is_reported(value, note):
    (found,), (said,) = read(value)
    assert sent(found) == [HI]
    assert note in said


def test_a_logs_own_fields_are_kept_but_not_sent():
    (found,), _ = read([{"Role": "Human", "Content": "Hi", "latency": 3, "timestamp": "4 March 2026"}])
    assert sent(found) == [HI]
    assert found.messages[0].metadata == {"latency": 3}
    assert found.messages[0].created_at == datetime(2026, 3, 4, tzinfo=timezone.utc)


def test_messages_that_share_an_id_all_reach_a_window():
    (found,), _ = read([HI | {"id": 7}] * 3)
    with ContextWindow(max_tokens=1000) as window:
        assert [message.seq for message in window.add_many(found.messages)] == [1, 2, 3]


def test_an_export_of_sessions_is_read():
    with ContextWindow(max_tokens=1000, session_id="tides") as window:
        window.add_many(chat())
        Sessions(window.store).export(file := io.BytesIO())
    (found,), _ = read(file.getvalue())
    assert (sent(found), found.format, found.id) == (chat(), "ctxwin", "tides")
