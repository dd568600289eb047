"""A counter that estimates tokens from the number of characters, at rates that the user sets."""

import math
from collections.abc import Mapping
from dataclasses import replace

from shared_core.counters.catalog import UNKNOWN
from shared_core.counters.chat import ChatCounter
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.messages import ROLES, Message


class CharCounter(ChatCounter):
    """Counts text by its length. Tools and media are priced as for an unknown model.

    Args:
        chars_per_token: About 4 for English, and nearer 1 for Chinese.
        per_message: Tokens added to every message.
        per_role: Tokens added on top of that, by role: `{"system": 10}`.
        per_request: Tokens added once.
        margin: The share by which the true count may be higher.
    """

    def __init__(
        self,
        chars_per_token: float = 4.0,
        *,
        per_message: int = 4,
        per_role: Mapping[str, int] | None = None,
        per_request: int = 3,
        margin: float = 0.25,
    ) -> None:
        if not _is_number(chars_per_token) or chars_per_token < 0.01:
            raise InvalidOptionError(f"chars_per_token must be 0.01 or more, not {chars_per_token!r:.60}.")
        if not _is_number(margin) or margin < 0:
            raise InvalidOptionError(f"margin must be a number of at least 0, not {margin!r:.60}.")
        per_role = {} if per_role is None else per_role
        if not isinstance(per_role, Mapping) or not set(per_role) <= set(ROLES):
            raise InvalidOptionError(
                f"per_role must be a dict whose keys are among {', '.join(ROLES)}, not {per_role!r:.60}."
            )
        self._per_role = {
            role: whole_number(f"per_role[{role!r}]", per_role.get(role, 0), 0) for role in ROLES
        }
        family = replace(
            UNKNOWN.family,
            per_message=whole_number("per_message", per_message, 0),
            per_system=per_message,
            per_request=whole_number("per_request", per_request, 0),
        )
        numbers = (float(chars_per_token), per_message, *self._per_role.values())
        super().__init__(
            "characters:" + ",".join(map(str, numbers)),
            lambda text: math.ceil(len(text) / chars_per_token),
            replace(UNKNOWN, family=family),
            margin,
        )

    def message(self, message: Message) -> int:
        """The tokens that `message` adds to a request, with `per_message` and `per_role`."""
        return super().message(message) + self._per_role[message.role]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
