"""The session, notes and task types that a command's settings name."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from shared_core.cli.settings import CliSettings, variable
from shared_core.errors import InvalidOptionError, StoreError
from shared_core.notes import NotesFolder
from shared_core.options.keywords import WindowOptions
from shared_core.options.settings import settings_from
from shared_core.policies import POLICIES, Policy, TaskPolicy
from shared_core.policies.tasks import TaskTypes
from shared_core.records import Checkpoint, SessionKey
from shared_core.stores import MemoryStore, open_store
from shared_core.stores.base import Store
from shared_core.stores.postgres.store import SCHEME
from shared_core.summarizers import Summarizer
from shared_core.window import ContextWindow


class OpenSession(NamedTuple):
    """An open window, with where its store is and whether the command can safely compact it."""

    window: ContextWindow
    location: str
    """The store's path or URL, with no password."""
    foreign: bool
    """Whether its checkpoint was made under options that only code can give, and no policy was named."""


@contextmanager
def opened(settings: CliSettings, summarizer: Summarizer | None = None) -> Iterator[OpenSession]:
    """Open the session that `settings` names. A missing store is not created.

    The policy and the budget default to those of the session's newest checkpoint.
    """
    name, budget = settings.choice("policy", POLICIES), settings.number("max_tokens")
    key, folder = key_of(settings), notes_of(settings)
    store, location = _store(settings)
    with closing(store):
        newest = store.checkpoint(key, store.head(key).checkpoint)
        usual = _policy_name(newest) or ("task" if folder.files() else "hybrid")
        options: WindowOptions = {
            "policy": _policy(settings, name or usual),
            "max_tokens": budget or (newest.state.get("budget") if newest else None),
            "model": settings.text("model"),
            "summarizer": summarizer,
            "notes": folder.root if folder.path.is_dir() else None,
        }
        foreign = bool(newest and not name and newest.fingerprint != settings_from(options).fingerprint)
        options.update({"store": store, "session_id": key.session_id, "user_id": key.user_id})
        with ContextWindow(**options) as window:
            yield OpenSession(window, location, foreign)


def key_of(settings: CliSettings) -> SessionKey:
    """The key of the user and session that `settings` names."""
    return SessionKey(settings.user, settings.session)


def notes_of(settings: CliSettings) -> NotesFolder:
    """The notes folder that `settings` names, for its user."""
    path, user = settings.notes, settings.user
    with _blamed(settings.origin("notes")):
        return NotesFolder(path, user)


def _policy(settings: CliSettings, name: str) -> Policy:
    return task_policy(settings) if name == TaskPolicy.name else POLICIES[name]()


def task_policy(settings: CliSettings) -> TaskPolicy:
    """A `TaskPolicy` with the task types and threshold in `settings`."""
    return TaskPolicy(
        types=_keywords(settings), threshold=settings.share("threshold") or TaskPolicy.threshold
    )


def _keywords(settings: CliSettings) -> Mapping[str, Any] | None:
    """The task types that the environment gives in place of the folder's, checked."""
    if (text := settings.text("task_keywords")) is None:
        return None
    with _blamed(variable("task_keywords")):
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict):
            raise InvalidOptionError('give a JSON object, such as {"DEPLOY": ["ship", "rollout"]}.')
        TaskTypes(data)
    return data


def _policy_name(checkpoint: Checkpoint | None) -> str | None:
    name = checkpoint and checkpoint.fingerprint.partition(":")[0]
    return name if name in POLICIES else None


def _store(settings: CliSettings) -> tuple[Store, str]:
    address = settings.store
    path = os.path.expanduser(address.removeprefix("sqlite:///"))
    blank = not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path))
    if blank and not SCHEME.match(address) and "://" not in path:
        if settings.text("store"):
            raise StoreError(f"There is no store at {path}. Check {settings.origin('store')}.")
        return MemoryStore(), path
    try:
        with _blamed(settings.origin("store")):
            store = open_store(address)
    except ImportError as error:
        raise StoreError(str(error)) from error
    return store, path if not blank else getattr(store, "location", "")


@contextmanager
def _blamed(origin: str) -> Iterator[None]:
    try:
        yield
    except InvalidOptionError as error:
        raise InvalidOptionError(f"{origin}: {error}") from error
