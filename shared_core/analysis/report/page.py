"""Puts the figures, the scripts and the styles into one file."""

import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any

from shared_core.errors import CtxwinError
from shared_core.prompt.rows import legible
from shared_core.sessions.files import writer

_SCRIPTS = (
    "data.js",
    "address.js",
    "overview.js",
    "charts.js",
    "search.js",
    "prompt.js",
    "jumps.js",
    "main.js",
)


def chart_library() -> str:
    """The text of plotly.min.js, from the installed plotly package, which is never imported."""
    spec = find_spec("plotly")
    script = Path(spec.origin).parent / "package_data" / "plotly.min.js" if spec and spec.origin else None
    if script is None or not script.is_file():
        raise CtxwinError(
            "The HTML report needs plotly, of the extra ctxwin[report]. Run: pip install plotly"
        )
    return script.read_text("utf-8")


def write_page(path: str, figures: Mapping[str, Any], library: str, *, title: str, notes: str) -> None:
    """Write the page, or on failure leave `path` as it was. `notes` is printed under the headline."""
    scripts = [_inlined(library), _inlined("\n".join(map(_asset, _SCRIPTS)))]
    page = Template(_asset("page.html")).substitute(
        title=escape(legible(title)),
        notes=escape(legible(notes)),
        hashes=" ".join(map(_hash, scripts)),
        style=_asset("page.css"),
        figures=_inert(figures),
        library=scripts[0],
        script=scripts[1],
    )
    with writer(path) as write:
        write(page.encode())


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets").joinpath(name).read_text("utf-8")


def _inert(figures: Mapping[str, Any]) -> str:
    """JSON with no `<`, so that nothing in it can end its element."""
    return json.dumps(figures, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _inlined(script: str) -> str:
    return re.sub(r"<(?=/script|!--)", r"\\x3c", script, flags=re.IGNORECASE)


def _hash(script: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
