"""`PostgresStore`, which keeps sessions in a PostgreSQL database."""

import copy
import re
from contextlib import AbstractContextManager
from typing import Any

from shared_core.errors import InvalidOptionError
from shared_core.records import SessionKey
from shared_core.stores.sql.scope import Transaction
from shared_core.stores.sql.store import SQLStore

SCHEME = re.compile(r"\s*postgres(ql)?(\+psycopg)?://", re.IGNORECASE)
_SCHEMA = re.compile(r"(?!pg_)[a-z_][a-z0-9_]{0,62}")
_MAX_TIMEOUT = 86_400


class PostgresStore(SQLStore):
    """Keeps sessions in a PostgreSQL database, which workers on any number of machines can share.

    The tables are created in `schema`. All stores on one `url` in a process share a pool of up to
    `pool_size` connections. `timeout` is how many seconds a call waits for one of them, or for another
    writer of its session. A pickle of the store holds no password.
    """

    def __init__(
        self, url: str, *, schema: str = "ctxwin", pool_size: int = 10, timeout: float = 30.0
    ) -> None:
        if not isinstance(url, str) or not (scheme := SCHEME.match(url)):
            raise InvalidOptionError("A PostgreSQL store needs a URL that starts with postgresql://.")
        if not isinstance(schema, str) or not _SCHEMA.fullmatch(schema):
            raise InvalidOptionError(
                "schema must be 1 to 63 of a-z, 0-9 and _, and start with neither a digit nor pg_."
            )
        if type(pool_size) is not int or pool_size < 1:
            raise InvalidOptionError(f"pool_size must be a whole number from 1, not {pool_size!r}.")
        if type(timeout) not in (int, float) or not 0 <= timeout <= _MAX_TIMEOUT:
            raise InvalidOptionError(f"timeout must be from 0 to {_MAX_TIMEOUT:,} seconds, not {timeout!r}.")
        try:
            import psycopg  # noqa: F401
        except ImportError as error:
            raise ImportError(
                "A PostgreSQL store needs psycopg, of the extra ctxwin[postgres]. "
                "Run: pip install 'psycopg[binary]'"
            ) from error
        from shared_core.stores.postgres.address import Address
        from shared_core.stores.postgres.database import Database
        from shared_core.stores.postgres.transaction import Settings

        address = Address.parse(url[scheme.end() :].rstrip())
        self._database = Database(address, Settings(schema, pool_size, timeout))
        self._database.prepare()

    @property
    def location(self) -> str:
        """The host, port, database and schema as one string, without the password."""
        return self._database.location

    def __repr__(self) -> str:
        return f"<PostgresStore {self.location}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "PostgresStore":
        # The default goes the way of a pickle, which leaves the password out.
        return copy.copy(self)

    def close(self) -> None:
        """Does nothing: the connection pool is shared and stays open. See `disconnect`."""

    def disconnect(self) -> None:
        """Close this process's idle connections to the URL. A later call opens one again."""
        self._database.disconnect()

    def _reading(self) -> AbstractContextManager[Transaction]:
        return self._database.transaction()

    def _writing(self, key: SessionKey) -> AbstractContextManager[Transaction]:
        user = _user_lock(key.user_id)
        return self._database.transaction(user, f"{user} {key.session_id}")

    def _writing_user(self, user_id: str) -> AbstractContextManager[Transaction]:
        return self._database.transaction(_user_lock(user_id))


def _user_lock(user_id: str | None) -> str:
    # Every release must name its locks alike, since two may be running during an upgrade.
    return "none" if user_id is None else f"{len(user_id)}:{user_id}"
