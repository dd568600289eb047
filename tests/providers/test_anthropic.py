"""Anthropic's format, in and out."""

import json

import anthropic
import pytest

from shared_core import InvalidMessageError
from shared_core.providers.reader import from_anthropic
from tests.chats import assert_sendable, assistant, calls, chat, result, system, talk, user, window
from tests.mock_providers import MockProvider, Reply
from tests.providers import rules

MARK = {"cache_control": {"type": "ephemeral"}}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def use(call_id, **arguments):
    return {"type": "tool_use", "id": call_id, "name": "look_up", "input": arguments}


def answer(call_id, **fields):
    return {"type": "tool_result", "tool_use_id": call_id, **fields}


HISTORY = [
    user([IMAGE, text("What is this?", **MARK)]),
    assistant(
        [{"type": "thinking", "thinking": "", "signature": "s"}, use("a", q="é"), text("And"), use("b")]
    ),
    user(
        [
            answer("a", content=[text("A lamp."), IMAGE]),
            answer("b", content="No.", is_error=True),
            text("So?"),
        ]
    ),
    assistant([{"type": "redacted_thinking", "data": "x"}, use("c"), use("d")]),
    user([answer("c"), answer("d", content="")]),
    assistant("A lamp."),
    user([text("Thanks.")]),
]


@pytest.mark.parametrize("how", ["add", "add_many", "pending", "replace"])
def test_anthropic_messages_come_back_equal(how):
    subject = window(9000, system="Be brief.")
    if how == "add":
        for message in HISTORY:
            subject.add(message)
    elif how != "pending":
        getattr(subject, how)(HISTORY)
    prompt = subject.build(HISTORY if how == "pending" else [])
    assert prompt.to_anthropic() == {"system": "Be brief.", "messages": HISTORY}


def test_an_anthropic_history_is_valid_for_openai():
    sent = window(9000).build(HISTORY).to_openai()
    assert rules.chat(sent) is None
    assert sent[0]["content"][0] == {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    assert json.loads(sent[1]["tool_calls"][0]["function"]["arguments"]) == {"q": "é"}
    assert sent[3] == result("b", "No.")


def test_from_anthropic_gives_each_result_a_message():
    roles = [message.role for message in from_anthropic(HISTORY[:3], [text("Be brief.")])]
    assert roles == ["system", "user", "assistant", "tool", "tool", "user"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (user([{"type": "tool_result"}]), "tool_use_id"),
        (assistant([{"type": "tool_use", "id": 3, "name": "f"}]), "string id"),
        (user([use("a")]), "assistant"),
    ],
)
def test_a_malformed_block_is_refused_with_its_position(bad, cause):
    with pytest.raises(InvalidMessageError, match=rf"messages\[1\].*{cause}"):
        window().add_many([user(), bad])


def test_an_openai_history_gets_blocks_merged_roles_and_legal_unique_ids():
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    log = [
        user("a"),
        user([picture]),
        calls("f.0", q=1),
        result("f.0"),
        calls("f.0"),
        result("f.0"),
        user("b"),
    ]
    assert window(9000).build(log).to_anthropic() == {
        "messages": [
            user([text("a"), IMAGE]),
            assistant([use("f_0", q=1)]),
            user([answer("f_0", content="ok")]),
            assistant([use("f_0_1")]),
            user([answer("f_0_1", content="ok"), text("b")]),
        ]
    }


def test_breakpoints_mark_the_system_prompt_and_the_end_of_a_growing_prompt():
    request = window().build([system("s"), user("a"), assistant("b"), user("c")]).to_anthropic(cache=True)
    assert request["system"] == [text("s", **MARK)]
    assert request["messages"] == [user("a"), assistant("b"), user([text("c", **MARK)])]


@pytest.mark.parametrize("alternate", [False, True])
@pytest.mark.parametrize("option", [False, True])
def test_the_breakpoint_comes_before_a_recalled_block(option, alternate):
    subject = window(1200, alternate=alternate, cache_breakpoints=option)
    talk(subject, [user("The locker code is 4471."), assistant(), *chat(50)])
    prompt = subject.build([user("What is the locker code?")])
    *earlier, reply, question = prompt.to_anthropic(cache=not option)["messages"]
    assert "<recalled>" in str(question)
    assert reply["content"][-1]["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" not in str([earlier, question])
    assert_sendable(prompt, 1200)
    assert "cache_control" not in str(subject.history())


def test_the_users_own_breakpoints_count_towards_the_four():
    log = [system(), user([text(letter, **MARK) for letter in "abc"]), assistant(), user()]
    assert str(window().build(log).to_anthropic(cache=True)).count("cache_control") == 4


def test_the_sdk_takes_the_keywords_and_its_reply_is_added_as_it_is():
    subject = window(model="claude-sonnet-5-5", system="Be brief.")
    subject.add(user("Look it up."))
    with (
        MockProvider(script=[Reply("", "Hm.", [("look_up", {"q": 1})])]) as mock,
        anthropic.Anthropic(base_url=mock.root, api_key="none", max_retries=0) as client,
    ):
        options = {"model": "claude-sonnet-5-5", "max_tokens": 50}
        reply = client.messages.create(**subject.build().to_anthropic(cache=True), **options)
        subject.add(reply)
        subject.add(user([answer(reply.content[1].id, content="ok")]))
        client.messages.create(**subject.build().to_anthropic(cache=True), **options)
    assert [block["type"] for block in mock.sent[1]["content"]] == ["thinking", "tool_use"]
