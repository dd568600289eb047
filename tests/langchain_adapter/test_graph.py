from langchain_core.messages import SystemMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

from langchain_ctxwin import fit_messages
from tests import chats
from tests.chats import Recorder
from tests.langchain_adapter.support import billed, chatter


def test_a_hand_built_graph_fits_and_summarises_each_message_once(llm, server):
    summarizer, firsts = Recorder(), []

    def answer(state):
        firsts.append(state["messages"][0])
        given = [SystemMessage("Be brief."), *state["messages"]]
        return {"messages": llm.invoke(fit_messages(given, model=llm, max_tokens=700, summarizer=summarizer))}

    questions = [message.content for message in chatter(50)[::2]]
    with SqliteSaver.from_conn_string(":memory:") as saver:
        graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile(saver)
        for question in questions:
            state = graph.invoke({"messages": [question]}, {"configurable": {"thread_id": "t"}})
    assert firsts[1] is not firsts[2]
    assert len(state["messages"]) == 100
    assert max(map(billed, server.requests)) <= 700
    readings = [sum(question in prompt for prompt in summarizer.prompts) for question in questions]
    assert readings[:25] == [1] * 25
    assert max(readings) == 1


def test_options_written_out_on_each_call_still_share_their_summaries():
    summarizer, log = chats.Recorder(), chats.chat(40)
    for _ in range(3):
        fit_messages(log, max_tokens=1000, summarizer=summarizer, rules={"protected_terms": ["refund"]})
    assert len(summarizer.prompts) == 1
