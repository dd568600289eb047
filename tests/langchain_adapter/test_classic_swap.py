"""What programs do with LangChain's classic memories, done with ours."""

import copy
import pickle
import warnings

import pytest
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.messages import AIMessage, HumanMessage, messages_from_dict, messages_to_dict

from langchain_ctxwin import InvalidMessageError
from langchain_ctxwin.classic import ContextWindowChainMemory
from tests.langchain_adapter.support import REPLY, billed, chatter, template
from tests.versions import has

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # langchain-community announces its own end.
    if has("langchain-core>=1"):
        from langchain_classic import memory as upstream
        from langchain_classic.chains import LLMChain
    else:
        from langchain import memory as upstream
        from langchain.chains import LLMChain

pytestmark = pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainDeprecationWarning")


def both(**options):
    return upstream.ConversationBufferMemory(**options), ContextWindowChainMemory(**options)


async def test_a_chains_result_ends_with_the_new_exchange(llm):
    for memory in both(return_messages=True):
        chain = LLMChain(llm=llm, prompt=template(), memory=memory)
        assert chain.invoke("Hi")["history"] == [HumanMessage("Hi"), AIMessage(REPLY)]
        assert [m.content for m in (await chain.ainvoke("Bye"))["history"]] == ["Hi", REPLY, "Bye", REPLY]


def test_a_list_of_the_callers_own_is_left_alone():
    own = []
    ContextWindowChainMemory(return_messages=True).save_context(
        {"input": "a", "history": own}, {"output": "b"}
    )
    assert own == []


@pytest.mark.parametrize("as_messages", [False, True])
async def test_the_buffer_has_upstreams_forms(as_messages):
    seen = []
    for memory in both(return_messages=as_messages, ai_prefix="Bot"):
        memory.chat_memory.add_user_message("Hi")
        await memory.chat_memory.aadd_messages([AIMessage("Hello")])
        names = ("buffer", "buffer_as_str", "buffer_as_messages")
        seen.append([(getattr(memory, name), await getattr(memory, f"a{name}")()) for name in names])
    assert seen[1] == seen[0]


def test_chat_memory_saves_and_restores_more_than_the_window(llm, server):
    first, second = (ContextWindowChainMemory(model=llm, max_tokens=700, return_messages=True) for _ in "12")
    first.chat_memory.add_messages(chatter(80))
    LLMChain(llm=llm, prompt=template(), memory=first).invoke("Hi")
    second.chat_memory.messages = messages_from_dict(messages_to_dict(first.chat_memory.messages))
    assert billed(server.requests[-1]) <= 700
    assert second.chat_memory.messages == [*chatter(80), HumanMessage("Hi"), AIMessage(REPLY)]
    assert len(second.buffer) < 40
    second.chat_memory.clear()
    assert second.buffer == []


def test_a_history_that_is_assigned_or_shared_is_read_and_written():
    for memory in both():
        own = InMemoryChatMessageHistory(messages=[HumanMessage("a"), AIMessage("b")])
        sharer = type(memory)(chat_memory=memory.chat_memory)
        sharer.save_context({"input": "x"}, {"output": "y"})
        assert memory.buffer == "Human: x\nAI: y"
        memory.chat_memory = own
        memory.save_context({"input": "c"}, {"output": "d"})
        assert memory.chat_memory is own
        assert (len(own.messages), memory.buffer) == (4, "Human: a\nAI: b\nHuman: c\nAI: d")


@pytest.mark.parametrize("k", [0, 1, 3])
@pytest.mark.parametrize("inputs", [{}, {"input": "And now?"}])
def test_k_keeps_the_exchanges_that_the_window_memory_keeps(k, inputs):
    theirs, ours = upstream.ConversationBufferWindowMemory(k=k), ContextWindowChainMemory(k=k)
    for n in range(9):
        for memory in (theirs, ours):
            memory.save_context({"input": f"q{n}"}, {"output": f"a{n}"})
        assert ours.load_memory_variables(inputs) == theirs.load_memory_variables(inputs)


@pytest.mark.parametrize("key", [None, "query"])
@pytest.mark.parametrize("inputs", [None, "", [], "Hi", {"a": "1", "b": "2"}, {"input": 5}, {"input": ""}])
def test_loading_takes_inputs_with_no_question_in_them(inputs, key):
    for memory in both(input_key=key):
        memory.save_context({"query": "a"}, {"output": "b"})
        assert memory.load_memory_variables(inputs) == {"history": "Human: a\nAI: b"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda messages: messages.append(HumanMessage("e")),
        lambda messages: messages.extend(iter([HumanMessage("e"), AIMessage("f")])),
        lambda messages: messages.insert(2, HumanMessage("e")),
        lambda messages: [messages.pop().content, messages.pop().content],
        lambda messages: messages.remove(messages[0]),
        lambda messages: messages.clear(),
        lambda messages: messages.__iadd__([HumanMessage("e")]) is messages,
        lambda messages: messages.__setitem__(-1, AIMessage("e")),
        lambda messages: messages.__delitem__(slice(2)),
    ],
)
def test_a_change_to_the_list_of_messages_is_stored_and_loses_no_later_turn(edit):
    seen = []
    for memory in both():
        memory.save_context({"input": "a"}, {"output": "b"})
        held = memory.chat_memory.messages
        memory.save_context({"input": "c"}, {"output": "d"})
        seen.append((edit(held), [message.content for message in held], memory.buffer))
    assert seen[1] == seen[0]


def test_an_edit_keeps_the_other_messages_times_and_a_bad_one_or_a_copys_changes_nothing():
    memory = ContextWindowChainMemory()
    memory.chat_memory.add_messages(chatter(2))
    times = [message.created_at for message in memory.window.history()]
    messages = memory.chat_memory.messages
    del messages[:2]
    with pytest.raises(InvalidMessageError):
        messages.append(object())
    for other in (copy.copy(messages), copy.deepcopy(messages), pickle.loads(pickle.dumps(messages))):
        assert other.pop() == chatter(2)[-1]
    assert [message.created_at for message in memory.window.history()] == times[2:]
    memory.chat_memory.messages += chatter(1)
    assert memory.chat_memory.messages == [*chatter(2)[2:], *chatter(1)]


def test_a_transcript_may_open_with_a_greeting():
    for memory in both():
        memory.chat_memory.add_ai_message("How can I help?")
        assert memory.load_memory_variables({"input": "Hi"}) == {"history": "AI: How can I help?"}


def test_a_subclass_takes_its_own_fields():
    class Tagged(ContextWindowChainMemory):
        tag: str
        max_token_limit: int = 0

    memory = Tagged(tag="gym", max_token_limit=5, max_tokens=700)
    assert (memory.tag, memory.max_token_limit, memory.window.budget <= 700) == ("gym", 5, True)
