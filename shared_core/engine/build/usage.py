"""Passes a provider's reported usage to the calibration of the counter."""

from collections.abc import Sequence

from shared_core.counters.base import Tool
from shared_core.errors import whole_number
from shared_core.messages import SYSTEM_ROLES, Message
from shared_core.options.settings import Settings


def report_usage(
    settings: Settings, sent: Sequence[Message], billed: int, tools: Sequence[Tool], *, whole: bool
) -> None:
    whole_number("prompt_tokens", billed, 0)
    if settings.calibration and sent:
        counter = settings.counter
        count = counter.request(tools, system=sent[0].role in SYSTEM_ROLES) + sum(map(counter.message, sent))
        settings.calibration.learn(
            sent, count, counter.request(tools) - counter.request(), billed, whole=whole
        )
