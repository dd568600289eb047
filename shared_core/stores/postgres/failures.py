"""Turns the errors of PostgreSQL and libpq into messages that give the cause and the remedy."""

from shared_core.errors import StoreError

_BY_STATE = {
    "25006": "is read-only. Connect to the primary server, as a user who may write",
    "42501": "does not allow this user to do that. Grant the right, or give a schema that the user owns",
    "55P03": "is locked by another connection. Try again, or raise PostgresStore's timeout",
    "53100": "cannot grow, because the disk is full. Free some space",
    "54000": "cannot hold a value this large. Use a shorter user_id, session_id or model name",
    "42P01": "has lost a table. Restore it from a backup",
    "XX001": "is damaged. Restore it from a backup",
    "XX002": "has a damaged index. Run REINDEX",
}
# A failed connection has no SQLSTATE.
_BY_TEXT = {
    "no password": "needs a password. Give it in the URL, PGPASSWORD or ~/.pgpass; a pickled store has none",
    "authentication failed": "refused the user or the password. Check both",
    'role "': "refused the user. Check the name",
    "pg_hba.conf": "does not admit this user from this machine. Check pg_hba.conf",
    'database "': "does not exist or is closed to this user. Create the database, or correct the URL",
    "too many": "has no connection to spare. Lower pool_size, or raise the server's max_connections",
}
_DOWN = "cannot be reached. Check that the server is running, and its host and port"


class Failure(Exception):
    """A fault on a connection. It holds only text: psycopg's own errors can hold the password."""

    def __init__(self, cause: str, detail: str = "") -> None:
        detail = " ".join(detail.split())
        super().__init__(f"{cause}. (PostgreSQL: {detail})" if detail else f"{cause}.")

    def at(self, location: str) -> StoreError:
        return StoreError(f"{location} {self}")


class Unanswered(Failure):
    """The server may or may not have run what was sent."""


class Disconnected(Unanswered):
    def __init__(self, detail: str) -> None:
        super().__init__("dropped the connection. Try again", detail)


def not_connected(detail: str) -> Failure:
    return Failure(next((cause for sign, cause in _BY_TEXT.items() if sign in detail), _DOWN), detail)


def refused(state: str, detail: str) -> Failure:
    if not state or state.startswith(("08", "57P")):
        return Disconnected(detail)
    return Failure(_BY_STATE.get(state, "cannot be used"), detail)
