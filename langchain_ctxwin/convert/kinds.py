"""LangChain's message classes, and the roles that they stand for."""

from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

NATIVE = "langchain"
"""Our key in `Message.native`."""
OPENAI_ROLE = "__openai_role__"
"""The key in `additional_kwargs` by which LangChain tells a developer message from a system one."""

CLASSES: dict[str, type[BaseMessage]] = {
    "user": HumanMessage,
    "assistant": AIMessage,
    "tool": ToolMessage,
    "system": SystemMessage,
    "developer": SystemMessage,
    "function": FunctionMessage,
}

# Read from real instances, because the fields differ between versions of langchain-core.
BLANKS: dict[type[BaseMessage], dict[str, Any]] = {
    type(blank): {**vars(blank), "id": None}
    for blank in (
        HumanMessage(""),
        AIMessage(""),
        ToolMessage("", tool_call_id=""),
        SystemMessage(""),
        FunctionMessage(content="", name=""),
        ChatMessage(content="", role=""),
    )
}


def chat_role(role: str) -> str:
    """The core's role for a `ChatMessage`, whose role can be any word. An unknown role becomes `user`."""
    if role in ("system", "developer", "assistant"):
        return role
    return "assistant" if role in ("ai", "model") else "user"
