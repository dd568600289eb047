"""Prices the parts of a message that are not plain text."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

from shared_core.counters.catalog import Model
from shared_core.counters.durations import Duration, duration
from shared_core.counters.headers import Inline, image_size
from shared_core.counters.pdf import page_count
from shared_core.messages import REASONING_PARTS, TEXT_PARTS, Message, Part

AUDIO_TOKENS_A_SECOND = 32
COMPRESSED_AUDIO_BYTES_A_SECOND = 4000
UNSEEN_AUDIO = 60 * AUDIO_TOKENS_A_SECOND
VIDEO_BYTES_A_SECOND = 125_000
PAGE_TEXT = 1500
PAGE_PIXELS = (850, 1100)
FILE_BYTES_A_TOKEN = 20
UNSEEN_FILE = 3000

_IMAGES = frozenset({"image", "image_url", "input_image"})
_AUDIO = frozenset({"audio", "audio_url", "input_audio"})
_VIDEO = frozenset({"video", "video_url"})
_FILES = _VIDEO | {"file", "input_file", "document", "media", "text-plain"}
_HOLDERS = ("image_url", "source", "input_audio", "audio_url", "video_url", "file")
_PAYLOADS = ("data", "base64", "file_data", "image", "audio", "video", "url", "image_url")
_REASONING_TEXT = ("thinking", "reasoning", "reasoning_content", "text", "summary", "content")
_UNBILLED = frozenset({"type", "id", "tool_use_id", "call_id", "index", "cache_control", "cachePoint"})


@dataclass(frozen=True)
class PartPricer:
    """Counts the tokens of content parts, as OpenAI, Anthropic, LangChain and LlamaIndex write them."""

    text: Callable[[str], int]
    model: Model

    def part(self, part: Part) -> int:
        """The tokens of one content part of any type."""
        kind = part["type"]
        if kind in REASONING_PARTS:
            return self.reasoning(part)
        if kind in TEXT_PARTS:
            return self._unknown(part.get("text"))
        if kind in _IMAGES or kind in _AUDIO or kind in _FILES:
            return self._media(kind, _flattened(part))
        return self._unknown(part)

    def reasoning(self, value: Any) -> int:
        """The tokens of the readable reasoning in `value`.

        Signatures and encrypted content are not counted.
        """
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            value = [value.get(key) for key in _REASONING_TEXT]
        return sum(map(self.reasoning, value)) if isinstance(value, list | tuple) else 0

    def _media(self, kind: str, fields: dict[str, Any]) -> int:
        data, mime = _payload(fields), _mime(fields)
        if kind in _IMAGES or mime.startswith("image/"):
            return self.model.images.tokens(image_size(data) if data else None, fields.get("detail"))
        if kind in _AUDIO or mime.startswith("audio/"):
            if not data:
                return UNSEEN_AUDIO
            length = duration(data) or Duration(len(data) / COMPRESSED_AUDIO_BYTES_A_SECOND)
            return ceil(length.seconds * AUDIO_TOKENS_A_SECOND)
        if data and (kind in _VIDEO or mime.startswith("video/")):
            return self._video(data)
        caption = self._unknown([fields.get("title"), fields.get("context")])
        if "text" in (fields["type"], fields.get("source_type")) or "text" in fields or "content" in fields:
            return caption + self._unknown([fields.get(key) for key in ("text", "data", "content")])
        if data and (mime.startswith("text/") or mime.endswith(("json", "xml"))):
            return caption + self.text(data.read(0, len(data)).decode(errors="replace"))
        if data and (mime.endswith("/pdf") or b"%PDF-" in data.read(0, 1024)):
            return caption + self._pdf(data)
        return caption + max(UNSEEN_FILE, len(data) // FILE_BYTES_A_TOKEN if data else 0)

    def _video(self, data: Inline) -> int:
        seconds, has_sound = duration(data) or Duration(len(data) / VIDEO_BYTES_A_SECOND)
        rate = self.model.family.per_video_second + (AUDIO_TOKENS_A_SECOND if has_sound else 0)
        return ceil(max(1, seconds) * rate)

    def _pdf(self, data: Inline) -> int:
        page = self.model.family.per_page or PAGE_TEXT + self.model.images.tokens(PAGE_PIXELS, None)
        return page * max(1, page_count(data.read(0, len(data))))

    def _unknown(self, value: Any) -> int:
        """About what `value` takes as JSON, with any media or reasoning inside it priced as such."""
        if value is None:
            return 0
        if isinstance(value, str):
            if value.startswith("data:") and ";base64," in value[:100]:
                return self._media("file", {"type": "file", "data": value})
            return self.text(value)
        if isinstance(value, bytes):
            image = image_size(Inline(value))
            return self._media("image" if image else "file", {"type": "file", "data": value})
        if isinstance(value, Mapping):
            return sum(
                self.text(f'"{key}":') + 1 + self._nested(item)
                for key, item in value.items()
                if _is_billed(key, item)
            )
        if isinstance(value, list | tuple):
            return sum(self._nested(item) + 1 for item in value if item is not None)
        return self.text(json.dumps(value, default=str))

    def _nested(self, value: Any) -> int:
        if isinstance(value, Mapping) and isinstance(value.get("type"), str):
            return self.part(value)
        return self._unknown(value)


def is_signed(message: Message) -> bool:
    """Whether the message, one of its parts or one of its calls carries a signature of reasoning."""
    return _signed([message.extra, message.content, *(call.extra for call in message.tool_calls)])


def _signed(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(
            (item and "signature" in str(key).lower()) or (key not in ("input", "args") and _signed(item))
            for key, item in value.items()
        )
    return isinstance(value, list | tuple) and any(map(_signed, value))


def _is_billed(key: object, value: object) -> bool:
    name = str(key).lower()
    return not (value is None or key in _UNBILLED or "signature" in name or "encrypted" in name)


def _flattened(part: Part) -> dict[str, Any]:
    fields = dict(part)
    for holder in _HOLDERS:
        if isinstance(part.get(holder), Mapping):
            fields.update(part[holder])
    return fields


def _payload(fields: dict[str, Any]) -> Inline | None:
    for key in _PAYLOADS:
        value = fields.get(key)
        if isinstance(value, str) and ":" in value[:16] and not value.startswith("data:"):
            continue
        if value and isinstance(value, str | bytes):
            return Inline(value)
    return None


def _mime(fields: dict[str, Any]) -> str:
    for key in _PAYLOADS:
        value = fields.get(key)
        if isinstance(value, str) and value.startswith("data:"):
            return value[5:100].partition(";")[0].lower()
    return str(fields.get("mime_type") or fields.get("media_type") or fields.get("document_mimetype")).lower()
