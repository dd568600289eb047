"""Recognises a provider's error for a prompt that is too long, and sizes the retry."""

import re
from collections.abc import Iterator

from shared_core.errors import BudgetError, CtxwinError, warn
from shared_core.prompt import Prompt

RETRIES = 3
_SHRINK = 0.75
_SLACK = 0.9
_LEAST_BUDGET = 24

_TOO_LONG = re.compile(
    r"context_length_exceeded|exceeds? (?:the )?(?:model's )?(?:available |max(?:imum)? )?context"
    r"|prompt (?:is )?too long|input is too long|input token count.{0,40}exceeds|input tokens exceed"
    r"|maximum (?:context|prompt|model) length|too_many_(?:prompt_)?tokens|model token limit"
    r"|(?:prompt|input|context)(?: window| length| tokens?| token count)?"
    r"(?: of)?(?: \(?[\d,]+(?: tokens)?\)?)?"
    r" (?:exceeds?|is longer than) (?:the )?(?:model's |model )?(?:max|limit|context)"
    r"|context[ _](?:length|window|size)[ _](?:has been )?exceeded|greater than the context length"
    r"|range of input length should be|reduce the length of the (?:messages|prompt)"
    r"|`inputs` (?:tokens \+ `max_new_tokens` must be|must have less than)",
    re.IGNORECASE,
)
_RATE_LIMIT = re.compile(
    r"rate.?limit|quota|throttl|resource.?exhausted|too many requests|per (?:min|hour|day)"
    r"|\b(?:code|status)\W{0,3}429\b",
    re.IGNORECASE,
)
_SIZES = tuple(
    re.compile(pattern.replace("SENT", r"(?P<sent>\d{2,9})").replace("MOST", r"(?P<most>\d{2,9})"))
    for pattern in (
        r"SENT tokens > MOST",
        r"count \(SENT\) exceeds\D{1,60}\(MOST\)",
        r"(?:context length is|limit of) MOST tokens\D{1,80}SENT",
        r"contains SENT tokens.{1,80}with MOST maximum",
        r"(?:token limit:|prompt length is) MOST\D{1,40}SENT",
        r"\((?:length )?SENT(?: tokens)?\) (?:exceed|is longer than)\D{1,60}MOST",
        r"must (?:be <=|have less than) MOST\D{1,20}SENT",
    )
)


def is_overflow(error: BaseException) -> bool:
    """Whether the exception `error`, or its cause, is a provider's refusal of a prompt as too long."""
    chain = list(_chain(error))
    if isinstance(error, CtxwinError) or any(map(_is_rate_limit, chain)):
        return False
    names = {kind.__name__ for link in chain for kind in type(link).__mro__}
    known = names & {"ContextOverflowError", "ContextWindowExceededError"}
    return bool(known) or any(_TOO_LONG.search(_text(link)) for link in chain)


class Recovery:
    """Makes each retry of one request smaller than the last, a bounded number of times."""

    def __init__(self) -> None:
        self.reserved = 0
        """To add to `reserved_tokens` in the next `build`."""
        self._sizes: list[int] = []

    def after(self, error: Exception, prompt: Prompt) -> None:
        """Prepare a retry, or raise: `error` itself if it is no overflow, or `BudgetError` at the end."""
        if not is_overflow(error):
            raise error
        self._sizes.append(prompt.tokens)
        budget = int(prompt.tokens * min(_SHRINK, _SLACK * _allowed_share(error)))
        if len(self._sizes) > RETRIES or budget < _LEAST_BUDGET:
            sizes = ", ".join(f"{size:,}" for size in self._sizes)
            raise BudgetError(
                f"The provider refused prompts of {sizes} tokens as too long. Lower max_tokens, or set "
                "reserved_tokens to the size of the reply and of what the host adds."
            ) from error
        self.reserved += prompt.budget - budget
        warn(
            f"The provider refused a prompt of {prompt.tokens:,} tokens as too long; trying again within "
            f"{budget:,}. Lower max_tokens to spare that call."
        )


def _allowed_share(error: BaseException) -> float:
    text = re.sub(r"(?<=\d),(?=\d{3})", "", " ".join(map(_text, _chain(error))))
    for pattern in _SIZES:
        if (found := pattern.search(text)) and int(found["sent"]) > int(found["most"]):
            return int(found["most"]) / int(found["sent"])
    return 1.0


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):
        if error is None:
            return
        yield error
        error = error.__cause__


def _is_rate_limit(error: BaseException) -> bool:
    holders = (error, getattr(error, "response", None))
    statuses = [
        getattr(holder, name, None) for holder in holders for name in ("status_code", "code", "status")
    ]
    return 429 in statuses or _RATE_LIMIT.search(f"{type(error).__name__} {_text(error)}") is not None


def _text(error: BaseException) -> str:
    # Some clients keep the server's words out of the error's own text.
    details = [getattr(error, name, None) for name in ("code", "body")]
    try:
        details.append(getattr(getattr(error, "response", None), "text", None))
    except RuntimeError:  # A streamed response that nobody has read.
        details.append(None)
    return " ".join(str(part)[:4000] for part in (error, *details) if part)
