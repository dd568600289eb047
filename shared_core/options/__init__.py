"""The options that a window and every adapter take, and their checked form."""

from shared_core.options.keywords import WindowOptions

__all__ = ["WindowOptions"]
