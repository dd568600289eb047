"""Looks up a model's input limit, at its host, in the table that `make models` generates."""

import json
import re
from functools import cache
from pathlib import Path

_HOST = re.compile(r"^([a-z_]+):(?=[a-z])")
_LANGCHAIN_HOSTS = {
    "azure_openai": "azure",
    "bedrock_converse": "bedrock",
    "fireworks": "fireworks_ai",
    "google_genai": "gemini",
    "google_vertexai": "vertex_ai",
    "mistralai": "mistral",
    "together": "together_ai",
}
_REGION = re.compile(r"^(?:us|us-gov|eu|apac|au|jp|global)\.")
_DATE = re.compile(r"[-@](?:\d{8}|\d{4}-\d\d-\d\d)$")


def listed_window(name: str) -> int | None:
    """The input limit listed for `name`, or None. It is also tried without its date, region and prefixes."""
    name = name.strip().lower().replace("responses/", "")
    name = _HOST.sub(lambda host: _LANGCHAIN_HOSTS.get(host[1], host[1]) + "/", name)
    while name:
        for form in (name, _DATE.sub("", name), _REGION.sub("", name)):
            if window := _table().get(form):
                return window
        name = name.partition("/")[2]
    return None


@cache
def _table() -> dict[str, int]:
    table: dict[str, int] = json.loads(Path(__file__).with_name("windows.json").read_bytes())["windows"]
    return table
