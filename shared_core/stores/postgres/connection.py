"""One connection, in libpq's pipeline mode: any number of statements cost one round trip."""

import os
import selectors
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import DiagnosticField, ExecStatus, Format
from psycopg.pq.abc import PGresult

from shared_core.stores.postgres.address import Address
from shared_core.stores.postgres.failures import Disconnected, Failure, Unanswered, not_connected, refused
from shared_core.stores.sql.scope import Row

Statement = tuple[str, Sequence[Any]]

_BYTEA, _BIGINT, _TEXT = 17, 20, 25
_MAX_PREPARED = 1000
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
# The keep-alives stop a firewall from dropping an idle connection in silence.
_DEFAULTS = {"connect_timeout": "5", "keepalives_idle": "60", "fallback_application_name": "ctxwin"}


class Connection:
    """A connection to PostgreSQL. Close it after any failure: the server may have skipped what was sent."""

    def __init__(self, address: Address) -> None:
        options: dict[str, Any] = {**_DEFAULTS, **dict(address.public + address.secrets)}
        options["client_encoding"] = "UTF8"
        detail = None
        try:
            self._owner = psycopg.connect(**options, autocommit=True)
        except (psycopg.Error, UnicodeError) as error:
            detail = str(error)
        if detail is not None:
            raise not_connected(detail)
        self._wire = self._owner.pgconn
        self._wire.enter_pipeline_mode()
        self._socket = self._wire.socket
        self._loader = Transformer(self._owner)
        self._prepared: dict[tuple[str, tuple[int, ...]], bytes] = {}
        self._unanswered = 0
        self._direct: bool | None = None
        """Whether the server itself answers, and not a pooler such as PgBouncer. None until it is known."""

    def exchange(self, statements: Sequence[Statement], patience: float) -> list[list[Row]]:
        """Run `statements`, and give the rows of each one that is a query."""
        if self._direct is None:
            # A pooler lends a server process for each transaction, so it greets with a made-up process id.
            self._send([("SELECT pg_backend_pid()", ())], patience)
            self._direct = self._answer(patience) == [[(self._wire.backend_pid,)]]
        self._send(statements, patience)
        return self._answer(patience)

    def end_reading(self, patience: float) -> None:
        """Commit. The next `exchange` collects the answer, unless a pooler is in between."""
        self._send([("COMMIT", ())], patience)
        if not self._direct:
            # It takes the server process back when it sees the answer, even halfway through the next request.
            self._answer(patience)

    @property
    def worn(self) -> bool:
        """Whether it has so many prepared statements that it should be closed rather than reused."""
        return len(self._prepared) > _MAX_PREPARED

    def close(self) -> None:
        self._owner.close()

    def disown(self) -> None:
        """In a forked child, detach the socket, so that closing it does not end the parent's session.

        A copy left open would also keep a dead parent's transaction, and its lock, alive.
        """
        with suppress(psycopg.Error), open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), self._wire.socket, inheritable=False)

    def _answer(self, patience: float) -> list[list[Row]]:
        try:
            return self._receive(patience)
        except psycopg.Error as error:
            raise Disconnected(str(error)) from None

    def _send(self, statements: Sequence[Statement], patience: float) -> None:
        wire = self._wire
        try:
            for sql, parameters in statements:
                typed = [_binary(value) for value in parameters]
                types, values = tuple([kind for kind, _ in typed]), [value for _, value in typed]
                formats = [Format.BINARY] * len(values)
                if not self._direct:
                    wire.send_query_params(sql.encode(), values, types, formats, Format.BINARY)
                    continue
                if (name := self._prepared.get((sql, types))) is None:
                    name = self._prepared[sql, types] = b"ctxwin%d" % len(self._prepared)
                    wire.send_prepare(name, sql.encode(), types)
                wire.send_query_prepared(name, values, formats, Format.BINARY)
            wire.pipeline_sync()
            self._unanswered += 1
            while wire.flush():
                self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE, patience)
        except psycopg.Error as error:
            raise Disconnected(str(error)) from None
        except OverflowError:
            raise Failure("cannot hold a number beyond 64 bits") from None

    def _receive(self, patience: float) -> list[list[Row]]:
        wire, found = self._wire, []
        while self._unanswered:
            while wire.is_busy():
                self._wait(selectors.EVENT_READ, patience)
            if (result := wire.get_result()) is None:
                if wire.status == psycopg.pq.ConnStatus.BAD:
                    raise Disconnected("")
            elif result.status == ExecStatus.TUPLES_OK:
                self._loader.set_pgresult(result)
                found.append(self._loader.load_rows(0, result.ntuples, tuple))
                self._loader.set_pgresult(None)
            elif result.status == ExecStatus.PIPELINE_SYNC:
                self._unanswered -= 1
            elif result.status != ExecStatus.COMMAND_OK:
                state = _field(result, DiagnosticField.SQLSTATE)
                raise refused(state, _field(result, DiagnosticField.MESSAGE_PRIMARY))
        return found

    def _wait(self, events: int, patience: float) -> None:
        with _Selector() as selector:
            selector.register(self._socket, events)
            if not selector.select(patience):
                raise Unanswered(f"did not answer in {patience:g} seconds. Check the server and the network")
        self._wire.consume_input()


def _binary(value: bytes | int | str) -> tuple[int, bytes]:
    if isinstance(value, bytes):
        return _BYTEA, value
    if isinstance(value, str):
        return _TEXT, value.encode()
    return _BIGINT, int(value).to_bytes(8, "big", signed=True)


def _field(result: PGresult, name: DiagnosticField) -> str:
    return (result.error_field(name) or b"").decode(errors="replace")
