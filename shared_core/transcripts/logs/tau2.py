"""The results of tau2-bench, or one of their simulations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shared_core.messages import Message
from shared_core.transcripts import lists
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects.drafts import outcome
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.logs.records import field


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether every object is a tau2 simulation or a file of results."""
    return all(_is_simulation(value) or _is_results(value) for value in values)


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """One conversation for each simulation, as the agent saw it."""
    found = []
    for root in nodes:
        simulations = root.child("simulations").children() if _is_results(root.value) else [root]
        policy = field(root.value, "info", "environment_info", "policy")
        found += [_conversation(simulation, policy, reading) for simulation in simulations]
    return found


def _is_simulation(value: Any) -> bool:
    return isinstance(field(value, "messages"), list) and {"task_id", "termination_reason"} <= value.keys()


def _is_results(value: dict[str, Any]) -> bool:
    simulations = value.get("simulations")
    return isinstance(simulations, list) and bool(simulations) and all(map(_is_simulation, simulations))


def _conversation(simulation: Node, policy: Any, reading: Reading) -> Conversation:
    nodes, data = [], simulation.value
    for node in simulation.child("messages").children():
        own_call = field(node.value, "role") == "user" and node.value.get("tool_calls")
        if own_call or field(node.value, "requestor") == "user":
            reading.note("Skipped the user's own use of a tool, which the agent does not see", node.place)
        else:
            nodes.append(node)
    read = lists.conversation(nodes, simulation.place, reading, None)
    messages = [replace(m, native=outcome(True)) if m.metadata.get("error") else m for m in read.messages]
    # The system prompt is not logged, but nearly all of it is the domain's policy.
    if policy and isinstance(policy, str) and messages and messages[0].role != "system":
        messages.insert(0, Message("system", policy))
    title = f"Task {lists.label(data, 'task_id')}"
    return replace(read, messages=tuple(messages), id=lists.label(data, "id"), title=title)
