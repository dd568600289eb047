"""The store that a command's settings name, and the sessions in it that they select."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from shared_core.cli.session import key_of, opened
from shared_core.cli.settings import CliSettings
from shared_core.errors import CtxwinError, InvalidOptionError, StoreError
from shared_core.stores import MemoryStore, open_store
from shared_core.stores.base import SessionInfo, Store


@contextmanager
def existing_store(settings: CliSettings) -> Iterator[tuple[Store, str]]:
    """The store, and its address with no password. Nothing is created."""
    with opened(settings) as session:
        yield session.window.store, session.location


def lasting_store(settings: CliSettings) -> Store:
    """Open a persistent store for writing, and create the default folder if it is needed."""
    try:
        if not settings.text("store"):
            settings.home.mkdir(parents=True, exist_ok=True)
        store = open_store(settings.store)
    except InvalidOptionError as error:
        raise InvalidOptionError(f"{settings.origin('store')}: {error}") from error
    except (ImportError, OSError) as error:
        raise StoreError(str(error)) from error
    if isinstance(store, MemoryStore):
        raise InvalidOptionError(f"{settings.origin('store')} must be a file or a server, which last.")
    return store


def create_store(settings: CliSettings) -> None:
    """Create the store that `settings` names, if it does not exist."""
    with closing(lasting_store(settings)) as store:
        store.head(key_of(settings))


def selected(store: Store, location: str, settings: CliSettings) -> list[SessionInfo]:
    """The sessions that match the user and session id, where given. It is an error if none does."""
    session_id = settings.text("session")
    found = [info for info in store.sessions(settings.user or ...) if session_id in (None, info.session_id)]
    if not found:
        raise _missing(location, session_id, settings.user)
    return found


def one(store: Store, location: str, settings: CliSettings) -> SessionInfo:
    """The one session that `settings` names. With no user given, it must be a session that has no user."""
    namesakes = [info for info in store.sessions(...) if info.session_id == settings.session]
    for info in namesakes:
        if info.user_id == settings.user:
            return info
    if namesakes and settings.user is None:
        raise CtxwinError(f"The session {settings.session!r:.60} belongs to a user. Give --user.")
    raise _missing(location, settings.session, settings.user)


def name_of(session_id: str, user_id: str | None) -> str:
    """Describe a session for output, as in `session 'monday' of user 'ada'`."""
    return f"session {session_id!r}" + (f" of user {user_id!r}" if user_id else "")


def _missing(location: str, session_id: str | None, user_id: str | None) -> CtxwinError:
    what = "sessions" + (f" of user {user_id!r}" if user_id else "")
    what = name_of(session_id, user_id) if session_id else what
    return CtxwinError(f"{location} has no {what:.160}. See `ctxwin sessions list`.")
