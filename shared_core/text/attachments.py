"""The text and the names of a message's documents, files and images."""

import base64
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from shared_core.messages import Message, Part

_FILES = frozenset({"file", "input_file", "document", "text-plain", "media", "search_result"})
_MEDIA = frozenset({"image", "image_url", "input_image", "audio", "input_audio", "video", "video_url"})
_HOLDERS = ("extras", "metadata", "source", "file", "image_url", "video_url")
_NOT_TEXT = ("image/", "audio/", "video/", "application/pdf")
_LONGEST_NAME = 200
_SAMPLE = 1024
"""Characters of base64 from which a file is judged to be text."""


def attached(message: Message) -> Iterator[str]:
    """For each attachment, its name and its text, if it has either."""
    for part in message.media:
        if part["type"] in _FILES or part["type"] in _MEDIA:
            fields = _flattened(part)
            name, text = _name(fields), _text(fields) if part["type"] in _FILES else ""
            if text.strip():
                yield f"Attached {name or 'file'}:\n{text}"
            elif name:
                yield f"[attached {name}]"


def _flattened(part: Part) -> dict[str, Any]:
    """The fields of `part`, with nested ones lifted to the top. Each framework nests them differently."""
    fields = dict(part)
    for holder in _HOLDERS:
        if isinstance(part.get(holder), Mapping):
            fields.update(part[holder])
    return fields


def _first(fields: Part, *keys: str) -> str:
    return next((fields[key] for key in keys if fields.get(key) and isinstance(fields[key], str)), "")


def _name(fields: Part) -> str:
    name, url = _first(fields, "filename", "title", "name"), _first(fields, "url", "file_url", "image_url")
    if not name and not url.startswith("data:"):
        # Only the file's name is kept: the rest of a URL may hold a credential.
        path = url.partition("?")[0].partition("#")[0].split("://")[-1].partition("/")[2]
        name = unquote(path.rpartition("/")[2])
    return " ".join(name[:_LONGEST_NAME].split())


def _text(fields: Part) -> str:
    if isinstance(blocks := fields.get("content"), list | tuple):
        return "\n".join(filter(None, (_first(b, "text") for b in blocks if isinstance(b, Mapping))))
    if text := _first(fields, "text", "content"):
        return text
    if "text" in (fields["type"], fields.get("source_type")):
        return _first(fields, "data", "url")
    data, kind = _first(fields, "base64", "file_data", "data"), _first(fields, "mime_type", "media_type")
    start = 0
    if (address := data or _first(fields, "url", "file_url")).startswith("data:"):
        data, start = address, address.find(",") + 1
        kind = address[len("data:") : start]
        if not kind.endswith(";base64,"):
            return unquote(data[start:]) if kind.startswith("text/") else ""
    # A file's stated type is often missing or wrong, so its first bytes decide.
    if kind.startswith(_NOT_TEXT) or not _is_text(_decoded(_sample(data, start)), kind):
        return ""
    return _decoded(data[start:])


def _sample(data: str, start: int) -> str:
    sample = "".join(data[start : start + _SAMPLE].split())
    return sample + "==" if len(data) <= start + _SAMPLE else sample[: len(sample) // 4 * 4]


def _decoded(data: str) -> str:
    try:
        raw = base64.b64decode(data + "==")
    except ValueError:
        return ""
    return raw.decode("utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")


def _is_text(start: str, kind: str) -> bool:
    if not start or "\0" in start or start.startswith("%PDF-"):
        return False
    return kind.startswith("text/") or "\ufffd" not in start[:-1]
