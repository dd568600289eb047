"""`with_memory` with the arguments by which `RunnableWithMessageHistory` finds a conversation."""

from collections import defaultdict
from uuid import UUID

import pytest
from langchain_core.messages import AIMessage
from langchain_core.runnables import ConfigurableFieldSpec, RunnableLambda, RunnableWithMessageHistory

from langchain_ctxwin import InvalidOptionError, history_tools, with_memory
from tests.hosts.external.support import Listed, texts

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")

COUNT = RunnableLambda(lambda messages: AIMessage(str(len(messages))))


def specs(*ids):
    return [ConfigurableFieldSpec(name, str, is_shared=True) for name in ids]


def ask(chat, text="Hi", **fields):
    return int(chat.invoke(text, {"configurable": fields}).content)


@pytest.mark.parametrize(
    ("ids", "finder", "calls"),
    [
        ((), lambda held: lambda: held["only"], [{}, {"session_id": "ignored"}]),
        (
            (),
            lambda held: lambda session_id: held[session_id],
            [{"session_id": 7}, {"session_id": UUID(int=7)}],
        ),
        ((), lambda held: lambda name, **_: held[name], [{"session_id": "a"}, {"session_id": "b"}]),
        (("thread",), lambda held: lambda name: held[name], [{"thread": "a"}, {"thread": "b"}]),
        (("user_id",), lambda held: lambda who: held[who], [{"user_id": "ann"}, {"user_id": 2}]),
        (
            ("user_id", "conversation_id"),
            lambda held: lambda conversation_id, user_id: held[user_id, conversation_id],
            [{"user_id": user, "conversation_id": n} for user in ("ann", "bob", None) for n in ("a", 2)],
        ),
        (
            ("team", "topic"),
            lambda held: lambda *, team, topic: held[team, topic],
            [{"team": a, "topic": b} for a, b in [("a:b", "c"), ("a", "b:c"), ('a", "', "é"), ("a", None)]],
        ),
    ],
)
def test_the_same_arguments_fill_the_same_histories_as_upstream(ids, finder, calls):
    results = []
    for wrap in (RunnableWithMessageHistory, with_memory):
        held = defaultdict(Listed)
        chat = wrap(COUNT, finder(held), history_factory_config=specs(*ids))
        counts = [ask(chat, **fields) for fields in calls * 2]
        results.append((counts, {key: texts(history.messages) for key, history in held.items()}))
    assert results[1] == results[0]


@pytest.mark.parametrize("ids", [("user_id", "conversation_id"), ("user_id", "conversation_id", "team")])
async def test_the_fields_name_sessions_in_a_native_store_and_for_the_tools(ids, tmp_path):
    ann = dict.fromkeys(ids, "1") | {"user_id": "ann"}
    first = with_memory(COUNT, history_factory_config=specs(*ids), store=tmp_path / "chat.db")
    ask(first, "My locker code is 7731.", **ann)
    first.close()
    chat = with_memory(COUNT, history_factory_config=specs(*reversed(ids)), store=tmp_path / "chat.db")
    assert [ask(chat, **ann | {name: "other"}) for name in ids] == [1] * len(ids)
    assert (await chat.ainvoke("Hi", {"configurable": ann})).content == "3"
    assert (len(chat.window(**ann).history()), chat.window(**ann).user_id) == (4, "ann")
    assert {spec.id for spec in chat.config_specs} == set(ids)
    search = history_tools(chat)[0]
    assert "7731" in search.invoke({"query": "locker"}, {"configurable": ann})
    assert "7731" not in search.invoke({"query": "locker"}, {"configurable": ann | {"user_id": "other"}})
    chat.close()


def test_a_store_functions_parameters_are_the_fields_and_it_gets_text():
    held = defaultdict(Listed)
    chat = with_memory(COUNT, store=lambda user_id, conversation_id: held[user_id, conversation_id])
    assert [ask(chat, user_id="ann", conversation_id=n) for n in (1, 2, 1)] == [1, 1, 3]
    assert set(held) == {("ann", "1"), ("ann", "2")}
    assert chat.get_session_history("ann", "2") is held["ann", "2"]
    assert not hasattr(with_memory(COUNT), "get_session_history")


def test_a_first_parameter_before_the_user_is_the_session_id_whatever_its_name():
    held = defaultdict(Listed)
    ask(with_memory(COUNT, store=lambda chat, user_id: held[chat, user_id]), session_id="s", user_id="ann")
    assert set(held) == {("s", "ann")}


def test_a_call_that_does_not_name_its_session_is_refused():
    chat = with_memory(COUNT, history_factory_config=specs("user_id", "conversation_id"))
    for fields, cause in [
        ({"conversation_id": "1"}, "user_id is missing"),
        ({"user_id": "ann", "session_id": "1"}, "conversation_id is missing"),
        ({"user_id": "ann", "conversation_id": ""}, "conversation_id is missing"),
        ({"user_id": "ann", "conversation_id": object()}, "conversation_id must be a string"),
    ]:
        with pytest.raises(InvalidOptionError, match=cause):
            ask(chat, **fields)
    with pytest.raises(InvalidOptionError, match="named by user_id and conversation_id, not by session_id"):
        chat.window("1", "ann")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"history_factory_config": ["user_id"]}, "list of ConfigurableFieldSpec"),
        (
            {"history_factory_config": specs("a", "b"), "store": lambda a, c: None},
            r"take \(a, b\).*not \(a, c\)",
        ),
        ({"get_session_history": "chat.db"}, "must be a function"),
        ({"get_session_history": lambda name: None, "store": "chat.db"}, "only one"),
        ({"get_session_history": lambda: None, "sidecar": "side.db"}, "no session_id"),
    ],
)
def test_a_bad_way_to_find_a_history_is_explained(options, cause):
    with pytest.raises(InvalidOptionError, match=cause):
        with_memory(COUNT, **options)
