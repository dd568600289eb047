"""One schema of one database, and transactions on it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from shared_core.stores.postgres import schema
from shared_core.stores.postgres.address import Address
from shared_core.stores.postgres.failures import Failure
from shared_core.stores.postgres.pool import pool_at
from shared_core.stores.postgres.transaction import Pipeline, Settings


@dataclass(frozen=True)
class Database:
    address: Address
    settings: Settings

    @property
    def location(self) -> str:
        return f"{self.address}#{self.settings.schema}"

    def prepare(self, *, write: bool = False) -> None:
        """Create the tables, or for a `write` migrate them, unless this process has seen them current."""
        name, ready = self.settings.schema, pool_at(self.address).ready
        if name in ready:
            return
        with self._pipeline() as db:
            version = schema.format_of(db, name)
        if version < len(schema.MIGRATIONS):
            if version and not write:
                return
            with self._pipeline("format") as db:
                schema.migrate(db, name)
        ready.add(name)

    @contextmanager
    def transaction(self, *locks: str) -> Iterator[Pipeline]:
        """A transaction that writes under the named `locks`, or with no locks a read-only one."""
        self.prepare(write=bool(locks))
        with self._pipeline(*locks) as db:
            schema.require_known(db, write=bool(locks))
            yield db

    def disconnect(self) -> None:
        pool = pool_at(self.address)
        pool.ready.clear()
        pool.close_idle()

    @contextmanager
    def _pipeline(self, *locks: str) -> Iterator[Pipeline]:
        pool, name = pool_at(self.address), self.settings.schema
        db = Pipeline(pool, self.settings, [_number(f"{name} {lock}") for lock in locks])
        try:
            yield db
            db.commit()
        except Failure as failure:
            pool.ready.discard(name)
            raise failure.at(self.location) from None
        finally:
            db.abandon()


def _number(name: str) -> int:
    digest = hashlib.blake2b(name.encode("utf-8", "surrogatepass"), digest_size=8, person=b"ctxwin").digest()
    return int.from_bytes(digest, "big", signed=True)
