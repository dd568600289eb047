"""Histories that are made for each request, and functions that give one for each session."""

from collections import defaultdict

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableLambda

from langchain_ctxwin import with_memory
from shared_core.errors import InvalidOptionError
from tests.hosts.external.support import SMALL, Listed, Lossy, Summarizer, chat, over, texts

ECHO = RunnableLambda(lambda messages: AIMessage(f"I see {len(messages)}."))


def ask(chain, session, user=None):
    return chain.invoke("What of the garden?", {"configurable": {"session_id": session, "user_id": user}})


@pytest.mark.parametrize("backend", [Listed, Lossy])
def test_a_history_for_each_request_summarises_as_often_as_one_that_is_kept(backend):
    once, each, theirs = Summarizer(), Summarizer(), backend()
    kept = over(backend(), summarizer=once, session_id="kept")
    for turn in range(40):
        made = over(theirs, summarizer=each)
        assert texts(made.messages) == texts(kept.messages)
        for history in (made, kept):
            history.add_messages(chat(1, f"topic{turn}", response_metadata={"model": "m"}))
    assert len(each.prompts) == len(once.prompts) > 1


def test_histories_that_share_a_name_and_a_beginning_share_nothing_else():
    ann = over(Listed())
    private = {"ctxwin": {"metadata": {"email": "ann@example.com"}}}
    ann.add_messages([HumanMessage("Hi.", additional_kwargs=private)])
    assert over(Listed([HumanMessage("Hi.")])).all_messages() == [HumanMessage("Hi.")]
    ann.add_messages(chat(60, "divorce"))
    assert "divorce" in str(ann.messages)
    assert "divorce" not in str(over(Listed([HumanMessage("Hi."), *chat(60)])).messages)


def test_the_process_remembers_a_bounded_number_of_sessions(fresh_process):
    fresh_process(size=2)

    def summaries(name):
        summarizer = Summarizer()
        assert over(Listed(chat(40), name), summarizer=summarizer).messages
        return bool(summarizer.prompts)

    assert [summaries(name) for name in "abacab"] == [True, True, False, True, False, True]


def test_a_sidecar_keeps_summaries_across_a_restart(tmp_path, fresh_process):
    summarizer, calls = Summarizer(), []
    for _ in range(2):
        fresh_process()
        history = over(Listed(chat(60), "s"), sidecar=tmp_path / "side.db", summarizer=summarizer)
        assert "Notes number" in str(history.messages)
        calls.append(len(summarizer.prompts))
        history.close()
    assert calls[0] == calls[1]


def test_a_function_gives_each_session_its_history_which_is_read_once_a_turn():
    histories = defaultdict(Listed, a=Listed(chat(60)))
    chain = with_memory(ECHO, store=histories.__getitem__, **{**SMALL, "policy": "hybrid"})
    assert ask(chain, "b").content == "I see 1."
    for _ in range(3):
        ask(chain, "a")
    assert texts(histories["b"].rows) == ["What of the garden?", "I see 1."]
    assert (len(histories["a"].rows), histories["a"].reads) == (126, 3)
    del histories["b"]
    assert ask(chain, "b").content == "I see 1."


def test_a_function_that_takes_the_user_keeps_users_apart():
    histories = defaultdict(Listed)
    chain = with_memory(ECHO, store=lambda user_id, session_id: histories[user_id, session_id])
    replies = [ask(chain, "s", user) for user in ("ann", "bob", "ann")]
    assert texts(replies) == ["I see 1.", "I see 1.", "I see 3."]
    assert set(histories) == {("ann", "s"), ("bob", "s")}


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("second", [("b", "ann"), ("a", "bob")])
def test_one_history_for_two_sessions_or_users_is_refused(wrapped, second):
    theirs = Listed()
    chain = with_memory(ECHO, store=(lambda session: theirs) if wrapped else theirs)
    ask(chain, "a", "ann")
    with pytest.raises(InvalidOptionError, match="Give store a function"):
        ask(chain, *second)
    assert len(theirs.rows) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"store": lambda: Listed()}, "must take"),
        ({"store": lambda session: []}, "not list"),
        ({"store": Listed}, "instance"),
        ({"store": None, "sidecar": "side.db"}, "sidecar goes with"),
        ({"store": Listed(), "sidecar": "side.db"}, "no session_id"),
        ({"store": lambda session: over(None)}, "only its window"),
    ],
)
def test_a_wrong_store_is_explained(options, cause):
    with pytest.raises(InvalidOptionError, match=cause):
        over(**options).all_messages()
