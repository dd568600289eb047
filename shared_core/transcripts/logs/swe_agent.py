"""A SWE-agent `.traj` file. `history` has the messages, and each step of `trajectory` may repeat them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shared_core.transcripts import lists
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.logs.records import SUB_AGENT_APART, field


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether every object is a SWE-agent trajectory."""
    return all("trajectory" in value and isinstance(value.get("history"), list) for value in values)


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """One conversation for each agent in each trajectory's history."""
    found = []
    for history in (root.child("history") for root in nodes):
        agents: dict[str, list[Node]] = {}
        for node in history.children():
            agents.setdefault(str(field(node.value, "agent") or next(iter(agents), "")), []).append(node)
        for position, (agent, messages) in enumerate(agents.items()):
            conversation = lists.conversation(messages, history.place, reading, None)
            if position:
                reading.note(SUB_AGENT_APART, messages[0].place)
            found.append(replace(conversation, title=f"Sub-agent {agent}" if position else ""))
    return found
