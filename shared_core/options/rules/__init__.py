"""The `rules` option: which text must stay in the prompt, and which expires."""

from shared_core.options.rules.rulebook import Classifier, Rulebook, rulebook_for

__all__ = ["Classifier", "Rulebook", "rulebook_for"]
