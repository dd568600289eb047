"""What programs do with `InMemoryChatMessageHistory`, done with ours."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from langchain_ctxwin import ContextWindowHistory, CtxwinWarning, InvalidMessageError
from shared_core import MemoryStore
from tests.hosts.external.support import Listed
from tests.langchain_adapter.support import chatter

HI = [HumanMessage("Hi"), AIMessage("Hello")]


def long_history():
    return ContextWindowHistory(messages=chatter(80), model="gpt-4o", max_tokens=700)


def test_a_history_starts_with_the_messages_given_and_keeps_them_all():
    assert ContextWindowHistory(messages=HI).messages == HI
    history = long_history()
    assert len(history.messages) < 40
    assert history.all_messages() == chatter(80)


@pytest.mark.parametrize("kind", [MemoryStore, Listed])
def test_a_stored_session_gets_its_first_messages_once_and_loses_none(kind):
    store = kind()
    ContextWindowHistory(messages=HI[:1], store=store)
    ContextWindowHistory(messages=HI, store=store).add_user_message("More")
    assert ContextWindowHistory(messages=HI, store=store).messages == [*HI, HumanMessage("More")]
    with pytest.warns(CtxwinWarning, match="was not stored"):
        assert len(ContextWindowHistory(messages=["Other"], store=store).messages) == 3


@pytest.mark.parametrize("bad", ["Hi", HI[0], [HI[0], object()]])
def test_bad_messages_are_refused_and_change_nothing(bad):
    history = ContextWindowHistory(messages=HI)
    with pytest.raises(InvalidMessageError):
        ContextWindowHistory(messages=bad)
    with pytest.raises(InvalidMessageError):
        history.messages = bad
    assert history.messages == HI


def test_assigning_messages_replaces_the_log():
    history = long_history()
    assert len(history.messages) < 40
    history.messages = history.all_messages()[:-2]
    assert history.all_messages() == chatter(79)
    history.messages = history.messages[-4:]
    assert history.messages == history.all_messages() == chatter(79)[-4:]
    history.messages = HI
    assert history.messages == HI
    history.messages = []
    assert history.all_messages() == []


def test_assigning_the_window_and_more_keeps_the_log_behind_it():
    history = long_history()
    history.messages += HI
    assert history.all_messages() == [*chatter(80), *HI]


def test_histories_in_memory_compare_by_their_messages_and_stay_separate_keys():
    first, second = ContextWindowHistory(messages=HI), ContextWindowHistory(messages=HI)
    assert first == second
    assert len({first, second}) == 2
    assert first != ContextWindowHistory(messages=HI[:1])
    assert first != ContextWindowHistory(messages=HI, store=MemoryStore())
    assert first != ContextWindowHistory(messages=HI, session_id="other")


def test_an_assignment_is_stored_whole_after_another_writer_cleared_the_session():
    store = MemoryStore()
    history = ContextWindowHistory(messages=HI, store=store)
    read = history.messages
    ContextWindowHistory(store=store).clear()
    history.messages = [*read, HumanMessage("More")]
    assert history.all_messages() == [*HI, HumanMessage("More")]
