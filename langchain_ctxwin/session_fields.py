"""The fields of a call's config that name its conversation."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import UUID

from langchain_core.runnables import ConfigurableFieldSpec

from shared_core.errors import InvalidOptionError
from shared_core.records import SessionKey

SESSION = ConfigurableFieldSpec("session_id", str, "Session ID", "The conversation to continue.", "", True)
USER = ConfigurableFieldSpec("user_id", str | None, "User ID", "Whose conversation it is.", None, True)


class SessionFields:
    """Turns the fields' values into a session's key, and a key back into the values.

    `user_id` is the user. The other fields make the session id: one is the id, and several are joined as a
    JSON object. With none, each user has one session.
    """

    def __init__(
        self, specs: Sequence[ConfigurableFieldSpec] = (SESSION,), *, keep_types: bool = False
    ) -> None:
        self.ids = [spec.id for spec in specs]
        self.specs = list(specs) if USER.id in self.ids else [*specs, USER]
        self._naming = sorted(set(self.ids) - {USER.id})
        self.defaults: Mapping[str, Any] = {}
        self._keep_types = keep_types
        self._typed: dict[SessionKey, dict[str, Any]] = {}
        """The values of each session whose ids were not all given as text."""

    def key(self, config: Mapping[str, Any]) -> SessionKey:
        given = {
            **config,
            **{name: value for name, value in self.defaults.items() if config.get(name) is None},
        }
        texts = {spec.id: _identifier(spec.id, given.get(spec.id)) for spec in self.specs}
        named = {name: texts[name] for name in self._naming}
        missing = [name for name in self.ids if name not in given]
        if missing := missing or ([] if any(named.values()) else self._naming):
            example = ", ".join(f'"{name}": ...' for name in self.ids)
            raise InvalidOptionError(
                f'{missing[0]} is missing. Pass config={{"configurable": {{{example}}}}} with each call.'
            )
        if len(named) > 1:
            session = json.dumps(named, ensure_ascii=False)
        else:
            session = next(iter(named.values()), None) or str(self.defaults.get(SESSION.id, "default"))
        key = SessionKey(texts[USER.id], session)
        if self._keep_types and (values := {name: given.get(name) for name in texts}) != texts:
            self._typed[key] = values
        else:
            self._typed.pop(key, None)
        return key

    def values(self, key: SessionKey) -> dict[str, Any]:
        """The fields, and `user_id` even if it is not one of them."""
        several = len(self._naming) > 1
        named = json.loads(key.session_id) if several else dict.fromkeys(self._naming, key.session_id)
        return self._typed.get(key) or {**named, USER.id: key.user_id}


def specs_for(declared: object, store: object) -> list[ConfigurableFieldSpec]:
    """The fields of `history_factory_config`, or else those that a function as `store` asks for."""
    if declared:
        if not isinstance(declared, Sequence) or not all(
            isinstance(s, ConfigurableFieldSpec) for s in declared
        ):
            raise InvalidOptionError(
                f"history_factory_config must be a list of ConfigurableFieldSpec, not {declared!r:.60}."
            )
        return list({spec.id: spec for spec in declared}.values())
    parameters = _parameters(store) if callable(store) and not isinstance(store, type) else None
    if parameters is None:
        return [SESSION]
    needed = [
        p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    # A first parameter is the session id whatever it is called, if at most the user follows it.
    if parameters and (needed[1:] in ([], [USER.id]) or needed == [USER.id, SESSION.id]):
        return [SESSION]
    return [ConfigurableFieldSpec(name, str, is_shared=True) for name in needed]


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter] | None:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # A built-in, such as a dict's __getitem__.
        return None


def _identifier(name: str, value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise InvalidOptionError(
            f"{name} must be a string, an integer or a UUID, not {type(value).__name__}."
        )
    return str(value)
