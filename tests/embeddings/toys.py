"""A small embedding model that knows a few topics, and sessions to use it on."""

import re
import zlib
from datetime import datetime, timedelta

from shared_core import Message
from shared_core.counters import counter_for
from shared_core.embeddings import embedder_for
from shared_core.recall import Recaller
from shared_core.records import Entry, SessionKey

COUNTER = counter_for("gpt-4o")
KEY = SessionKey("ann", "now")
TOPICS = ({"pet", "dog", "beagle"}, {"vehicle", "car", "hatchback"}, {"weather", "mild"})
# Not in the first person: what users say of themselves is recalled with no model at all.
BEAGLE, HATCHBACK = "The beagle was adopted.", "The hatchback is parked."
PET = "which pet do I have?"


def vector(text):
    values = [0.0] * 64
    for word in re.findall(r"[a-z]+", text.lower()):
        topic = next((n for n, words in enumerate(TOPICS) if word in words), None)
        values[3 + zlib.crc32(word.encode()) % 61 if topic is None else topic] += 0.1 if topic is None else 1
    return values


class Toy:
    """Records what it is asked. `change` alters each vector."""

    def __init__(self, change=lambda values: values):
        self.change, self.texts = change, []

    def __call__(self, texts):
        self.texts += texts if isinstance(texts, list) else []
        return [self.change(vector(text)) for text in texts]


def filler(count):
    return [f"Weather report number {n} is mild." for n in range(count)]


def tell(store, texts, key=KEY):
    """Each text is a sitting of its own, so that none is recalled as another's neighbour."""
    start = datetime(2024, 3, 5) + timedelta(hours=store.head(key).seq)
    messages = [Message("user", text, created_at=start + timedelta(hours=n)) for n, text in enumerate(texts)]
    store.append(key, [Entry(message, COUNTER.message(message), COUNTER.name) for message in messages])


def recaller(store, model, key=KEY, **options):
    return Recaller(store, key, COUNTER, embedder=embedder_for(model), **options)


def quoted(finder, query, before=10**6, **options):
    block = finder.recall(query, before=before, shown=(), tokens=200, now=None, **options)
    return block.message.text if block else ""


def found(finder, query):
    return [hit.message.text for hit in finder.search(query)]
