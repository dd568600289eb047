"""Makes summary items of the ids in calls and results, so that ids stay when a whole result cannot."""

from collections.abc import Iterator

from shared_core.records import SummaryItem
from shared_core.summarizers import ranks
from shared_core.summarizers.ledger.records import MOST_IDS, ids_in
from shared_core.text.quotes import one_line
from shared_core.text.values import kind_of

_FEW = 8
"""More ids than this under one key are a listing, of which few are ever used, so they rank lower."""
_LABEL = 60


def identifiers(data: object, seq: int) -> Iterator[SummaryItem]:
    """A `value` item for each id and date in the JSON `data`, labelled with its key."""
    for key, texts in ids_in(data).items():
        label = one_line(key.rpartition(".")[2] if not key.endswith(".id") else key, _LABEL)
        score = ranks.IDENTIFIER - (1 if len(texts) > _FEW else 0.4 * isinstance(data, list))
        for text in texts[:MOST_IDS] if label else ():
            if kind_of(text, key) != "place":
                yield SummaryItem(text, "value", seq, seq, label, score, key=f"id {text}")
