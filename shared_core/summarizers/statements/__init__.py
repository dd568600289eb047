"""Picks the sentences of a conversation that a summary quotes.

`sentences` scores each sentence, helped by `substance`. `quotations` (for users) and `replies` (for the
assistant) choose what to quote, `items` makes summary items of it, and `amendments` links corrections.
"""

from shared_core.summarizers.statements.items import item_of, with_statements
from shared_core.summarizers.statements.quotations import Quotation, quotations

__all__ = ["Quotation", "item_of", "quotations", "with_statements"]
