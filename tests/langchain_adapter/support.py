from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import ChatPromptTemplate

from shared_core import count_tokens

KEYS = {"input_messages_key": "input", "history_messages_key": "history"}
REPLY = "Noted, thank you."


def template(system="Be brief."):
    return ChatPromptTemplate([("system", system), ("placeholder", "{history}"), ("human", "{input}")])


def session(session_id="s", **more):
    return {"configurable": {"session_id": session_id, **more}}


def chatter(turns):
    """Alternating messages of about 20 tokens each."""
    messages = []
    for n in range(turns):
        messages.append(
            HumanMessage(f"Question {n}: what should I plant in row {n} of the garden this year?")
        )
        messages.append(AIMessage(f"Answer {n}: row {n} gets good light, so beans would do well there."))
    return messages


def fill(window, turns):
    roles = {"human": "user", "ai": "assistant"}
    window.add_many([{"role": roles[m.type], "content": m.content} for m in chatter(turns)])


def calling(*ids, **args):
    return AIMessage("", tool_calls=[{"name": "look", "args": args, "id": id} for id in ids])


def billed(request):
    """The size of the request as it went over the wire."""
    return count_tokens(request["messages"], "gpt-4o", request.get("tools", ()))


def pairs(messages):
    return [(m["role"], m["content"]) if isinstance(m, dict) else (m.role, m.text) for m in messages]
