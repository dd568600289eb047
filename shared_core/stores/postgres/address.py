"""A database's URL, taken apart so that its password can be left out."""

import os
import re
from dataclasses import dataclass, field

import psycopg
from psycopg.conninfo import conninfo_to_dict

from shared_core.errors import InvalidOptionError

_SECRET = re.compile("password|secret|^scram_")
# libpq would read the rest of a password with a bare @ or / as the host, and errors show the host.
_ONE_LOGIN = re.compile(r"([^@/?]*@)?[^@]*")
_MALFORMED = (
    "The store's URL is malformed, or has an option that libpq does not know. Write it as"
    " postgresql://user:password@host:5432/database, and percent-encode any @ / ? % or space in its parts."
)

Parameters = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Address:
    public: Parameters
    secrets: Parameters = field(default=(), repr=False)

    @classmethod
    def parse(cls, rest: str) -> "Address":
        """Parse `rest`, the part of a URL after `://`."""
        try:
            found = sorted((k, str(v)) for k, v in conninfo_to_dict(f"postgresql://{rest}").items())
        except (psycopg.Error, UnicodeError):
            found = None  # Raised below, because this error quotes the URL and must not be chained.
        if found is None or "\0" in rest or not _ONE_LOGIN.fullmatch(rest):
            raise InvalidOptionError(_MALFORMED)
        if not re.fullmatch("[0-9,]*", dict(found).get("port", "")):
            raise InvalidOptionError(_MALFORMED)
        secrets = tuple(pair for pair in found if _SECRET.search(pair[0]))
        return cls(tuple(pair for pair in found if pair not in secrets), secrets)

    def __reduce__(self) -> tuple[type["Address"], tuple[Parameters]]:
        return Address, (self.public,)

    def __str__(self) -> str:
        """The server and the database, with libpq's defaults filled in."""
        given = dict(self.public)

        def part(name: str, variable: str) -> str:
            return given.get(name) or os.environ.get(variable, "")

        host = part("host", "PGHOST") or part("hostaddr", "PGHOSTADDR") or part("service", "PGSERVICE")
        host = "127.0.0.1" if host.lower() == "localhost" else host
        database = part("dbname", "PGDATABASE") or part("user", "PGUSER")
        return f"postgresql://{host}:{part('port', 'PGPORT') or 5432}/{database}"
