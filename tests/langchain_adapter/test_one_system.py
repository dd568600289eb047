from langchain_core.prompts import ChatPromptTemplate

from langchain_ctxwin import with_memory
from tests.langchain_adapter.support import KEYS, session


async def test_the_windows_system_message_joins_the_templates():
    sent = []
    prompt = ChatPromptTemplate([("system", "Be brief."), ("placeholder", "{history}"), ("human", "{input}")])
    chain = prompt | (lambda value: sent.append([(m.type, m.content) for m in value.to_messages()]) or "Yes.")
    chat = with_memory(chain, system="Be kind.", max_tokens=500, **KEYS)
    chat.invoke({"input": "One"}, session())
    chat.window(**session()["configurable"]).add({"role": "system", "content": "The user has {Pro}."})
    await chat.ainvoke({"input": "Two"}, session())
    assert sent[0] == [("system", "Be brief.\n\nBe kind."), ("human", "One")]
    assert sent[1][0] == ("system", "Be brief.\n\nBe kind.\n\nThe user has {Pro}.")
    assert [kind for kind, _ in sent[1]] == ["system", "human", "ai", "human"]
