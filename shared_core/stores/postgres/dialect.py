"""Translates the SQL that the stores share into PostgreSQL's.

The planner takes every session to be of average size, and for a small one it would as soon read all the
rows as seek a few. The rewrites leave it only the plan that is also quick for a very long session.
"""

import re
from functools import lru_cache
from itertools import count

_EXTREME = re.compile(r"SELECT (MIN|MAX)\((\w+)\) (FROM \w+ WHERE [^()]*)(?=\)|$)")
_AMONG = re.compile(r"FROM (\w+) (WHERE [^()]* AND \w+) IN \((SELECT .* FROM wanted)\)")
_EACH = r"FROM (SELECT DISTINCT * FROM (\3) k) k(k), LATERAL (SELECT * FROM \1 \2 = k OFFSET 0) \1"
"""One seek for each wanted number. OFFSET stops the planner from turning this back into a join."""
_JOINED_HEX = re.compile(r"group_concat\(hex\((.*)\)\) FROM")


@lru_cache(maxsize=1024)
def translate(sql: str, schema: str) -> str:
    """`sql` with numbered parameters. The comment gives each schema a prepared statement of its own."""
    numbers = count(1)
    sql = re.sub(r"\?", lambda _: f"${next(numbers)}", sql)
    sql = _JOINED_HEX.sub(r"string_agg(\1, ''::bytea) FROM", sql)
    return f"{_AMONG.sub(_EACH, _EXTREME.sub(_first_row, sql))} -- {schema}"


def _first_row(match: re.Match[str]) -> str:
    extreme, column, source = match.groups()
    return f"SELECT (SELECT {column} {source} ORDER BY {column}{' DESC' * (extreme == 'MAX')} LIMIT 1)"
