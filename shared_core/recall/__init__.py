"""Finding old messages again, and quoting them in a prompt."""

from shared_core.recall.block import Recalled
from shared_core.recall.recaller import Hit, Recaller

__all__ = ["Hit", "Recalled", "Recaller"]
