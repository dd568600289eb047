"""The options that a window and every adapter take, and their checked form."""

from shared_core.options.settings import WindowOptions

__all__ = ["WindowOptions"]
