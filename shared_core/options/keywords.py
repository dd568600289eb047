"""The options as a type checker sees them. A new one goes in `CommonOptions`, and every adapter has it."""

import os
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, Literal, TypedDict

from shared_core.counters.base import TokenCounter
from shared_core.options.rules import Classifier
from shared_core.options.tool_effects import Effect
from shared_core.options.tool_results import Treatment
from shared_core.policies import Policy
from shared_core.runtime.monitor import Event
from shared_core.stores.base import Store
from shared_core.strategies import Strategy
from shared_core.summarizers import Summarizer

CounterLike = TokenCounter | Callable[[str], Any]
SummarizerLike = Summarizer | Callable[[str], Any]
StoreLike = Store | str | os.PathLike[str]


class CommonOptions(TypedDict, total=False):
    """The keywords that adapters take just as the core does."""

    max_tokens: int | float | None
    """The most tokens in a prompt, or as a float a share of the model's window.

    Default: the window less 4,096, or at most 8,000 under the task policy.
    """
    reserved_tokens: int
    """Subtracted from `max_tokens`, for what ctxwin cannot see: the reply, or text that the host adds."""
    policy: str | Policy
    """`"buffer"`, `"summary"`, `"hybrid"` (the default), `"tiered"`, `"task"`, or a policy object."""
    strategy: Strategy | None
    """Picks what stays word for word at a compaction. Default: `TokenBudget()`."""
    rules: Mapping[str, Any] | str | os.PathLike[str] | None
    """Protected terms, whitelisted intents and expiries: a dict, or the path of a JSON file."""
    classifier: Classifier | None
    """A function that returns a message's intent or intents, for the rules."""
    auto_compact: bool
    """If False, only `compact()` stores a compaction. Prompts still fit."""
    warn_at: float
    """The share of the budget at which the window reports that it is filling. Default: 0.8."""
    on_event: Callable[[Event], object] | None
    """Called with an `Event` for each compaction, recall and warning."""
    counter: CounterLike | None
    """A counter, or a function from text to a count or to tokens. It overrides `model`'s."""
    background: bool
    """Compact on a background thread, so that no turn waits for the summarizer."""
    embeddings: Any
    """A function from texts to vectors, or an embedding model, to recall by meaning too."""
    tool_results: Mapping[str, Treatment] | None
    """By tool name (`"*"` for any): `"exempt"`, `"clear"`, or a cap in tokens."""
    tool_effects: Mapping[str, Effect] | None
    """By tool name: `"read"` or `"change"`, for the summary. Default: by its annotations, or its name."""
    notes: str | os.PathLike[str] | None
    """A notes folder. Compactions write its latest summary, and the task policy reads it."""
    on_oversize: Literal["shorten", "raise"]
    """What to do if the newest user message cannot fit. Default: shorten it, with a warning."""
    alternate: bool | None
    """Make user and assistant take strict turns. Default: if the model needs it."""
    bound_reasoning: bool | None
    """Send reasoning only while all before it is unchanged. Default: if the model needs it."""
    cache_breakpoints: bool | Literal["converse"]
    """Put a cache marker after the stable prefix: Anthropic's, or that of `ChatBedrockConverse`."""
    max_message_bytes: int | None
    """The largest message that is accepted. Default: 64 MB."""
    max_message_depth: int | None
    """The deepest nesting that is accepted in a message. Default: 100."""
    clock: Callable[[], datetime] | None
    """A function that returns the current time. Default: the system's, in UTC."""


class SessionOptions(TypedDict, total=False):
    """The keywords that have a meaning only where a conversation is kept."""

    session_id: str
    """With `user_id`, the conversation's identity in the store. Default: `"default"`."""
    user_id: str | None
    """Whose conversation it is. Nothing crosses from one user to another."""
    long_term: bool
    """Recall from this user's other sessions too. Default: only under the task policy, with a `user_id`."""


class WindowOptions(CommonOptions, SessionOptions, total=False):
    """The keywords of `ContextWindow`. Adapters widen these four to their frameworks' objects."""

    model: str | None
    """The model's name, which picks the token counter. With none, tokens are estimated with a margin."""
    system: str | None
    """A system prompt that is counted and sent but not stored."""
    summarizer: SummarizerLike | None
    """A function, sync or async, from prompt text to text, or a summarizer. Default: built in."""
    store: StoreLike | None
    """A SQLite path, a `postgresql://` URL or a store object. Default: in memory."""
