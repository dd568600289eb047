"""LlamaIndex's media blocks as content parts, and back. Nothing here fetches a URL."""

import base64
from collections.abc import Mapping
from io import IOBase
from pathlib import Path
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.messages import Part

Fields = dict[str, Any]

DATA_FIELD = {"image": "image", "audio": "audio", "video": "video", "document": "data"}
_TYPE_FIELD = {
    "image": "image_mimetype",
    "audio": "format",
    "video": "video_mimetype",
    "document": "document_mimetype",
}
_BLOCK_TYPE = {
    **dict.fromkeys(("image", "image_url", "input_image"), "image"),
    **dict.fromkeys(("audio", "input_audio"), "audio"),
    **dict.fromkeys(("video", "video_url"), "video"),
    **dict.fromkeys(("file", "input_file", "document"), "document"),
}
_UNKNOWN_TYPE = "application/octet-stream"


def plain_fields(block: Any) -> Fields:
    """A media block's fields as data that a store can hold."""
    fields = dict(block.__dict__)
    name = DATA_FIELD[block.block_type]
    if isinstance(stream := fields[name], IOBase):
        stream.seek(0)
        fields[name] = type(block)(**{name: stream.read()}).__dict__[name]
        stream.seek(0)
    for name in ("path", "url"):
        if fields[name] is not None:
            fields[name] = str(fields[name])
    return fields


def media_part(fields: Fields) -> Part:
    """The part for a media block. A file is read in, so that the log does not depend on it."""
    kind = fields["block_type"]
    data, url, media_type = _base64(fields), fields["url"], fields[_TYPE_FIELD[kind]]
    inline = f"data:{media_type or _UNKNOWN_TYPE};base64,{data}"
    if kind == "image":
        detail = {"detail": fields["detail"]} if fields["detail"] else {}
        return {"type": "image_url", "image_url": {"url": url or inline, **detail}}
    if data and kind == "audio":
        return {"type": "input_audio", "input_audio": {"data": data, "format": media_type}}
    if data and kind == "document":
        return {"type": "file", "file": {"filename": fields["title"], "file_data": inline}}
    # OpenAI has no part for video, or for linked audio and files, so these take LangChain's shape.
    part = {"type": "file" if kind == "document" else kind, **({"base64": data} if data else {"url": url})}
    if media_type:
        part["mime_type"] = f"audio/{media_type}" if kind == "audio" else media_type
    return part


def media_fields(part: Part) -> Fields | None:
    """The block for a part in OpenAI's, Anthropic's or LangChain's shape, if a block can hold it."""
    kind = _BLOCK_TYPE.get(part["type"])
    if kind is None:
        return None
    body = part.get(part["type"], part.get("source"))
    flat = {**part, **body} if isinstance(body, Mapping) else part
    url = _first(flat, "url", "image_url", "video_url", "file_url")
    data = _first(flat, "base64", "file_data", "data")
    media_type = _first(flat, "mime_type", "media_type", "format")
    if data and "text" in (flat["type"], flat.get("source_type")):
        data = base64.b64encode(data.encode(errors="replace")).decode()
    header, comma, payload = (data or url or "").partition(";base64,")
    if comma and header.startswith("data:"):
        url, data, media_type = None, payload, header.removeprefix("data:")
    if not (data or url):
        return None
    if media_type and kind == "audio":
        media_type = media_type.removeprefix("audio/").replace("mpeg", "mp3")
    fields = {
        "block_type": kind,
        DATA_FIELD[kind]: data.encode() if data else None,
        "url": url,
        _TYPE_FIELD[kind]: media_type,
        "detail": _first(flat, "detail") if kind == "image" else None,
        "title": _first(flat, "filename", "title") if kind == "document" else None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _first(part: Part, *names: str) -> str | None:
    return next((part[name] for name in names if isinstance(part.get(name), str)), None)


def _base64(fields: Fields) -> str | None:
    kind = fields["block_type"]
    if data := fields[DATA_FIELD[kind]]:
        return str(data.decode("ascii") if data.isascii() else base64.b64encode(data).decode())
    if fields["path"]:
        try:
            return base64.b64encode(Path(fields["path"]).read_bytes()).decode()
        except OSError as error:
            raise InvalidMessageError(f"blocks: the {kind}'s path cannot be read: {error}") from None
    if not fields["url"]:
        raise InvalidMessageError(f"blocks: the {kind} has no data, path or url. Give one of them.")
    return None
