"""Adapts a user's tokenizer function for use as a counter."""

import hashlib
import math
from collections.abc import Callable, Coroutine, Mapping, Sized
from numbers import Real

from shared_core.counters.estimate import estimate_tokens
from shared_core.errors import InvalidOptionError

TextFunction = Callable[[str], int | float | Sized]
"""A function from text to its token count, or to its list of tokens."""

_PROBES = (
    "The ferry to Inishbofin leaves at 07:45, weather permitting; unticketed passengers can't board. " * 3,
    '{"order_id": 9081726354, "items": [{"sku": "qZx-41"}]}\n\t\tdef f(x):\n        return x ** 2',
    "明天早上的渡轮几点开？ Паром уходит утром. नौका सुबह जाती है 🙂",
)


def checked(function: TextFunction) -> Callable[[str], int]:
    """`function`, with its result turned into a whole number."""

    def count(text: str) -> int:
        result: object = function(text)
        if type(result) is int and result >= 0:
            return result
        if isinstance(result, Real) and not isinstance(result, bool) and 0 <= float(result) < math.inf:
            return math.ceil(float(result))
        # A Hugging Face tokenizer, when called, returns a mapping, whose length is its number of fields.
        if isinstance(result, Sized) and not isinstance(result, str | Mapping):
            return len(result)
        if isinstance(result, Coroutine):
            result.close()
        shown = repr(result) if isinstance(result, Real) else f"a {type(result).__name__}"
        raise InvalidOptionError(
            f"counter must return a count of 0 or more, or a list of tokens, not {shown}. "
            "For a tokenizer object, pass its encode method."
        )

    return count


def scaled(count: Callable[[str], int], ratio: float, *, english: bool) -> Callable[[str], int]:
    """`count` times `ratio`. If that holds for `english` only, other scripts get at least the estimate."""

    def scaled_count(text: str) -> int:
        tokens = round(ratio * count(text))
        if english and not text.isascii() and len(text.encode(errors="replace")) > 1.2 * len(text):
            return max(tokens, estimate_tokens(text))
        return tokens

    return scaled_count


def label(function: TextFunction) -> str:
    """A name for `function` that is the same in every process, and differs if it counts differently."""
    # Lambdas share one name, and so do all tokenizers' encode methods: what they count tells them apart.
    counts = list(map(checked(function), _PROBES))
    name = getattr(function, "__name__", type(function).__name__)
    return f"function:{name}:{hashlib.blake2b(repr(counts).encode(), digest_size=4).hexdigest()}"
