"""A business's rules for what must stay and what must go."""

from shared_core.options.rules.reader import read_rules
from shared_core.options.rules.rulebook import Classifier, Rulebook, rulebook_for

__all__ = ["Classifier", "Rulebook", "read_rules", "rulebook_for"]
