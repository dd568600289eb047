"""Long-term memory, through each front and on each store."""

from datetime import datetime, timezone

import pytest

from shared_core import MemoryStore
from tests.chats import MODEL, chat, text_of, user, window

FACT = "My locker code at the Zanzibar gym is quokka-7731."
QUESTION = "What is my locker code at the Zanzibar gym?"
OPTIONS = {
    "model": MODEL,
    "max_tokens": 800,
    "long_term": True,
    "clock": lambda: datetime(2025, 3, 1, tzinfo=timezone.utc),
}


def through_core(text, **options):
    with window(**options) as subject:
        subject.add(user(text))
        return text_of(subject.build())


def through_langchain(text, session_id, user_id, **options):
    sent = []
    memory = pytest.importorskip("langchain_ctxwin").with_memory(
        lambda messages: sent.extend(messages) or "Noted.", **options
    )
    memory.invoke(text, {"configurable": {"session_id": session_id, "user_id": user_id}})
    memory.close()
    return "\n".join(message.content for message in sent)


def through_llamaindex(text, **options):
    memory = pytest.importorskip("llamaindex_ctxwin").ContextWindowMemory(**options)
    with memory.window:
        memory.put(pytest.importorskip("llama_index.core.llms").ChatMessage(text))
        return "\n".join(message.content for message in memory.get())


@pytest.fixture(params=["memory", "sqlite"])
def store(request, tmp_path):
    """A path is opened and closed by each use, so on SQLite every step follows a restart."""
    return MemoryStore() if request.param == "memory" else tmp_path / "chat.db"


@pytest.fixture(params=[through_core, through_langchain, through_llamaindex])
def say(request, store):
    """Says one thing in a session, and returns the prompt's text."""
    return lambda text, user_id, session_id, **options: request.param(
        text, **{**OPTIONS, **options}, store=store, user_id=user_id, session_id=session_id
    )


def opened(store, user_id, session_id):
    return window(**OPTIONS, store=store, user_id=user_id, session_id=session_id)


def write(store, user_id, session_id, messages):
    with opened(store, user_id, session_id) as subject:
        subject.add_many(messages)


@pytest.mark.parametrize(
    ("fact", "question"),
    [(FACT, QUESTION), (FACT, "remind me of my locker code"), ("我叫张三", "我叫什么名字？")],
)
def test_a_first_question_recalls_from_a_session_of_one_message(say, store, fact, question):
    write(store, "ada", "monday", [user(fact)])
    assert fact in say(question, "ada", "tuesday")


def test_a_fact_is_found_among_many_sessions(say, store):
    say(FACT, "ada", "m")
    for n, session_id in enumerate("abyz"):
        write(store, "ada", session_id, chat(20, start=20 * n))
    assert FACT in say(QUESTION, "ada", "n")


def test_a_correction_in_a_later_session_comes_with_the_fact(say):
    say(FACT, "ada", "z")
    say("Actually, the locker code has changed to wombat-12.", "ada", "a")
    assert "wombat-12" in say(QUESTION, "ada", "n")


@pytest.mark.parametrize(
    ("teller", "asker"), [("ada", "bob"), ("ada", "Ada"), ("ada", None), (None, "None"), (None, None)]
)
def test_nothing_crosses_between_users_or_sessions_without_one(say, teller, asker):
    say(FACT, teller, "monday")
    assert say(QUESTION, asker, "tuesday") == QUESTION


def test_nothing_is_recalled_from_other_sessions_unless_asked_for(say):
    say(FACT, "ada", "monday")
    assert say(QUESTION, "ada", "tuesday", long_term=False) == QUESTION


def test_a_cleared_session_is_not_recalled(say, store):
    say(FACT, "ada", "monday")
    with opened(store, "ada", "monday") as monday:
        monday.clear()
    assert say(QUESTION, "ada", "tuesday") == QUESTION


def test_another_users_data_changes_no_prompt_and_no_score(say, store):
    question = "Which locker has the violin and the lantern?"

    def observed():
        prompt = say(question, "ada", "today")
        with opened(store, "ada", "today") as today:
            today.clear()
            return prompt, [(hit.session_id, hit.message.seq, hit.score) for hit in today.search(question)]

    write(store, "ada", "monday", [user(FACT), *chat(30)])
    write(store, "ada", "tuesday", chat(10, start=30))
    prompt, hits = observed()
    assert FACT in prompt
    assert len({score for *_, score in hits}) > 1
    for stranger in ("bob", None):
        for session_id in ("monday", "today", "other"):
            write(store, stranger, session_id, [user(f"My locker {n} has a violin.") for n in range(40)])
    assert observed() == (prompt, hits)


def test_a_later_session_is_later_whatever_its_name(store):
    for name, day, text in (
        ("z", 1, "I live in Leeds."),
        ("a", 2, "I live in Bath."),
        ("b", 3, "I live in Hull."),
    ):
        with opened(store, "ada", name) as window:
            window.add({"role": "user", "content": text, "created_at": f"2025-01-0{day}"})
    with opened(store, "ada", "n") as window:
        assert window.search("live", limit=1)[0].message.text == "I live in Hull."
