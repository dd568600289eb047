"""Pickles that can move between machines: a folder or a port in one is filled in as it is loaded."""

import io
import pickle
from collections.abc import Mapping
from pathlib import Path

PROMISED = {
    "Message": "role content tool_calls tool_call_id name id created_at pinned metadata extra seq text",
    "ToolCall": "id name arguments extra",
    "Hit": "message score session_id",
    "Compaction": "number time cause strategy messages_before messages_after tokens_before tokens_after"
    " ratio details",
    "SummaryItem": "text kind first last label score tokens expires",
    "Stats": "messages tokens total_messages total_tokens budget tokens_left usage within_budget compactions"
    " warning",
    "Event": "kind text session_id user_id compaction",
    "Step": "messages role tokens seq pinned uses_tools",
    "Turn": "time role speaker intents keywords values tools messages",
    "Topic": "compaction first last keywords vector score",
    "Decision": "action reason size rounds",
    "Line": "fate tokens reason seqs role",
    "Score": "message position score level",
    "Breakdown": "content overhead tools media total messages",
    "Model": "window provider accuracy alternates binds_reasoning",
    "SessionInfo": "user_id session_id messages tokens updated",
    "NoteFile": "name size limit too_long",
}
"""The attributes that 424c18c documented, by class."""


def public(value):
    """The promised attributes of `value`, as JSON data."""
    if names := PROMISED.get(type(value).__name__):
        return {name: public(getattr(value, name)) for name in names.split()}
    if isinstance(value, Mapping):
        return {key: public(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [public(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)


def dumps(value, places):
    """`places` maps a placeholder to the text that it stands for."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, part):
            if isinstance(part, str | Path) and any(place in str(part) for place in places.values()):
                text = _replaced(str(part), {place: name for name, place in places.items()})
                return isinstance(part, Path), text
            return None

    Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def loads(data, places):
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, saved):
            is_path, text = saved
            return (Path if is_path else str)(_replaced(text, places))

    return Unpickler(io.BytesIO(data)).load()


def server_places(server, database):
    return {"<server>": str(server.folder), "<port>": str(server.port), "<database>": database}


def _replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text
