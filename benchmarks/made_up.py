"""A small generated sample in the shape of the data sets' files, for a run with no data folder.

It shows that the benchmarks work. It is far easier than real conversations.
"""

import json
import random
from datetime import datetime, timedelta
from typing import Any

Document = list[dict[str, Any]]

_FACTS = (
    ("My cat is called Pretzel.", "What is my cat called?", "Pretzel"),
    ("I keep my bicycle in cellar 14.", "Where did I say I keep my bicycle?", "cellar 14"),
    ("I paid 340 euros for the kayak.", "How much did I pay for the kayak?", "340 euros"),
    ("My sister teaches chemistry in Porto.", "What does my sister teach?", "chemistry"),
    ("I can't stand mushrooms.", "What should I cook tonight?", "no mushrooms"),
    ("I have played the oboe for nine years.", "Which instrument do I play?", "the oboe"),
)
_SUBJECTS = ("a balcony garden", "a night train trip", "a home office", "a book club", "a charity run")
_STEPS = ("Start with", "Write down", "Ask a friend about", "Compare two ideas for", "Leave time for")
_PARTS = ("the budget", "the schedule", "the equipment", "the weather", "the guests", "a fallback")
_REASONS = ("it is hard to change later", "prices vary", "small delays add up", "the rest depends on it")
_MODULES = ("invoice", "export", "tax", "mailer", "search", "login", "report", "cache", "upload", "audit")
_TURNS, _TURNS_A_DAY, _LINES = 90, 6, 60


def chats() -> Document:
    """Long replies, and a few facts that the user states in passing."""
    r = random.Random(0)
    facts = dict(zip(range(2, _TURNS, 12), _FACTS, strict=False))
    messages: Document = []
    questions = []
    for turn in range(_TURNS):
        subject, said = r.choice(_SUBJECTS), ""
        if turn in facts:
            said, question, answer = facts[turn]
            questions.append({"question": question, "answer": answer, "evidence": [len(messages)]})
        advice = (f"{r.choice(_STEPS)} {r.choice(_PARTS)}, as {r.choice(_REASONS)}." for _ in range(14))
        time = datetime(2024, 3, 1, 9) + timedelta(days=turn // _TURNS_A_DAY, minutes=turn % _TURNS_A_DAY)
        for role, text in (
            ("user", f"{said} Help me plan {subject}.".strip()),
            ("assistant", " ".join(advice)),
        ):
            messages.append({"role": role, "content": text, "created_at": time.isoformat()})
    return [{"messages": messages, "questions": questions}]


def coding_runs() -> Document:
    """For each request, an agent reads a file, edits it and runs its tests, which sometimes fail."""
    r = random.Random(0)
    messages: Document = [{"role": "system", "content": "You are a coding agent."}]
    for n, module in enumerate(_MODULES * 2):
        path, limit = f"app/{module}_{n}.py", r.randint(100, 999)
        source = "\n".join(f"{module}_limit_{line} = {r.randint(1, 9999)}" for line in range(_LINES))
        outcome = "12 passed" if n % 3 else f"Exit code 1\nFAILED: {module} exceeds its limit"
        messages.append({"role": "user", "content": f"Raise the first limit in {path} to {limit}."})
        messages += _step(f"read{n}", "read", {"path": path}, source)
        messages += _step(f"edit{n}", "edit", {"path": path, "line": 1, "value": limit}, "Edited.")
        messages += _step(f"test{n}", "bash", {"command": f"pytest tests/test_{module}_{n}.py"}, outcome)
        messages.append({"role": "assistant", "content": "I changed the limit and ran the tests."})
    return [{"messages": messages}]


def _step(key: str, tool: str, arguments: dict[str, object], result: str) -> Document:
    call = {"id": key, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": key, "content": result},
    ]
