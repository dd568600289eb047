"""Lists what ctxwin promises, one line an item. `python -m tests.public_api` writes the snapshot."""

import ast
import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import typer.main

from shared_core.cli.app import app
from shared_core.engine.queries import TurnFilters
from shared_core.options.keywords import WindowOptions
from shared_core.stores import Store

SNAPSHOT = Path(__file__).with_name("public_api.txt")
CORE, ADAPTERS = "shared_core", ("langchain_ctxwin", "llamaindex_ctxwin")
OPTIONAL = ("ContextWindowChainMemory", "ContextWindowMiddleware")
"""They need a package that the oldest supported LangChain lacks, so `__all__` leaves them out."""

PROTOCOLS = {"counters": "TokenCounter", "strategies": "Strategy", "summarizers": "Summarizer"}
UNEXPORTED = {
    "Breakdown": "counters.breakdown",
    "Line": "prompt",
    "Model": "counters.catalog",
    "NoteFile": "notes.folder",
    "Score": "strategies.priority",
    "Source": "records",
    "Topic": "engine.queries",
    "Turn": "engine.queries",
}
"""Types that users receive. Their attributes are promised, and their modules are not."""
RECEIVED = {"Compaction", "Decision", "Event", "Hit", "Prompt", "SessionInfo", "Stats", "Step"}
RECEIVED |= {"ContextWindowEvent", "MemoryRunnable", "SummaryRequest"}
"""Exported for annotations. Only ctxwin makes them, so their constructors are no promise."""

_STORE = " ".join(name for name in dir(Store) if name[0] != "_" and name != "close")
INTERNAL = {
    "Policy": "adapted collapses counts default_long_term default_tokens recall_cap recall_room recalls "
    "summarizes summary_room summary_share",
    "ContextWindow": "cache_breakpoints head long_term",
    "ContextWindowMiddleware": "state_schema",
    "Model": "counter family host_may_alternate images reply_apart",
    "RecallBlock": "archive",
    "SessionFileError": "at",
    "Step": "entries expires sent shown",
    "WeightedVote": "target",
    "MemoryStore": _STORE,
    "SQLStore": _STORE,
}
"""By class, what has no underscore only because other parts of ctxwin use it."""


def surface():
    """Every line of the promise, but for those of an optional class that cannot be imported here."""
    for package in (CORE, *ADAPTERS):
        module = import_module(package)
        for name in sorted([*module.__all__, *(OPTIONAL if package == "langchain_ctxwin" else ())]):
            try:
                value = getattr(module, name)
            except ImportError:
                if name not in OPTIONAL:
                    raise
                continue
            if value.__module__.startswith(package):
                yield from described(f"{package}.{name}", value, made=name not in RECEIVED)
            else:
                yield f"{package}.{name} = {CORE}.{value.__name__}"
    for module, name in PROTOCOLS.items():
        yield from described(f"{CORE}.{module}.{name}", _found(module, name), made=False)
    for name, module in UNEXPORTED.items():
        yield from described(f"received.{name}", _found(module, name), made=False)
    for keys in (WindowOptions, TurnFilters):
        yield from (f"keyword.{keys.__name__}.{key}" for key in sorted(keys.__annotations__))
    yield from commands("ctxwin", typer.main.get_command(app))


def described(path, value, *, made=True):
    if not inspect.isclass(value):
        yield path + signature(value)
        return
    ours = [kind for kind in value.__mro__ if kind.__module__.startswith((CORE, *ADAPTERS))]
    if issubclass(value, Exception):
        yield f"{path} < {', '.join(base.__name__ for base in value.__bases__)}"
    else:
        yield path + (signature(value.__init__) if made else "")
    hidden = {name for kind in ours for name in INTERNAL.get(kind.__name__, "").split()}
    if made and dataclasses.is_dataclass(value):
        hidden |= {field.name for field in dataclasses.fields(value)}
    members = {}
    for kind in reversed(ours):
        members |= dict.fromkeys(inspect.get_annotations(kind)) | dict(vars(kind))
    for name in sorted(members.keys() - hidden):
        if not name.startswith(("_", "model_")):  # The latter are pydantic's, and vary with its version.
            member = getattr(members[name], "__func__", members[name])
            yield f"{path}.{name}{signature(member) if inspect.isfunction(member) else ''}"


def signature(function):
    """Parameters, their kinds and their defaults, with no annotations."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_default(parameter))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    waits = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    return f"{inspect.Signature(parameters)}{' async' * waits}"


def commands(path, command):
    yield f"{path}:"
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for place, argument in enumerate(arguments, 1):
        yield f"{path}: argument {place}{' required' * argument.required}"
    for option in command.params:
        if option.param_type_name == "option":
            for flag in (*option.opts, *option.secondary_opts):
                yield f"{path}: {flag}{' VALUE' * (not option.is_flag)}{' required' * option.required}"
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from commands(f"{path} {name}", inner)


def broken(promised, present):
    """The `promised` lines that the `present` ones do not keep, so that a user's code could fail."""
    calls = {line.partition("(")[0]: line for line in present if "(" in line}
    return [
        line
        for line in promised
        if line not in present
        and line.removesuffix(" required") not in present
        and not ("(" in line and _accepts(calls.get(line.partition("(")[0]), line))
    ]


def _accepts(new, old):
    """Whether every call that suits the signature `old` means the same under `new`."""
    if new is None or new.endswith(" async") != old.endswith(" async"):
        return False
    before, after = _parameters(old), _parameters(new)
    for name, (place, default) in before.items():
        if name not in after or place not in (None, after[name][0]) or default not in (None, after[name][1]):
            return False
    return all(default is not None for name, (_, default) in after.items() if name not in before)


def _parameters(line):
    """By name, each parameter's position and the text of its default. Either may be None."""
    given = ast.parse(f"def f{line[line.index('(') :].removesuffix(' async')}: pass").body[0].args
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults + given.kw_defaults
    found = {
        parameter.arg: (place if place < len(positional) else None, default and ast.unparse(default))
        for place, (parameter, default) in enumerate(
            zip(positional + given.kwonlyargs, defaults, strict=True)
        )
    }
    return found | {stars: (None, "") for stars, rest in (("*", given.vararg), ("**", given.kwarg)) if rest}


class _Elided:
    def __repr__(self):
        return "..."


def _default(parameter):
    value = parameter.default
    plain = value is parameter.empty or value in (None, ()) or isinstance(value, bool | int | float | str)
    return value if plain else _Elided()


def _found(module, name):
    return getattr(import_module(f"{CORE}.{module}"), name)


if __name__ == "__main__":
    lines = list(surface())
    if absent := [name for name in OPTIONAL if not any(f".{name}(" in line for line in lines)]:
        raise SystemExit(f"{' and '.join(absent)} cannot be imported. Install the dev extra first.")
    SNAPSHOT.write_text("\n".join(lines) + "\n", encoding="utf-8")
