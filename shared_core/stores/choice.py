"""Opens the store that the `store` option names."""

import os
import re

from shared_core.errors import InvalidOptionError
from shared_core.stores.base import Store
from shared_core.stores.memory import MemoryStore
from shared_core.stores.postgres.store import SCHEME, PostgresStore
from shared_core.stores.sqlite.store import SQLiteStore

# Two letters at least, because one is a Windows drive. Path() turns a URL's two slashes into one.
_URL = re.compile(r"\s*([A-Za-z][A-Za-z0-9+.-]+):/")
_SQLITE = "sqlite:///"
_CHOICES = "None, a file's path, a sqlite:/// or postgresql:// URL, or a store object"


def open_store(store: Store | str | os.PathLike[str] | None) -> Store:
    """Open the store that a path or URL names. None gives a new MemoryStore; a store is returned as is."""
    if store is None:
        return MemoryStore()
    if isinstance(store, MemoryStore | SQLiteStore | PostgresStore):
        return store
    if isinstance(store, str) and SCHEME.match(store):
        return PostgresStore(store)
    if isinstance(store, str | os.PathLike):
        return _open_path(os.fsdecode(store))
    if isinstance(store, type):
        raise InvalidOptionError(f"store must be an instance, not the class {store.__name__}. Call it.")
    if isinstance(store, Store):
        return store
    raise InvalidOptionError(f"store must be {_CHOICES}, not {type(store).__name__}.")


def _open_path(path: str) -> Store:
    # A URL may hold a password, so no error shows more of it than its scheme.
    if path.startswith(_SQLITE):
        path = path.removeprefix(_SQLITE)
        if "?" in path:
            raise InvalidOptionError("store takes no options in a sqlite:/// URL. Give them to SQLiteStore.")
    elif url := _URL.match(path):
        raise InvalidOptionError(f"store must be {_CHOICES}, not a {url[1]}:// URL.")
    return MemoryStore() if path == ":memory:" else SQLiteStore(path)
