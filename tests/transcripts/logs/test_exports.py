"""ChatGPT's and Claude.ai's exports."""

import pytest

from tests.transcripts.logs.samples import claude_chat, claude_message, result, said, text, use
from tests.transcripts.samples import node, read

HIDDEN = {"is_visually_hidden_from_conversation": True}
SEARCH = node(None, "assistant", "weather today", recipient="web")


def chatgpt(*nodes):
    """The conversation and the warnings of "Weather?", followed by `nodes`."""
    chain = [node(None, "user", "Weather?"), *nodes]
    mapping = {str(n): one | {"parent": str(n - 1) if n else None} for n, one in enumerate(chain)}
    (found,), notes = read([{"mapping": mapping, "current_node": str(len(nodes))}])
    return found, notes


@pytest.mark.parametrize(
    "answer",
    [
        node(None, "tool", "Sunny", metadata=HIDDEN),
        node(None, "", "Sunny", author={"role": "function", "name": "web"}),
        node(None, "tool", "", metadata={"search_result_groups": [{"entries": [{"snippet": "Sunny"}]}]}),
    ],
)
def test_a_chatgpt_result_stays_with_its_call(answer):
    found, notes = chatgpt(SEARCH, answer, node(None, "assistant", "Fine."))
    _, call, answered, _ = found.messages
    assert (answered.role, answered.text, notes) == ("tool", "Sunny", [])
    assert answered.tool_call_id == call.tool_calls[0].id


@pytest.mark.parametrize("answers", [[], [node(None, "tool", "", metadata=HIDDEN)]])
def test_pages_that_are_listed_on_a_chatgpt_reply_are_its_searchs_result(answers):
    pages = {"search_result_groups": [{"entries": [{"title": "Forecast", "snippet": "Sunny"}]}]}
    found, notes = chatgpt(SEARCH, *answers, node(None, "assistant", "Fine.", metadata=pages))
    assert (said(found)[2:], notes) == (["Forecast\nSunny", "Fine."], [])
    assert found.messages[2].tool_call_id == found.messages[1].tool_calls[0].id


def test_thoughts_that_chatgpt_exports_as_a_tools_output_are_reported_as_reasoning():
    thoughts = node(None, "", "Hm.", author={"role": "tool", "name": "a8km123"})
    found, (note,) = chatgpt(thoughts, node(None, "assistant", "Fine."))
    assert said(found) == ["Weather?", "Fine."]
    assert "reasoning" in note


def test_several_chatgpt_messages_that_answer_one_call_are_one_result():
    found, _ = chatgpt(SEARCH, node(None, "tool", "Sunny"), node(None, "tool", "Windy"))
    assert said(found)[2:] == ["Sunny\n\nWindy"]


def test_a_chatgpt_call_whose_result_was_not_exported_does_not_pass_for_unfinished():
    found, (note,) = chatgpt(SEARCH, node(None, "assistant", "Fine."))
    assert said(found)[2:] == ["[result left out]", "Fine."]
    assert "result that is not in the file" in note


@pytest.mark.parametrize(
    ("reply", "plain"),
    [
        ("Sunny.\ue200cite\ue202turn0search0\ue201", "Sunny."),
        ("\ue203Sunny\ue204 \ue200cite\ue202turn0news1\ue202turn0news2\ue201.", "Sunny."),
        ("Sunny \ue200cite\ue202turn0search0\ue201today.", "Sunny today."),
        ('Sunny in \ue200entity\ue202["city", "Brest", 0]\ue201.', "Sunny in Brest."),
        ("Sunny【4:0†forecast.pdf】 【晴】.", "Sunny 【晴】."),
    ],
)
def test_chatgpts_citation_markers_are_removed_and_reported(reply, plain):
    found, (note,) = chatgpt(node(None, "assistant", reply))
    assert said(found) == ["Weather?", plain]
    assert "citation markers" in note


def test_claudes_messages_are_put_in_the_order_of_their_times():
    listed = [("human", "3", 9), ("assistant", "2", 1), ("human", "1", 1), ("assistant", "4", 9)]
    (found,), notes = read(claude_chat(*(claude_message(one[1], *one) for one in listed)))
    assert (said(found), notes) == (["1", "2", "3", "4"], [])


def test_claudes_messages_keep_the_files_order_if_their_times_cannot_tell():
    senders = ["human", "assistant"] * 2
    (found,), _ = read(claude_chat(*(claude_message(str(n), s, str(n)) for n, s in enumerate(senders))))
    assert said(found) == ["0", "1", "2", "3"]


@pytest.mark.parametrize(("leaf", "reply"), [(None, "Second try."), ("b", "First try.")])
def test_claudes_branch_on_screen_is_read_or_else_the_newest(leaf, reply):
    export = claude_chat(
        claude_message("a", "human", "Tides?", parent_message_uuid="0000"),
        claude_message("b", "assistant", "First try.", 1, parent_message_uuid="a"),
        claude_message("c", "assistant", "Second try.", 2, parent_message_uuid="a"),
        current_leaf_message_uuid=leaf,
    )
    (found,), (note,) = read(export)
    assert said(found) == ["Tides?", reply]
    assert "edited or regenerated" in note


def test_claudes_attachments_give_their_text_and_other_files_their_names():
    attachments = [{"file_name": "tides.txt", "extracted_content": "06:12"}]
    files = [{"file_name": "tides.txt"}, {"file_name": "quay.png"}]
    (found,), (note,) = read(
        claude_chat(claude_message("a", "human", "See.", attachments=attachments, files=files))
    )
    assert said(found) == ["[tides.txt]\n06:12\n\n[quay.png left out]\n\nSee."]
    assert "placeholder" in note


def test_claudes_calls_need_no_ids_and_its_thinking_is_reported():
    page = {"type": "knowledge", "title": "Tides", "url": "https://example.com"}
    blocks = [{"type": "thinking", "thinking": "Hm."}, text("Looking."), use(None), result(None, [page])]
    (found,), (note,) = read(claude_chat(claude_message("a", "assistant", "", content=blocks)))
    assert said(found) == ["Looking.", "Tides\nhttps://example.com"]
    assert found.messages[1].tool_call_id == found.messages[0].tool_calls[0].id
    assert "reasoning" in note
