import subprocess
import sys
from datetime import datetime, timezone

import pytest
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer

from llamaindex_ctxwin import BudgetError, ContextWindowMemory, InvalidOptionError
from tests.llamaindex_adapter.talk import (
    FACT,
    MODEL,
    QUESTION,
    assistant,
    calling,
    chat,
    long_chat,
    result,
    texts,
    through_json,
    user,
)


def memory_of(history, **options):
    return ContextWindowMemory.from_defaults(history, **{"token_limit": 600, "model": MODEL, **options})


def test_it_is_a_chat_memory_buffer_with_the_same_defaults(llm, server):
    for arguments in ({}, {"llm": llm}, {"llm": llm, "token_limit": 99, "chat_store_key": "ann"}):
        ours = ContextWindowMemory.from_defaults(tokenizer_fn=str.split, **arguments)
        theirs = ChatMemoryBuffer.from_defaults(**arguments)
        assert isinstance(ours, ChatMemoryBuffer)
        assert (ours.token_limit, ours.window.session_id) == (theirs.token_limit, theirs.chat_store_key)
        assert ours
        assert ours.get() == []
    assert server.requests == []


def test_tokenizer_fn_does_the_counting():
    memory = ContextWindowMemory(token_limit=300, tokenizer_fn=list, policy="buffer", chat_history=chat(9))
    assert 0 < len("".join(texts(memory.get()))) <= 300


@pytest.mark.parametrize(
    "options",
    [
        {"chat_store": "chat.json"},
        {"token_limit": 0},
        {"token_limit": 100, "max_tokens": 200},
        {"chat_store_key": "a", "session_id": "b"},
        {"llm": "gpt-4o"},
        {"polcy": "buffer"},
    ],
)
def test_an_impossible_option_is_named(options):
    with pytest.raises(InvalidOptionError, match=next(iter(options))):
        ContextWindowMemory.from_defaults(**options)


def test_what_would_have_no_effect_is_refused():
    memory = memory_of(chat(1))
    with pytest.raises(InvalidOptionError, match="token_limit"):
        memory.token_limit = 50
    with pytest.raises(BudgetError):
        memory.get(initial_token_count=601)


def test_the_chat_store_attribute_is_the_log():
    memory = memory_of(chat(2), chat_store_key="ann")
    assert memory.chat_store.get_keys() == ["ann"]
    assert memory.chat_store.delete_last_message("ann") == chat(2)[-1]
    assert memory.chat_store.get_messages("ann") == memory.get_all() == chat(2)[:-1]
    with pytest.raises(InvalidOptionError, match="bob"):
        memory.chat_store.get_messages("bob")


def test_a_hosts_edits_reach_neither_the_log_nor_the_next_window():
    def history():
        return [user("Hi"), calling("a"), result("a", "ok"), user("More", tags=["x"])]

    given = history()
    memory = memory_of(given)
    for message in [*given, *memory.get(), *memory.get_all()]:
        message.additional_kwargs.get("tags", []).append("y")
        message.additional_kwargs["edited"] = True
        for block in message.blocks:
            block.__dict__.update(text="edited", tool_name="edited")
        message.blocks.clear()
    assert memory.get() == memory.get_all() == history()


def test_input_is_recalled_for_and_never_appended():
    memory = memory_of(long_chat())
    window = memory.get(input=QUESTION)
    assert QUESTION not in texts(window)
    assert FACT in window[-1].content
    assert memory.get_all() == long_chat()


def test_input_that_is_in_the_log_is_not_counted_again():
    task = "word " * 350
    history = [user(task), *[m for n in range(10) for m in (calling(f"c{n}"), result(f"c{n}", "ok"))]]
    memory = memory_of(history, token_limit=800)
    assert memory.get(input=task) == history


def test_settings_are_stored_and_never_handed_out():
    settings = {"pinned": True, "created_at": "2024-05-01T09:00:00Z", "metadata": {"source": "form"}}
    memory = memory_of([*chat(1), user("Call me Ann.", ctxwin=settings), *chat(60)], policy="buffer")
    memory.set(memory.get_all()[2:])
    stored = memory.window.history()[0]
    assert (stored.pinned, stored.metadata) == (True, {"source": "form"})
    assert stored.created_at == datetime(2024, 5, 1, 9, tzinfo=timezone.utc)
    assert memory.get()[0] == memory.get_all()[0] == user("Call me Ann.")


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid"])
@pytest.mark.parametrize("carry", [list, through_json])
def test_a_window_from_any_turn_or_memory_adds_only_its_tail(policy, carry):
    memory = memory_of(long_chat(), policy=policy, system="Be brief.")
    window = carry(memory.get(input=QUESTION))
    memory.put_messages(chat(30, 100))
    memory.get()
    other = memory_of(None, policy=policy, system="Be brief.", store=memory.window.store)
    other.set(window)
    other.set([*window, *chat(30, 100), user("New")])
    assert memory.get_all() == [*long_chat(), *chat(30, 100), user("New")]


def test_an_early_window_keeps_the_log_where_the_same_slice_of_the_log_cuts_it():
    memory = memory_of(chat(1))
    window = memory.get()
    memory.put_messages(chat(1, 1))
    memory.set([ChatMessage(role="system", content="Be brief."), *window])
    assert texts(memory.get_all()) == [*texts(chat(2)), "Be brief."]
    memory.set(memory.get_all()[:2])
    assert memory.get_all() == chat(1)


def test_any_other_list_replaces_the_log():
    memory = memory_of(long_chat(), policy="buffer")
    size = len(memory.get())
    memory.set(memory.get_all()[-size:])
    assert memory.get_all() == long_chat()[-size:]
    edited = memory.get()
    edited[-1].content = "Never."
    memory.set(edited)
    assert memory.get_all() == [*long_chat()[-size:-1], assistant("Never.")]
    memory.set([])
    assert memory.get_all() == []


async def test_the_async_twins_do_the_same():
    memory = memory_of(None)
    await memory.aset(chat(1))
    await memory.aput(user("More"))
    await memory.aput_messages([assistant("Yes")])
    assert await memory.aget() == await memory.aget_all() == [*chat(1), user("More"), assistant("Yes")]
    await memory.areset()
    assert memory.get_all() == []


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_importing_does_not_warn():
    code = "import llama_index.core, warnings; warnings.simplefilter('error'); import llamaindex_ctxwin"
    assert python(code).returncode == 0


def test_without_llamaindex_the_error_names_the_extra():
    run = python("import sys; sys.modules['llama_index'] = None; import llamaindex_ctxwin")
    assert "ctxwin[llamaindex]" in run.stderr
