"""Where sessions are kept."""

from shared_core.stores.base import Store
from shared_core.stores.choice import open_store
from shared_core.stores.memory import MemoryStore
from shared_core.stores.postgres.store import PostgresStore
from shared_core.stores.sqlite.store import SQLiteStore

__all__ = ["MemoryStore", "PostgresStore", "SQLiteStore", "Store", "open_store"]
