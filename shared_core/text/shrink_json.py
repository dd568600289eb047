"""JSON made smaller and kept valid: keys and ids stay longest, bulk goes first."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from shared_core.text.excerpt import GAP, excerpts
from shared_core.text.fit import CHARACTERS_PER_TOKEN, Count, largest
from shared_core.text.json_text import Number, dump
from shared_core.text.values import LONGEST, kind_of

MARKER_KEY = "_cut"
_SHORT = 48
_DEEPEST = 40
_FIRST_KEYS = 24

Path = tuple[str | int, ...]


def shrink_json(data: dict[str, Any] | list[Any], tokens: int, count: Count, marker: str) -> str | None:
    """As much of `data` as fits, with `marker` as its last entry. None if the marker leaves no room."""
    leaves = [(rank, n, path, value) for n, (rank, path, value) in enumerate(_leaves(data, (), "", tokens))]
    leaves.sort(key=lambda leaf: leaf[:2])
    most = max(tokens, 0) * CHARACTERS_PER_TOKEN
    del leaves[tokens * 2 :]
    cutter: Callable[[str], Callable[[int], str]] = cache(lambda text: excerpts(text, GAP))

    def version(kept: int, width: int) -> str:
        tree: dict[Any, Any] = {}
        for rank, _, path, value in sorted(leaves[:kept], key=lambda leaf: leaf[1]):
            node = tree
            for step in path[:-1]:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            bulk = rank > 1 and type(value) is str and len(value) > width
            node[path[-1]] = cutter(value)(width) if bulk else value
        if isinstance(data, list):
            return dump([*_restored(tree), marker] if tree else [marker])
        return dump({**_restored(tree), MARKER_KEY: marker})

    whole = largest(lambda width: version(len(leaves), width), most, tokens, count, _SHORT)
    return whole or largest(lambda kept: version(kept, _SHORT), len(leaves), tokens, count)


def _leaves(data: Any, path: Path, key: str, most: int) -> Iterator[tuple[int, Path, Any]]:
    """The rank, path and value of each leaf of `data`.

    Lower ranks are kept longer: top-level keys, then ids, then other short values from the outside in, then
    long text.
    """
    if len(path) > _DEEPEST:
        yield 3, path, GAP
    elif isinstance(data, dict) and data:
        for n, (name, value) in zip(range(most), data.items(), strict=False):
            if not path and n < _FIRST_KEYS:
                short = not isinstance(value, dict | list | str) or (
                    isinstance(value, str) and len(value) < 16
                )
                yield 0, (name,), value if short else GAP
            yield from _leaves(value, (*path, name), name, most)
    elif isinstance(data, list) and data:
        for n, value in enumerate(data[:most]):
            yield from _leaves(value, (*path, n), key, most)
    elif path:
        yield _rank(data, key, len(path)), path, data


def _rank(value: Any, key: str, depth: int) -> int:
    if isinstance(value, str) and len(value) <= LONGEST and kind_of(value, key) in ("id", "place"):
        return 1
    long = isinstance(value, str) and not isinstance(value, Number) and len(value) > _SHORT
    return 2 + depth + long * _DEEPEST


def _restored(node: Any) -> Any:
    """Turn the dicts keyed by position, in which arrays were gathered, back into lists with no gaps."""
    if not isinstance(node, dict) or not node:
        return node
    if isinstance(next(iter(node)), int):
        return [_restored(value) for value in node.values()]
    return {name: _restored(value) for name, value in node.items()}
