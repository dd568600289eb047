import pytest

DAY = ["Deploy to amber-7.", "Sell the KELP stock.", "And then?", "Back to the deployment."]


def langchain_prompts():
    pytest.importorskip("langchain_core")
    from langchain_core.runnables import RunnableLambda

    from langchain_ctxwin import with_memory

    sent = []
    chain = with_memory(RunnableLambda(lambda m: sent.append(str(m)) or "Ok."), policy="task", model="gpt-4o")
    for text in DAY:
        chain.invoke(text, {"configurable": {"session_id": "s"}})
    return sent, chain.window("s")


def llamaindex_prompts():
    pytest.importorskip("llama_index.core")
    from llama_index.core.llms import ChatMessage

    from llamaindex_ctxwin import ContextWindowMemory

    memory, sent = ContextWindowMemory(policy="task", model="gpt-4o"), []
    for text in DAY:
        sent.append(f"{[m.content for m in memory.get(input=text)]} {text}")
        memory.put_messages([ChatMessage(content=text), ChatMessage(role="assistant", content="Ok.")])
    return sent, memory.window


@pytest.mark.parametrize("host", [langchain_prompts, llamaindex_prompts])
def test_a_framework_sends_one_task_at_a_time_in_8000_tokens(host):
    sent, window = host()
    seen = [("amber-7" in text, "KELP" in text) for text in sent]
    assert seen == [(True, False), (False, True), (False, True), (True, False)]
    assert window.budget == 8000
