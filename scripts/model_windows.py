"""Writes shared_core/counters/windows.json from the table in litellm's newest wheel: `make models`.

The wheel is downloaded and read, never installed. To use one that you have, give its path.
"""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

TARGET = Path(__file__).parents[1] / "shared_core" / "counters" / "windows.json"

CEILINGS = {
    # The table often gives the whole window, of which the reply's part cannot hold a prompt.
    r"gpt-5(?:[.-][123])?(?![.-]?\d\b)|gpt-5[.-]4-(?:mini|nano)": 272_000,
    r"gpt-[56]": 922_000,
    r"gpt-4o": 128_000,
    # More than this needs a beta header.
    r"claude-(?:(?:opus|sonnet)-4(?:[.-][015])?(?![.-]?\d\b)|4(?:[.-][15])?-(?:opus|sonnet))": 200_000,
}
"""Our overrides: the most that is believed of any name that holds the pattern."""

MAKERS = ("gemini", "mistral", "deepseek", "moonshot", "zai", "dashscope", "xai", "minimax")
"""Hosts of their own models, whose figures also hold for the name without the host."""

_OPEN_WEIGHTS = re.compile(r"\db\b")


def windows(table: Mapping[str, Mapping[str, Any]]) -> dict[str, int]:
    """The input limit of each chat model, by its name in lower case."""
    found = {}
    for name, facts in table.items():
        limit, name = facts.get("max_input_tokens"), name.lower()
        # A local server's window is a setting, which no table knows.
        if facts.get("mode") in ("chat", "responses") and limit and not name.startswith("ollama/"):
            found[name] = min([int(limit), *(most for p, most in CEILINGS.items() if re.search(p, name))])
    for maker in MAKERS:
        for name in [name for name in found if name.startswith(f"{maker}/")]:
            if not _OPEN_WEIGHTS.search(name):
                found.setdefault(name.removeprefix(f"{maker}/"), found[name])
    return dict(sorted(found.items()))


def write(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as files:
        table = json.loads(files.read("litellm/model_prices_and_context_window_backup.json"))
        licence = next(name for name in files.namelist() if re.search(r"dist-info/.*LICENSE$", name))
        terms = files.read(licence).decode()
    content = {
        "source": f"litellm {wheel.name.split('-')[1]}, https://github.com/BerriAI/litellm",
        "written_by": "scripts/model_windows.py",
        "licence": terms[terms.index("MIT License") :].splitlines(),
        "windows": windows(table),
    }
    TARGET.write_text(json.dumps(content, indent=0) + "\n", encoding="utf-8")
    print(f"{len(content['windows']):,} windows from {content['source']}")


def main() -> None:
    if len(sys.argv) > 1:
        write(Path(sys.argv[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, "litellm"], check=True)
        write(next(Path(folder).glob("*.whl")))


if __name__ == "__main__":
    main()
