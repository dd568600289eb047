"""How full this machine's memory is, or its container's."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_CGROUP_FILES = {
    "": ("memory.current", "memory.max", "inactive_file"),
    "memory": ("memory.usage_in_bytes", "memory.limit_in_bytes", "total_inactive_file"),
}


def memory_use(root: Path = Path("/")) -> float | None:
    """The share of memory in use, under the tightest limit on this process. None except on Linux."""
    shares = list(_cgroup_shares(root))
    machine = _figures(root / "proc/meminfo")
    if machine.get("MemTotal") and "MemAvailable" in machine:
        shares.append(1 - machine["MemAvailable"] / machine["MemTotal"])
    return max(shares, default=None)


def _cgroup_shares(root: Path) -> Iterator[float]:
    for line in _text(root / "proc/self/cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        for kind in _CGROUP_FILES.keys() & controllers.split(","):
            usage, most, cache = _CGROUP_FILES[kind]
            group = PurePosixPath(path.lstrip("/"))
            # A parent's limit binds too, and a container sees its own group at the top.
            for level in (group, *group.parents):
                folder = root / "sys/fs/cgroup" / kind / level
                used, limit = _text(folder / usage), _text(folder / most)
                if used.isdecimal() and limit.isdecimal() and int(limit):
                    # The kernel gives up idle file cache before it runs short.
                    yield max(0, int(used) - _figures(folder / "memory.stat").get(cache, 0)) / int(limit)


def _figures(path: Path) -> dict[str, int]:
    rows = (line.split() for line in _text(path).splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows if len(row) > 1 and row[1].isdecimal()}


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="ascii", errors="replace").strip()
    except OSError:
        return ""
