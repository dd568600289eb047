"""Lets a pickle load although the module of its class has moved."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "shared_core.guard": "shared_core.sessions.guard",
    "shared_core.monitoring": "shared_core.runtime.monitor",
    "shared_core.notes.reading": "shared_core.notes.reader",
    "shared_core.stats": "shared_core.prompt.stats",
    "shared_core.steps": "shared_core.strategies.steps",
    "shared_core.turns": "shared_core.engine.queries",
    "shared_core.turns.record": "shared_core.engine.queries.turn_record",
    "shared_core.turns.topics": "shared_core.engine.queries.topics",
}


class _Finder:
    """Answers the import of an old name with a module that has the new one's attributes."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        moved = vars(import_module(_MOVED[module.__name__]))
        vars(module).update({name: value for name, value in moved.items() if not name.startswith("__")})


def install() -> None:
    sys.meta_path.append(_Finder())
