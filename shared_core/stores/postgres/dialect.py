"""From the SQL that the stores share to PostgreSQL's."""

import re
from functools import lru_cache
from itertools import count

_AMONG = " IN (SELECT "


@lru_cache(maxsize=1024)
def translate(sql: str, schema: str) -> str:
    """`sql` with numbered parameters. The comment gives each schema a prepared statement of its own."""
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", _with_arrays(sql)) + f" -- {schema}"


def _with_arrays(sql: str) -> str:
    # As a join, `IN (SELECT …)` may be planned to read the whole session. An array is an index condition.
    before, found, rest = sql.partition(_AMONG)
    if not found or before.endswith(" NOT"):
        return sql
    depth, end = 1, 0
    while depth:
        depth += {"(": 1, ")": -1}.get(rest[end], 0)
        end += 1
    return f"{before} = ANY(ARRAY(SELECT {rest[:end]}){_with_arrays(rest[end:])}"
