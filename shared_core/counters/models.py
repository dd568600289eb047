"""What is known about each model. This is the one place for such facts."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from shared_core.counters.base import Tool
from shared_core.counters.images import ImageRule, Patches, Tiles
from shared_core.counters.tools import as_json, as_multiline_typescript, as_typescript
from shared_core.errors import InvalidOptionError


@dataclass(frozen=True, kw_only=True)
class Family:
    """How a group of models lays out a request. Each number is tokens, on top of the text's own."""

    name: str
    encoding: str | None
    """The tiktoken encoding, if the models use one."""
    render_tools: Callable[[list[Tool]], str]
    per_request: int = 3
    per_message: int = 4
    per_call: int = 5
    parallel_calls: int = 18
    """Once for a message that makes several calls."""
    with_tools: int = 9
    tools_in_system: int = -4
    """Tools are written into the leading system message, if there is one, and share its framing."""


@dataclass(frozen=True)
class Model:
    family: Family
    window: int | None
    """The most that a prompt may take: the input limit, where that is below the whole window."""
    images: ImageRule


LEGACY = Family(name="gpt-4", encoding="cl100k_base", render_tools=as_typescript, per_call=3)
OMNI = Family(name="gpt-4o", encoding="o200k_base", render_tools=as_typescript)
REASONING = Family(
    name="gpt-5",
    encoding="o200k_base",
    render_tools=as_multiline_typescript,
    per_request=2,
    per_call=11,
    with_tools=90,
    tools_in_system=0,
)
# Most chat templates write tools out as JSON, which is also the longer form.
GENERIC = Family(name="generic", encoding=None, render_tools=as_json, tools_in_system=0)

UNKNOWN = Model(GENERIC, None, Patches(1.0, 1568, side=1568, patch=28))

_TILES = Tiles(85, 170)
_GPT_5 = Model(REASONING, 272_000, Tiles(70, 140))
_GPT_5_2 = Model(REASONING, 272_000, Patches(1.2, 6144))
_GPT_5_4 = Model(REASONING, 922_000, Patches(1.2, 2500, low=Patches(1.2, 6144)))
_LOW = Patches(1.2, 256, side=512)
_GPT_5_5 = Model(REASONING, 922_000, Patches(1.2, 10_000, side=6000, low=_LOW, high=Patches(1.2, 2500)))
_UNSCALED = Patches(1.2, 30_000, side=None, low=_LOW, high=Patches(1.2, 2500))
_O_SERIES = Model(REASONING, 200_000, Tiles(75, 150))

MODELS: dict[str, Model] = {
    "gpt-3.5": Model(LEGACY, 16_385, _TILES),
    "gpt-3.5-turbo-0301": Model(LEGACY, 4096, _TILES),
    "gpt-3.5-turbo-0613": Model(LEGACY, 4096, _TILES),
    "gpt-3.5-turbo-instruct": Model(LEGACY, 4096, _TILES),
    "gpt-4": Model(LEGACY, 8192, _TILES),
    "gpt-4-32k": Model(LEGACY, 32_768, _TILES),
    "gpt-4-0125": Model(LEGACY, 128_000, _TILES),
    "gpt-4-1106": Model(LEGACY, 128_000, _TILES),
    "gpt-4-turbo": Model(LEGACY, 128_000, _TILES),
    "gpt-4-vision": Model(LEGACY, 128_000, _TILES),
    "gpt-4o": Model(OMNI, 128_000, _TILES),
    "gpt-4o-mini": Model(OMNI, 128_000, Tiles(2833, 5667)),
    "chatgpt-4o": Model(OMNI, 128_000, _TILES),
    "gpt-4.1": Model(OMNI, 1_047_576, _TILES),
    "gpt-4.1-mini": Model(OMNI, 1_047_576, Patches(1.62, 6144)),
    "gpt-4.1-nano": Model(OMNI, 1_047_576, Patches(2.46, 1536)),
    "gpt-4.5": Model(OMNI, 128_000, _TILES),
    "gpt-5": _GPT_5,
    "gpt-5-chat": replace(_GPT_5, window=128_000),
    "gpt-5-mini": replace(_GPT_5, images=Patches(1.2, 1536)),
    "gpt-5-nano": replace(_GPT_5, images=Patches(1.5, 1536)),
    "gpt-5.1": _GPT_5,
    "gpt-5.1-chat": replace(_GPT_5, window=128_000),
    "gpt-5.2": _GPT_5_2,
    "gpt-5.2-chat": replace(_GPT_5_2, window=128_000),
    "gpt-5.3": _GPT_5_2,
    "gpt-5.3-chat": replace(_GPT_5_2, window=128_000),
    "gpt-5.4": _GPT_5_4,
    "gpt-5.4-chat": replace(_GPT_5_4, window=128_000),
    "gpt-5.4-mini": replace(_GPT_5_4, window=272_000),
    "gpt-5.4-nano": replace(_GPT_5_4, window=272_000),
    "gpt-5.5": _GPT_5_5,
    "gpt-5.6": replace(_GPT_5_5, images=_UNSCALED),
    "gpt-6": replace(_GPT_5_5, images=replace(_UNSCALED, high=Patches(1.2, 2500, side=None))),
    "o1": _O_SERIES,
    "o1-mini": replace(_O_SERIES, window=128_000),
    "o1-preview": replace(_O_SERIES, window=128_000),
    "o3": _O_SERIES,
    "o4-mini": replace(_O_SERIES, images=Patches(1.72, 1536)),
}

_PREFIX_END = re.compile(r"[/:]")


def model_named(name: str | None) -> Model:
    """The facts for `name`, or `UNKNOWN`."""
    if name is None:
        return UNKNOWN
    if not isinstance(name, str) or not name.strip():
        raise InvalidOptionError(
            f"model must be a model's name, such as 'gpt-4o', or None, not {name!r:.60}."
        )
    return _match(name)


def window_of(model: str | None) -> int | None:
    """The most tokens that a prompt to `model` may take, or None if the model is unknown."""
    return model_named(model).window


@lru_cache(maxsize=256)
def _match(name: str) -> Model:
    # The first piece that matches decides: in "ft:gpt-4o:acme:gpt-4-turbo-clone" the rest is the owner's.
    for piece in _PREFIX_END.split(name.lower().replace("gpt-35", "gpt-3.5")):
        if keys := [key for key in MODELS if _starts(piece.strip(), key)]:
            return MODELS[max(keys, key=len)]
    return UNKNOWN


def _starts(name: str, key: str) -> bool:
    return name.startswith(key) and not name[len(key) : len(key) + 1].isalnum()
