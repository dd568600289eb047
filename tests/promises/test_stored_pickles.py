"""The second promise, for pickles: each loads as its public class, with its values, and works."""

import json

import pytest
from llama_index.core.llms import ChatMessage

import shared_core
from llamaindex_ctxwin import ContextWindowMemory
from shared_core import ContextWindow
from tests import versions
from tests.promises import pickles, samples
from tests.promises.samples import BOOKING, NOTE, user

OPTIONS = {
    "BufferPolicy": ("policy", {"max_messages": 8}),
    "SummaryPolicy": ("policy", {"keep_messages": 8, "summary_tokens": 200}),
    "HybridPolicy": ("policy", {"recall_share": 0.5, "recall_tokens": 250}),
    "TieredPolicy": ("policy", {"keep_turns": 3, "adaptive": True}),
    "TaskPolicy": ("policy", {"keep_turns": 3}),
    "TokenBudget": ("strategy", {"target": 0.3}),
    "SlidingWindow": ("strategy", {"n": 6}),
    "Priority": ("strategy", {"n": 6, "scorer": samples.by_length}),
    "WeightedVote": ("strategy", {}),
    "ExtractiveSummarizer": ("summarizer", {"ratio": 0.3}),
    "LLMSummarizer": ("summarizer", {}),
}
ERRORS = (
    "CtxwinError InvalidMessageError InvalidOptionError BudgetError StoreError NotesError SessionFileError"
)


@pytest.mark.parametrize("name", [*pickles.PROMISED, "history"])
def test_a_result_keeps_its_attributes(unpickled, folder, name):
    value = unpickled(name)
    assert pickles.public(value) == json.loads((folder / "attributes.json").read_text())[name]
    assert name not in shared_core.__all__ or type(value) is getattr(shared_core, name)
    assert repr(value)  # It fails on a field that was added since and has no default.


def test_messages_can_be_stored_again(unpickled):
    window, history = ContextWindow(), unpickled("history")
    window.add_many(history)
    assert pickles.public(window.history()) == pickles.public(history)


def test_a_summary_item_can_be_sent(unpickled):
    class Summarizer:
        def summarize(self, request):
            return [unpickled("SummaryItem")]

    window = ContextWindow(
        max_tokens=1200, summarizer=Summarizer(), clock=lambda: samples.START.replace(2025)
    )
    window.add_many(samples.chat())
    assert "Ring twice." in str(window.build().to_openai())


@pytest.mark.parametrize("name", OPTIONS)
def test_an_option_keeps_its_values_and_serves_a_window(unpickled, name):
    (option, given), value = OPTIONS[name], unpickled(name)
    assert type(value) is getattr(shared_core, name)
    assert {field: getattr(value, field) for field in given} == given
    window = ContextWindow(max_tokens=1200, **{option: value})
    window.add_many(samples.chat())
    prompt = window.build([user("What is my booking number?")])
    assert prompt.compacted and prompt.tokens <= 1200
    assert (BOOKING in str(prompt.to_openai())) == (name != "BufferPolicy")
    assert (NOTE in str(prompt.to_openai())) == (name == "LLMSummarizer")


@pytest.mark.parametrize("name", [*ERRORS.split(), "CtxwinWarning"])
def test_an_error_keeps_its_class_and_text(unpickled, name):
    error = unpickled(name)
    assert (type(error), str(error)) == (getattr(shared_core, name), "It went wrong.")


def test_a_guard_keeps_its_limits(unpickled):
    guard = unpickled("Guard")
    actions = [guard.decide(*case).action for case in [(99, 6), (100, 0), (201, 0), (0, 7)]]
    assert actions == ["continue", "compact", "new_session", "new_session"]


def test_a_notes_folder_keeps_its_user(unpickled):
    assert "AL-36" in unpickled("NotesFolder").index()


@versions.needs("onnxruntime")
def test_local_embeddings_serve_as_an_option(unpickled):
    embeddings = unpickled("LocalEmbeddings")
    assert type(embeddings) is shared_core.LocalEmbeddings
    assert ContextWindow(embeddings=embeddings).history() == []


def check_store(store):
    window = ContextWindow(store=store, **samples.options("long"))
    assert BOOKING in window.history()[0].text
    assert window.add(user("One more thing.")).seq == len(samples.conversation("long")) + 1
    store.close()


def test_a_sqlite_store_opens_its_file(unpickled):
    check_store(unpickled("SQLiteStore"))


def test_a_postgres_store_connects_to_its_database(unpickled, postgres, database):
    check_store(unpickled("PostgresStore", pickles.server_places(postgres, database)))


def test_a_memory_has_its_messages_and_its_summary(unpickled):
    memory = unpickled("ContextWindowMemory")
    assert type(memory) is ContextWindowMemory
    assert memory.get_all() == [ChatMessage(**message) for message in samples.chat()]
    assert BOOKING in str(memory.get()) and len(memory.window.compactions()) == 1


def test_a_memory_on_a_file_opens_its_session(unpickled):
    with unpickled("stored ContextWindowMemory").window as window:
        assert (window.user_id, window.session_id) == ("ada", "long")
        assert BOOKING in window.history()[0].text


@versions.needs("llama-index-core>=0.14.26")  # The LLM inside it is that release's own pickle.
def test_a_fitted_llm_fits_with_its_options(unpickled):
    chats = [ChatMessage(**message) for message in [*samples.chat(), user("Is that all?")]]
    request = unpickled("FittedLLM").chat(chats).message.content  # The LLM repeats what it is sent.
    assert NOTE in request and request.count("watered early") < 10
