from datetime import datetime, timedelta

from langchain_core.messages import AIMessage, HumanMessage

from langchain_ctxwin import ContextWindowHistory


def test_a_view_holds_still_for_a_call_but_not_for_ever():
    times = [datetime(2026, 3, 1)]
    history = ContextWindowHistory(rules={"ttl_rules": {"promotion": "1m"}}, clock=lambda: times[-1])
    offer = AIMessage("Code SPRING", additional_kwargs={"ctxwin": {"metadata": {"intent": "promotion"}}})
    history.add_messages([HumanMessage("Any offers?"), offer])
    lengths = []
    for minutes in (0, 2, 11):
        times.append(times[0] + timedelta(minutes=minutes))
        lengths.append(len(history.messages))
    assert lengths == [2, 2, 1]
