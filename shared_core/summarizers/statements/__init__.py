"""What was said, as the whole sentences that a summary quotes."""

from shared_core.summarizers.statements.items import item_of, with_statements
from shared_core.summarizers.statements.quotations import Quotation, quotations

__all__ = ["Quotation", "item_of", "quotations", "with_statements"]
