"""What is known about each line of models, by the start of its name.

A window here serves the names that the generated table, `windows.json`, does not list.
"""

from dataclasses import dataclass, field, replace

from shared_core.counters import families as f
from shared_core.counters.base import TokenCounter
from shared_core.counters.functions import TextFunction
from shared_core.counters.images import Crops, Flat, ImageRule, Patches, Tiles


@dataclass(frozen=True, eq=False)
class Model:
    """What ctxwin knows about a model: its input limit, maker and message rules. `model_info` returns it."""

    family: f.Family = field(repr=False)
    window: int | None
    """The most tokens that a prompt may take, or None if unknown.

    It may be below the whole context window.
    """
    images: ImageRule = field(repr=False)
    provider: str = "openai"
    """The model's maker, whoever hosts it; or `unknown`."""
    alternates: bool = False
    """Whether user and assistant messages must take turns."""
    binds_reasoning: bool = False
    """Whether a thinking block is valid only while everything before it is sent unchanged."""
    counter: TokenCounter | TextFunction | None = field(default=None, repr=False)
    """The counter that the model was registered with."""
    host_may_alternate: bool = field(default=True, repr=False)
    """Whether a host such as Bedrock may turn `alternates` on. False if the user registered `alternates`."""
    reply_apart: bool = field(default=False, repr=False)
    """Whether the reply has a limit of its own, and so takes nothing from `window`."""

    @property
    def accuracy(self) -> f.Accuracy | None:
        """How text is counted: `exact`, `fitted` to recorded bills, or `guessed`.

        None if the model was registered with a counter.
        """
        return self.family.accuracy if self.counter is None else None


_CLAUDE_IMAGES = Patches(1.0, 1568, side=1568, patch=28)
UNKNOWN = Model(f.GENERIC, None, _CLAUDE_IMAGES, "unknown")

_TILES = Tiles(85, 170)
_GPT_5 = Model(f.REASONING, 272_000, Tiles(70, 140), reply_apart=True)
_GPT_5_2 = Model(f.REASONING, 272_000, Patches(1.2, 6144), reply_apart=True)
_GPT_5_4 = replace(_GPT_5, window=922_000, images=Patches(1.2, 2500, low=Patches(1.2, 6144)))
_LOW = Patches(1.2, 256, side=512)
_GPT_5_5 = replace(_GPT_5_4, images=Patches(1.2, 10_000, side=6000, low=_LOW, high=Patches(1.2, 2500)))
_UNSCALED = Patches(1.2, 30_000, side=None, low=_LOW, high=Patches(1.2, 2500))
_O_SERIES = Model(f.REASONING, 200_000, Tiles(75, 150))

GPT = Model(f.OMNI, None, _TILES)
"""For the name `gpt` alone: many names that start so are not OpenAI's."""

_OPENAI = {
    "gpt-3.5": Model(f.LEGACY, 16_385, _TILES),
    "gpt-3.5-turbo-0301": Model(f.LEGACY, 4096, _TILES),
    "gpt-3.5-turbo-0613": Model(f.LEGACY, 4096, _TILES),
    "gpt-3.5-turbo-instruct": Model(f.LEGACY, 4096, _TILES),
    "gpt-4": Model(f.LEGACY, 8192, _TILES),
    "gpt-4-32k": Model(f.LEGACY, 32_768, _TILES),
    "gpt-4-0125": Model(f.LEGACY, 128_000, _TILES),
    "gpt-4-1106": Model(f.LEGACY, 128_000, _TILES),
    "gpt-4-turbo": Model(f.LEGACY, 128_000, _TILES),
    "gpt-4-vision": Model(f.LEGACY, 128_000, _TILES),
    "gpt-4o": Model(f.OMNI, 128_000, _TILES),
    "gpt-4o-mini": Model(f.OMNI, 128_000, Tiles(2833, 5667)),
    "chatgpt-4o": Model(f.OMNI, 128_000, _TILES),
    "gpt-4.1": Model(f.OMNI, 1_047_576, _TILES),
    "gpt-4.1-mini": Model(f.OMNI, 1_047_576, Patches(1.62, 6144)),
    "gpt-4.1-nano": Model(f.OMNI, 1_047_576, Patches(2.46, 1536)),
    "gpt-4.5": Model(f.OMNI, 128_000, _TILES),
    "gpt-5": _GPT_5,
    "gpt-5-chat": replace(_GPT_5, window=128_000, reply_apart=False),
    "gpt-5-mini": replace(_GPT_5, images=Patches(1.2, 1536)),
    "gpt-5-nano": replace(_GPT_5, images=Patches(1.5, 1536)),
    "gpt-5.1": _GPT_5,
    "gpt-5.1-chat": replace(_GPT_5, window=128_000, reply_apart=False),
    "gpt-5.2": _GPT_5_2,
    "gpt-5.2-chat": replace(_GPT_5_2, window=128_000, reply_apart=False),
    "gpt-5.3": _GPT_5_2,
    "gpt-5.3-chat": replace(_GPT_5_2, window=128_000, reply_apart=False),
    "gpt-5.4": _GPT_5_4,
    "gpt-5.4-chat": replace(_GPT_5_4, window=128_000, reply_apart=False),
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
    "computer-use-preview": Model(f.OMNI, 8192, _TILES),
}


