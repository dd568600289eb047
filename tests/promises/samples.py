"""The conversations and options behind the files in 424c18c/. The tests compare with them, so they are fixed.

The stored pickles name this module's functions.
"""

import json
import zlib
from datetime import datetime, timedelta, timezone
from pathlib import Path

from shared_core import (
    BufferPolicy,
    HybridPolicy,
    LLMSummarizer,
    Priority,
    SlidingWindow,
    SummaryPolicy,
    TaskPolicy,
    TieredPolicy,
    WeightedVote,
)

DATA = Path(__file__).parent / "424c18c"
START = datetime(2026, 3, 1, 9, tzinfo=timezone.utc)

BOOKING = "QX7731"
"""In each conversation's first message."""
NOTE = "LANTERN-88"
"""In no message: it can reach a prompt only from a stored summary that a model wrote."""
PINNED = "Ring twice at the side gate."
PROTECTED = "The refund goes to the old card."
FORGOTTEN = "My safe opens with marzipan."
OFFER = "Use SPRING-2040 for a free crate."

RULES = {"protected_terms": ["refund"], "ttl_rules": {"promotion": "7d"}}
TYPES = {"GARDEN": {"keywords": ["tulip"], "notes": "garden"}, "BOAT": {"keywords": ["rudder"]}}
CROPS = ["leeks", "plums", "beans", "radishes", "pears", "onions", "turnips"]


def clock():
    return START + timedelta(days=1)


def write_note(prompt):
    return f"The customer's file is {NOTE}."


def by_length(message, position, total):
    return min(1.0, len(message.text) / 100)


class Embeddings:
    """Bags of words, in which a boat is a ferry. `documents` are the texts that it has embedded."""

    def __init__(self):
        self.documents = []

    def embed_documents(self, texts):
        self.documents += texts
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        vector = [0.0] * 32
        for word in text.lower().replace("boat", "ferry").split():
            vector[zlib.crc32(word.encode()) % 32] += 9 if word == "ferry" else 1
        return vector


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def small_talk(days, first=0):
    messages = []
    for day in range(first, first + days):
        crop = CROPS[day % len(CROPS)]
        messages.append(user(f"How did the {crop} do on day {day}?"))
        messages.append(assistant(f"The {crop} were watered early, and the soil stayed damp until evening."))
    return messages


def chat(days=40):
    """Text alone, for the frameworks."""
    return [user(f"My ferry booking number is {BOOKING}."), assistant("I have it."), *small_talk(days)]


def conversation(name):
    """What was added to the session, in order."""
    call = {"name": "weigh", "arguments": json.dumps({"crate": "CR-5512"})}
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        user(f"My ferry booking number is {BOOKING}.", id="first", metadata={"tags": ["form", 2]}),
        assistant("I have it."),
        user(PINNED, pinned=True),
        assistant(PROTECTED),
        user(FORGOTTEN),
        assistant(OFFER, metadata={"intent": "promotion"}),
        user([{"type": "text", "text": "Weigh this crate. 这箱荔枝很新鲜。"}, picture], name="ada"),
        assistant(None, tool_calls=[{"id": "call_1", "type": "function", "function": call}]),
        {"role": "tool", "tool_call_id": "call_1", "content": '{"kilos": 14, "label": "quinces"}'},
        assistant("It is fourteen kilos.", metadata={"raw": b"\xff\x00", "at": START}),
        *small_talk(260 if name == "long" else 30),
    ]
    if name == "task":
        messages[10:10] = [user("Plant the tulip bulbs in bed TB-204."), assistant("They are in.")]
        messages += [user("Mend the rudder with part RD-918."), assistant("It is mended.")]
    if name == "tiered":
        notice = "Thank you for waiting. Your seeds have left our barn and are with the carrier, who will"
        for number in range(6):
            messages += [user("Any news?"), assistant(f"{notice} bring them soon. The code is ZK-{number}.")]
    return [{**message, "created_at": START + timedelta(minutes=n)} for n, message in enumerate(messages)]


USERS = {
    "buffer": None,
    "summary": None,
    "long": "ada",
    "function": "ada",
    "llm": "ada",
    "rules": "ada",
    "tiered": "björn/2",
    "task": "cy",
    "vote": "cy",
    "vectors": "cy",
}
"""The user of each session that has a conversation. "carried" is ada's too, and was started from "llm"."""


def options(name, summarize=write_note):
    own = {
        "buffer": {"policy": BufferPolicy(12)},
        "summary": {"policy": SummaryPolicy(), "model": "gpt-4o", "tool_results": {"*": "clear"}},
        "long": {"policy": HybridPolicy(keep_messages=8, summarize_every=16)},
        "function": {"policy": "summary", "summarizer": summarize},
        "llm": {"policy": "hybrid", "summarizer": LLMSummarizer(summarize)},
        "rules": {"policy": "summary", "rules": RULES},
        "tiered": {"policy": TieredPolicy(keep_turns=4)},
        "task": {"policy": TaskPolicy(types=TYPES), "summarizer": summarize},
        "vote": {"policy": "summary", "strategy": WeightedVote([Priority(6), SlidingWindow(6)])},
        "vectors": {"policy": "hybrid", "embeddings": Embeddings()},
    }[name]
    return {"max_tokens": 3000, "session_id": name, "user_id": USERS[name], "clock": clock, **own}


def thread_options(name, summarize, notes):
    """Those of an agent's middleware. A "full" bookmark also has the parts for notes and for expiry."""
    more = {"notes": notes, "rules": RULES} if name == "full" else {}
    return {"max_tokens": 1200, "policy": "summary", "summarizer": summarize, "clock": clock, **more}
