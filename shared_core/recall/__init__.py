"""Finds old messages that match a query, and quotes them in a prompt.

`recaller` is the entry point. It parses the `query`, loads the `index` through `reader`, scores words
(`matches`) and meaning (`similarity`), picks `candidates` and ranks them (`ranker`, by `features` and
`weights`). `need` decides how many tokens to spend. `selection` then fills the `block` with `quotes` and
their `corrections`.

Words used throughout:

- passage: a sentence or a few of one message; the unit that is indexed and quoted.
- term: the hash of a word or of a property. A posting says that a term occurs in a passage.
- place: a message's number when all the searched sessions are laid end to end.
- key: a passage's id, which packs its message's place and its offset in the text into one integer.
- sitting: a run of one session's messages with no pause of over 30 minutes.
- traits: bit flags that the index stores for a passage (see `text.index.traits`).
"""

from shared_core.recall.block import Recalled
from shared_core.recall.recaller import Hit, Recaller

__all__ = ["Hit", "Recalled", "Recaller"]
