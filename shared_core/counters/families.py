"""How each group of models lays out a request, and how well that is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from shared_core.counters import estimate
from shared_core.counters.base import Tool
from shared_core.counters.tools import as_bare_json, as_compact_json, as_json, as_outline, as_typescript

Accuracy = Literal["exact", "fitted", "guessed"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Family:
    """The request layout that a group of models shares.

    Each integer field is tokens added to the text's own.
    """

    name: str
    accuracy: Accuracy = "exact"
    """`exact`: the model's own vocabulary. `fitted`: a ratio from recorded bills. `guessed`: neither."""
    encoding: str | None = "o200k_base"
    """The tiktoken encoding that text is counted with, or None for the estimator."""
    ratio: float = 1.0
    """The models' tokens for each token of the encoding."""
    english_ratio: bool = False
    """Whether `ratio` holds only for English, and falls short in other scripts."""
    margin: float = 0.0
    render_tools: Callable[[list[Tool]], str] = as_typescript
    per_request: int = 3
    per_message: int = 4
    per_system: int = 4
    per_call: int = 5
    names_a_call: int = 2
    """How often a call's function name is counted. Its result may be billed for the name too."""
    parallel_calls: int = 18
    """Added once for a message that makes several calls."""
    with_tools: int = 9
    tools_in_system: int = -4
    """Added when tools share the framing of a leading system message, so it is 0 or negative."""
    render_schema: Callable[[list[Tool]], str] = as_outline
    with_schema: tuple[int, int, int] = (14, 10, 8)
    """Added for a response schema: alone, beside a system message, and beside tools."""
    bills_signatures: bool = True
    """Whether a signature that is sent back is billed as the reasoning that it stands for."""
    per_page: int | None = None
    """The fixed price of a PDF page. If None, a page is billed as its text and its image."""
    per_video_second: int = 263


LEGACY = Family(name="gpt-4", encoding="cl100k_base", per_call=3)
OMNI = Family(name="gpt-4o")
REASONING = Family(
    name="gpt-5",
    render_tools=partial(as_typescript, multiline=True),
    per_request=2,
    per_call=11,
    with_tools=90,
    tools_in_system=0,
)


def _responses(family: Family, *, per_call: int, with_tools: int, titles: bool = False) -> Family:
    return replace(
        family,
        name=f"{family.name}-responses",
        render_tools=partial(as_typescript, described=True, titles=titles),
        per_call=per_call,
        parallel_calls=0,
        with_tools=with_tools,
        tools_in_system=0,
        with_schema=(7, 7, 7),
    )


RESPONSES = {
    LEGACY: _responses(LEGACY, per_call=3, with_tools=3, titles=True),
    OMNI: _responses(OMNI, per_call=3, with_tools=3, titles=True),
    REASONING: _responses(REASONING, per_call=11, with_tools=9),
}
"""Maps a family's Chat Completions layout to its Responses API layout."""

CLAUDE = Family(
    name="claude",
    accuracy="fitted",
    ratio=1.10,
    english_ratio=True,
    margin=0.15,
    render_tools=as_bare_json,
    per_message=3,
    per_system=0,
    per_call=45,
    names_a_call=1,
    parallel_calls=0,
    tools_in_system=0,
    render_schema=as_bare_json,
    with_schema=(135, 135, 135),
)
CLAUDE_4_7 = replace(CLAUDE, name="claude-4.7", ratio=1.41)
"""The tokenizer changed with Opus 4.7."""

GEMINI = Family(
    name="gemini",
    accuracy="fitted",
    ratio=1.05,
    margin=0.25,
    render_tools=as_compact_json,
    per_request=0,
    per_message=1,
    per_system=1,
    parallel_calls=0,
    with_tools=0,
    tools_in_system=0,
    per_page=560,
    per_video_second=70,
    with_schema=(0, 0, 0),  # From Gemini 3 on, Vertex bills a schema's text; the Gemini API does not.
)
GEMINI_2 = replace(
    GEMINI,
    name="gemini-2",
    render_schema=lambda _: "",
    bills_signatures=False,
    per_page=258,
    per_video_second=263,
)

# Most chat templates write tools out as JSON, which is also the longer form.
GENERIC = Family(
    name="generic",
    accuracy="guessed",
    encoding=None,
    margin=estimate.MARGIN,
    render_tools=as_json,
    tools_in_system=0,
    render_schema=as_bare_json,
)
# The open models' templates add instructions on how to call a tool, and some a system prompt of their own.
LLAMA = replace(GENERIC, name="llama", per_request=30, per_message=5, per_system=0, with_tools=70)
MISTRAL = replace(GENERIC, name="mistral", per_message=3, per_system=3, per_call=20)
DEEPSEEK = replace(GENERIC, name="deepseek", per_message=2, per_system=2, per_call=10, with_tools=130)
QWEN = replace(GENERIC, name="qwen", per_request=24, per_message=5, per_system=0, per_call=20, with_tools=80)
GLM = replace(GENERIC, name="glm", per_message=3, per_system=3, per_call=15, with_tools=100)
MOONSHOT = replace(GENERIC, name="moonshot", per_request=20, per_system=0, per_call=15, with_tools=20)
GEMMA = replace(GENERIC, name="gemma", per_request=4, per_message=5, per_system=5)
