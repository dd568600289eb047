"""The agent of `ctxwin demo`: a real LangChain agent around a scripted model."""

import json
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessage

from langchain_ctxwin import ContextWindowMiddleware
from langchain_ctxwin._demo import ScriptedChatModel
from shared_core.analysis.replay import sample_agent
from shared_core.messages import Message


def run_agent(**options: Any) -> list[list[Message]]:
    """Each prompt that the model got."""
    replies = [
        AIMessage("", tool_calls=[{"id": call.id, "name": call.name, "args": json.loads(call.arguments)}])
        for call in sample_agent.calls()
    ]
    llm = ScriptedChatModel(replies=[*replies, AIMessage("")], received=[])
    memory = ContextWindowMiddleware(**options)
    agent = create_agent(llm, sample_agent.TOOLS, system_prompt=sample_agent.SYSTEM, middleware=[memory])
    agent.invoke({"messages": [{"role": "user", "content": sample_agent.TASK}]}, {"recursion_limit": 100})
    return llm.received
