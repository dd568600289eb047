"""Write the sample of the current file format: `python -m tests.stores.formats.write`.

Run it once for each format, and commit the result. The tests expect what `SESSIONS` holds from every sample.
"""

import gzip
import tempfile
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

from shared_core import ContextWindow, Message, ToolCall
from shared_core.stores.sqlite.schema import MIGRATIONS

START = datetime(2025, 3, 1, 9, tzinfo=timezone.utc)
ODD = {
    "bytes": b"\x00\xff",
    "tuple": (1, "two"),
    "when": [START, date(2025, 3, 2)],
    "price": Decimal("19.90"),
    "uuid": UUID(int=7),
    "numbers": [2**70, float("inf"), 0.1, None, True],
    "keys": {1: "one", "$": "dollar"},
}


def _special(tag):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
    return [
        Message("user", [{"type": "text", "text": f"Whose is this {tag}?"}, picture], id=tag, name="ada"),
        Message("assistant", tool_calls=[ToolCall(tag, "look_up", '{"what": "owner"}')]),
        Message("tool", "NUL \0, half a pair \ud83d, 東京 🙂", tool_call_id=tag, metadata=ODD),
        Message("assistant", "It is yours.", extra={"refusal": "none"}, native={"host": {"kind": "ai"}}),
    ]


def _small_talk(turns):
    return [
        message
        for n in range(turns)
        for message in (Message("user", f"Parcel {n} has left."), Message("assistant", f"I noted {n}."))
    ]


SESSIONS = {
    ("ada", "trip"): [
        Message("system", "Be brief."),
        Message("user", "I cannot eat peanuts.", pinned=True),
        Message("assistant", "Understood."),
        *_special("walrus"),
        Message("user", "My bicycle is green."),
        Message("assistant", "A fine colour."),
        *_small_talk(90),
        *_special("heron"),
    ],
    ("grace", "trip"): [Message("user", "My locker code is 4417."), Message("assistant", "Noted.")],
    (None, "default"): _small_talk(1),
}


def embed(texts):
    return [[1.0, 0.0] if "bicycle" in text or "velo" in text else [0.0, 1.0] for text in texts]


def opened(path, user_id, session_id, **options):
    return ContextWindow(store=path, user_id=user_id, session_id=session_id, max_tokens=1500, **options)


def time_of(seq):
    return START + timedelta(minutes=seq)


def write(path):
    for (user_id, session_id), messages in SESSIONS.items():
        now = [START]
        with opened(path, user_id, session_id, embeddings=embed, clock=lambda now=now: now[0]) as window:
            for seq, message in enumerate(messages, 1):
                now[0] = time_of(seq)
                window.add(message)
                if seq % 8 == 1:
                    window.compact()
            window.search("bicycle")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "chat.db"))
        # A sample that exists stands for files that users have, so it is never replaced.
        with Path(__file__).with_name(f"{len(MIGRATIONS)}.db.gz").open("xb") as sample:
            sample.write(gzip.compress(path.read_bytes(), mtime=0))
