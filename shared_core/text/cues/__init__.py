"""What a text's wording tells of it: whether it asks for something, and what sort of sentence it is."""

from shared_core.text.cues.requests import asks, ends, plainly_asks
from shared_core.text.cues.scorer import Cues, cues_of

__all__ = ["Cues", "asks", "cues_of", "ends", "plainly_asks"]
