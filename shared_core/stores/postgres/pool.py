"""The connections that a process holds to a database.

psycopg's own pool connects in background threads, which do not survive a fork, and reports a wrong password
as a time-out. This one has no thread: the caller who needs a connection opens it, and sees why that failed.
"""

import atexit
import os
import threading
from collections import deque

from shared_core.stores.postgres.address import Address
from shared_core.stores.postgres.connection import Connection
from shared_core.stores.postgres.failures import Failure


class Pool:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.ready: set[str] = set()
        """The schemas that are known to be in the current format."""
        self._empty()

    def _empty(self) -> None:
        self._changed = threading.Condition()
        self._line: deque[object] = deque()
        self._idle: list[Connection] = []
        self._open: set[Connection] = set()
        self._lent = 0

    def take(self, size: int, timeout: float) -> Connection:
        """Lend a connection once fewer than `size` are lent. Callers are served in order."""
        with self._changed:
            self._line.append(ticket := object())
            try:
                if not self._changed.wait_for(lambda: self._line[0] is ticket and self._lent < size, timeout):
                    raise Failure(
                        f"had all {size} connections busy for {timeout:g} seconds. Raise pool_size or timeout"
                    )
            finally:
                self._line.remove(ticket)
                self._changed.notify_all()
            self._lent += 1
            if self._idle:
                return self._idle.pop()
        try:
            connection = Connection(self.address)
        except BaseException:
            self._release()
            raise
        self._open.add(connection)
        return connection

    def give(self, connection: Connection) -> None:
        with self._changed:
            if connection.worn:
                self._close(connection)
            else:
                self._idle.append(connection)
            self._release()

    def discard(self, connection: Connection) -> None:
        self._close(connection)
        self._release()

    def close_idle(self) -> None:
        with self._changed:
            while self._idle:
                self._close(self._idle.pop())

    def leave_to_parent(self) -> None:
        for connection in self._open:
            connection.disown()
        for connection in self._idle:
            self._close(connection)
        _abandoned.extend(self._open)
        self._empty()

    def _close(self, connection: Connection) -> None:
        self._open.discard(connection)
        connection.close()

    def _release(self) -> None:
        with self._changed:
            self._lent -= 1
            self._changed.notify_all()


_pools: dict[Address, Pool] = {}
"""Pools outlive their stores, so that a window made for each request finds its connection open."""
_abandoned: list[Connection] = []
"""Those that other threads were using at a fork. libpq may have been halfway through changing them."""


def pool_at(address: Address) -> Pool:
    return _pools.get(address) or _pools.setdefault(address, Pool(address))


@atexit.register
def _at_exit() -> None:
    for pool in list(_pools.values()):
        pool.close_idle()


def _in_child() -> None:
    for pool in _pools.values():
        pool.leave_to_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
