"""The session logs of Claude Code, Codex, Gemini CLI and pi."""

import pytest

from shared_core.providers.anthropic import to_anthropic
from shared_core.transcripts import TranscriptError
from tests.transcripts.logs.samples import (
    CLAUDE_CODE,
    CODEX,
    EXCHANGE,
    GEMINI,
    GEMINI_CALL,
    GEMINI_HEADER,
    PI,
    PORT,
    claude_record,
    codex_message,
    codex_record,
    gemini_message,
    gemini_response,
    lines,
    pi_entry,
    result,
    said,
    text,
    use,
)
from tests.transcripts.samples import ASK, REPLY, RESULT, read, sent

SAID = [ASK, "", RESULT, REPLY]


def one(records):
    """The only conversation, and the warnings as one text."""
    (found,), notes = read(lines(records))
    return found, " ".join(notes)


def test_claude_codes_parallel_calls_are_one_reply_though_they_fork_the_tree():
    found, notes = one(
        [
            claude_record("a", None, "user", ASK),
            claude_record("b", "a", "assistant", [text("Looking.")], reply="m1"),
            claude_record("c", "b", "assistant", [use("c1")], reply="m1"),
            claude_record("d", "c", "user", [result("c1", "one")]),
            claude_record("e", "c", "assistant", [use("c2")], reply="m1"),
            claude_record("f", "e", "user", [result("c2", "two")]),
            claude_record("g", "d", "assistant", [text(REPLY)], reply="m2"),
        ]
    )
    assert (said(found), notes) == ([ASK, "Looking.", "one", "two", REPLY], "")
    assert [call.id for call in found.messages[1].tool_calls] == ["c1", "c2"]


def test_claude_codes_sub_agent_is_a_conversation_after_the_main_one():
    side = {"isSidechain": True, "agentId": "x7"}
    records = [claude_record("p", None, "user", "Search.", **side), *CLAUDE_CODE]
    (main, agent), (note,) = read(lines([*records, claude_record("q", "p", "assistant", "Done.", **side)]))
    assert (sent(main), said(agent), agent.id) == (EXCHANGE, ["Search.", "Done."], "s1-x7")
    assert "sub-agent" in note


def test_claude_codes_compaction_keeps_the_messages_on_both_sides():
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "e", "parentUuid": None}
    summary = claude_record("f", "e", "user", "So far: tides.", isCompactSummary=True)
    after = [summary, claude_record("g", "f", "user", "Thanks.")]
    found, notes = one([*CLAUDE_CODE, boundary | {"logicalParentUuid": "d", "sessionId": "s1"}, *after])
    assert said(found) == [*SAID, "Thanks."]
    assert "own summary" in notes


def test_what_was_typed_while_claude_code_worked_is_kept_after_the_result():
    typed = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Hurry."}}
    queued = typed | {"uuid": "q", "parentUuid": "b", "sessionId": "s1"}
    found, _ = one([*CLAUDE_CODE[:2], queued, CLAUDE_CODE[2] | {"parentUuid": "q"}, CLAUDE_CODE[3]])
    assert said(found) == [ASK, "", RESULT, "Hurry.", REPLY]


def test_claude_codes_title_is_read_and_a_file_of_titles_alone_is_refused():
    title = {"type": "summary", "summary": "Tides", "leafUuid": "d"}
    assert one([title, *CLAUDE_CODE])[0].title == "Tides"
    with pytest.raises(TranscriptError, match="holds no messages"):
        read(lines([title, title]))


@pytest.mark.parametrize(
    "records",
    [
        [*CLAUDE_CODE, claude_record("e", "d", "user", "Oops."), claude_record("f", "d", "user", "Thanks.")],
        [
            *CODEX,
            codex_message("user", "Oops."),
            codex_message("assistant", "What?"),
            codex_record("event_msg", type="thread_rolled_back", num_turns=1),
            codex_message("user", "Thanks."),
        ],
        [
            GEMINI_HEADER,
            *GEMINI,
            gemini_message("e", "user", "Oops."),
            {"$rewindTo": "e"},
            gemini_message("f", "user", [{"text": "Thanks."}]),
        ],
        [*PI, pi_entry("e", "d", "user", "Oops."), pi_entry("f", "d", "user", "Thanks.")],
    ],
)
def test_a_turn_that_was_taken_back_is_skipped_and_reported(records):
    found, notes = one(records)
    assert said(found) == [*SAID, "Thanks."]
    assert "edited" in notes or "rewound" in notes