def _claude(version: float, tiers: str, with_tools: int, window: int = 200_000) -> dict[str, Model]:
    """The entries for one Claude version.

    `with_tools` is the hidden prompt's size in a request with tools.
    """
    family = replace(f.CLAUDE_4_7 if version >= 4.7 else f.CLAUDE, with_tools=with_tools)
    images = Patches(1.0, 4784, side=2576, patch=28) if version >= 4.7 else _CLAUDE_IMAGES
    model = Model(family, window, images, "anthropic", binds_reasoning=version >= 5.1)
    forms = ("claude-{tier}-{version:g}", "claude-{version:g}-{tier}")
    return {form.format(tier=tier, version=version): model for tier in tiers.split() for form in forms}


_MILLION = 1_000_000
_TIERS = "opus sonnet haiku fable mythos"
_EARLY_CLAUDE = Model(replace(f.CLAUDE, with_tools=313), 100_000, _CLAUDE_IMAGES, "anthropic")
_ANTHROPIC = {
    "claude": _claude(6, "opus", 354)["claude-opus-6"],  # Any name that is not listed is taken to be later.
    **dict.fromkeys(("claude-instant", "claude-2", "claude-v2"), _EARLY_CLAUDE),
    **_claude(3, "opus", 530),
    **_claude(3, "sonnet", 159),
    **_claude(3, "haiku", 264),
    **_claude(3.5, "haiku", 264),
    **_claude(3.5, "sonnet", 313),
    **_claude(3.5, "sonnet-20240620", 294),
    **_claude(3.7, "sonnet", 313),
    **_claude(4, "opus sonnet", 313),
    **_claude(4.5, "opus sonnet haiku", 496),
    **_claude(4.6, "opus sonnet", 497, _MILLION),
    **_claude(4.7, "opus", 675, _MILLION),
    **_claude(4.8, "opus", 290, _MILLION),
    **_claude(5, "opus", 286, _MILLION),
    **_claude(5, "sonnet fable mythos", 354, _MILLION),
    **{name: m for n in range(51, 60) for name, m in _claude(n / 10, _TIERS, 354, _MILLION).items()},
}

_GEMINI = Model(
    f.GEMINI, 1_048_576, Flat(1120, low=280, medium=560), "google", alternates=True, reply_apart=True
)
_GEMINI_2 = replace(_GEMINI, family=f.GEMINI_2, images=Crops(258))
_GOOGLE = {
    "gemini": _GEMINI,
    "gemini-1.0": replace(_GEMINI_2, window=30_720),
    "gemini-1.5": _GEMINI_2,
    "gemini-2": _GEMINI_2,
    "gemini-2.5-computer-use": replace(_GEMINI_2, window=128_000),
    "gemini-omni": replace(_GEMINI, window=131_072),
    "gemini-robotics": replace(_GEMINI, window=131_072),
}


def _open(family: f.Family, provider: str, windows: dict[int | None, str]) -> dict[str, Model]:
    """Models that are served through a chat template, and so may need the roles to alternate."""
    return {
        name: Model(family, window, UNKNOWN.images, provider, alternates=True)
        for window, names in windows.items()
        for name in names.split()
    }


_LLAMA = {
    None: "llama codellama",
    4096: "llama-2",
    8192: "llama-3",
    128_000: "llama-3.1 llama-3.2 llama-3.3",
    _MILLION: "llama-4",
}
_MISTRAL = {
    None: "mistral mixtral ministral magistral devstral pixtral",
    32_000: "mistral-tiny mistral-small mistral-large-2402 mixtral-8x7b",
    128_000: "mistral-large mistral-nemo codestral pixtral-large",
    262_144: "mistral-small-latest mistral-medium-latest mistral-large-3 mistral-large-2512",
    1_048_576: "mistral-large-4 mistral-large-latest",
}
_DEEPSEEK = {
    None: "deepseek",
    65_536: "deepseek-r1 deepseek-v3",
    131_072: "deepseek-chat deepseek-reasoner",
    163_840: "deepseek-v3.2",
    _MILLION: "deepseek-v4 deepseek-flash",
}
_QWEN = {
    None: "qwen qwq",
    30_720: "qwen-max",
    32_768: "qwen-2 qwen-3",
    129_024: "qwen-plus qwen-turbo",
    258_048: "qwen-3-max",
    991_808: "qwen-flash qwen-3.5-plus qwen-3.7-plus qwen-3.7-max qwen-3.8-max qwen-3.8-flash qwen-4-max",
}
_GLM = {None: "glm", 128_000: "glm-4.5", 200_000: "glm-4.6 glm-4.7 glm-5", _MILLION: "glm-5.2 glm-5.3"}
_MOONSHOT = {
    None: "moonshot kimi",
    8192: "moonshot-v1-8k",
    32_768: "moonshot-v1-32k",
    131_072: "moonshot-v1-128k moonshot-v1-auto kimi-k2",
    262_144: "kimi-k2.5 kimi-k2.6 kimi-k2.7",
    1_048_576: "kimi-k3",
}
_GEMMA = {None: "gemma", 8192: "gemma-2", 32_768: "gemma-3-1b", 131_072: "gemma-3"}

MODELS: dict[str, Model] = {
    **_OPENAI,
    **_ANTHROPIC,
    **_GOOGLE,
    **_open(f.LLAMA, "meta", _LLAMA),
    **_open(f.MISTRAL, "mistral", _MISTRAL),
    **_open(f.DEEPSEEK, "deepseek", _DEEPSEEK),
    **_open(f.QWEN, "alibaba", _QWEN),
    **_open(f.GLM, "zai", _GLM),
    **_open(f.MOONSHOT, "moonshot", _MOONSHOT),
    **_open(f.GEMMA, "google", _GEMMA),
}