@pytest.mark.parametrize(
    ("records", "note"),
    [
        ([*CLAUDE_CODE, {"type": "file-history-snapshot"}], "not a message (line 5)"),
        ([*CLAUDE_CODE, CLAUDE_CODE[0]], "written twice (line 5)"),
        ([*CLAUDE_CODE[:3], CLAUDE_CODE[3] | {"parentUuid": "gone"}], "not in the file (line 4)"),
        ([*CLAUDE_CODE[:3], CLAUDE_CODE[3] | {"toolUseResult": {"agentId": "x7"}}], "another file (line 4)"),
        ([*CODEX, codex_record("event_msg", type="agent_message", message=REPLY)], "not a message (line 6)"),
        ([*CODEX, codex_record("response_item", type="reasoning", summary=[])], "reasoning (line 6)"),
        ([*CODEX, codex_record("response_item", type="ghost_snapshot")], "'ghost_snapshot' item"),
        ([*CODEX, codex_record("compacted", message="So far: tides.")], "own summary"),
        ([GEMINI_HEADER, *GEMINI, gemini_message("e", "info", "Update ready.")], "not a message (line 5)"),
        ([GEMINI_HEADER, *GEMINI, GEMINI[2] | {"thoughts": [{"subject": "Hm"}]}], "reasoning (line 5)"),
        ([GEMINI_HEADER | {"messages": [*GEMINI, None]}], "not a message (messages[3])"),
        ([*PI, {"type": "compaction", "id": "e", "parentId": "d", "summary": "Tides."}], "own summary"),
        ([*PI, pi_entry("e", "d", "assistant", [], stopReason="aborted")], "empty message (line 6)"),
    ],
)
def test_what_is_not_a_message_is_reported_with_its_line(records, note):
    found, notes = one(records)
    assert sent(found) == EXCHANGE
    assert note in notes


@pytest.mark.parametrize(
    "records",
    [
        [*CLAUDE_CODE[:2], claude_record("c", "b", "user", [result(content="No port.", is_error=True)])],
        [*PI[:3], pi_entry("c", "b", "toolResult", "No port.", toolCallId="c1", isError=True)],
        [
            GEMINI_HEADER,
            GEMINI[0],
            GEMINI[1]
            | {
                "toolCalls": [
                    GEMINI_CALL | {"status": "error", "result": [gemini_response(error="No port.")]}
                ]
            },
        ],
    ],
)
def test_a_call_that_failed_stays_marked(records):
    (block,) = to_anthropic(one(records)[0].messages)["messages"][-1]["content"]
    assert block["is_error"] is True
    assert "No port." in str(block["content"])


def test_codexs_first_format_has_bare_items():
    items = [record["payload"] for record in CODEX[1:]]
    found, _ = one([{"id": "s1", "instructions": None}, {"record_type": "state"}, *items])
    assert (sent(found), found.id) == (EXCHANGE, "s1")


def test_codexs_instructions_are_the_system_prompt():
    header = codex_record("session_meta", id="s1", base_instructions={"text": "Be brief."})
    assert sent(one([header, *CODEX[1:]])[0]) == [{"role": "system", "content": "Be brief."}, *EXCHANGE]


def test_a_gemini_message_that_is_written_again_counts_once():
    pending = GEMINI[1] | {"toolCalls": [GEMINI_CALL]}
    echo = gemini_message("r", "user", [gemini_response(output=RESULT)])
    found, notes = one([GEMINI_HEADER, GEMINI[0], pending, GEMINI[1], echo, {"$set": {}}, GEMINI[2]])
    assert (sent(found), notes) == (EXCHANGE, "")


def test_a_chat_that_gemini_cli_saved_is_read():
    call = {"functionCall": {"id": "c1", "name": "tide", "args": PORT}}
    parts = [{"text": ASK}, call, gemini_response(output=RESULT), {"text": REPLY}]
    turns = [{"role": role, "parts": [part]} for role, part in zip(["user", "model"] * 2, parts, strict=True)]
    for file in (turns, {"history": turns}):
        (found,), notes = read(file)
        assert (sent(found), notes) == (EXCHANGE, [])


def test_pis_first_format_has_no_ids():
    entries = [{key: entry[key] for key in ("type", "timestamp", "message")} for entry in PI[1:]]
    assert sent(one([PI[0], *entries])[0]) == EXCHANGE


def test_a_shell_command_that_the_user_ran_in_pi_is_the_users_message():
    found, _ = one([*PI, pi_entry("e", "d", "bashExecution", None, command="ls", output="tides.txt")])
    assert sent(found)[-1] == {"role": "user", "content": "$ ls\ntides.txt"}


def test_a_claude_code_record_may_come_before_a_parent_whose_own_parent_is_lost():
    found, notes = one([CLAUDE_CODE[2], CLAUDE_CODE[1], CLAUDE_CODE[3]])
    assert said(found) == SAID[1:]
    assert "not in the file (line 2)" in notes


@pytest.mark.parametrize("records", [CLAUDE_CODE, [GEMINI_HEADER, *GEMINI], PI])
def test_roles_may_be_in_any_case(records):
    retyped = lines(records)
    for word in ("user", "assistant", "gemini"):
        retyped = retyped.replace(f'"{word}"', f'"{word.title()}"')
    (found,), notes = read(retyped)
    assert (sent(found), notes) == (EXCHANGE, [])
