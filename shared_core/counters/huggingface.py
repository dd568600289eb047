"""Loads a Hugging Face tokenizer and its chat template."""

import json
import os
import re
from collections.abc import Callable
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from shared_core.errors import InvalidOptionError

_CONFIG, _TEMPLATE, _TOKENIZER = "tokenizer_config.json", "chat_template.jinja", "tokenizer.json"
# This tag only marks the assistant's words for training.
_GENERATION = re.compile(r"(\{%-?\s*)(end)?generation(\s*-?%\})")


class ChatTokenizer(NamedTuple):
    """A model's tokenizer and chat template, as plain functions."""

    count: Callable[[str], int]
    render: Callable[[list[dict[str, Any]], list[Any] | None, bool], str]
    """Renders a prompt, given messages, tools, and whether to add the generation prompt."""
    template: str


def load(source: Any, template: str | None) -> ChatTokenizer:
    """Load a tokenizer from a hub name, a folder, or a tokenizer of the transformers library."""
    if hasattr(source, "apply_chat_template") and hasattr(source, "encode"):
        return ChatTokenizer(
            lambda text: len(source.encode(_encodable(text), add_special_tokens=False)),
            lambda messages, tools, reply: source.apply_chat_template(
                messages, tools=tools, add_generation_prompt=reply, tokenize=False, chat_template=template
            ),
            str(template or source.chat_template),
        )
    if not isinstance(source, str | os.PathLike) or not source:
        raise InvalidOptionError(
            f"TemplateCounter takes a hub name, a folder or a transformers tokenizer, not {source!r:.60}."
        )
    _require("tokenizers", "jinja2")
    folder = _folder(source)
    try:
        return _read(folder, template)
    except InvalidOptionError:
        raise
    except Exception as error:  # The tokenizers library raises plain `Exception`.
        raise InvalidOptionError(f"The tokenizer in {folder} could not be loaded: {error}") from error


def _require(*packages: str) -> None:
    if missing := [package for package in packages if find_spec(package) is None]:
        raise ImportError(f"TemplateCounter needs {', '.join(missing)}. Run: pip install {' '.join(missing)}")


def _folder(source: str | os.PathLike[str]) -> Path:
    given = os.fspath(source)
    folder = Path(given).expanduser()
    if folder.is_dir():
        return folder
    if given is not source or folder.is_absolute() or given[0] == "." or given.count("/") > 1:
        raise InvalidOptionError(f"{given!r} is not a folder. Give a model's folder, or its hub name.")
    _require("huggingface_hub")
    try:
        return _downloaded(given)
    except Exception as error:
        raise InvalidOptionError(
            f"The {_TOKENIZER} of {given!r} could not be downloaded ({type(error).__name__}). Check the "
            "name, your access to the model and the network, or give a folder."
        ) from error


def _downloaded(name: str) -> Path:
    """The folder of a hub model. A cached copy that has its template is used without asking the network."""
    hub = import_module("huggingface_hub")
    cached = hub.try_to_load_from_cache(name, _TOKENIZER)
    if isinstance(cached, str) and _templates(Path(cached).parent):
        return Path(cached).parent
    for file in {_CONFIG, _TEMPLATE}.intersection(hub.list_repo_files(name)):
        hub.hf_hub_download(name, file)
    return Path(hub.hf_hub_download(name, _TOKENIZER)).parent


def _read(folder: Path, template: str | None) -> ChatTokenizer:
    if not (folder / _TOKENIZER).is_file():
        raise InvalidOptionError(f"{folder} must hold {_TOKENIZER}.")
    sources = {"default": template} if template else _templates(folder)
    if "default" not in sources:
        raise InvalidOptionError(f"{folder} has no chat template. Choose a chat model, or pass template=.")
    compiled = {name: _compiled(source) for name, source in sources.items()}
    specials = {
        key: value.get("content") if isinstance(value, dict) else value
        for key, value in _config(folder).items()
        if key.endswith("_token") and isinstance(value, str | dict)
    }

    def render(messages: list[dict[str, Any]], tools: list[Any] | None, reply: bool) -> str:
        chosen = compiled["tool_use" if tools and "tool_use" in compiled else "default"]
        return str(chosen.render(messages=messages, tools=tools, add_generation_prompt=reply, **specials))

    # The file's format is the one way to set these that tokenizers 0.x and 1.x share. The template writes
    # the special tokens that a post-processor would add.
    spec = json.loads((folder / _TOKENIZER).read_bytes())
    spec.update(padding=None, truncation=None, post_processor=None)
    tokenizer = import_module("tokenizers").Tokenizer.from_str(json.dumps(spec))
    encode = (tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer).encode
    return ChatTokenizer(lambda text: len(encode(_encodable(text)).ids), render, json.dumps(sources))


def _config(folder: Path) -> dict[str, Any]:
    path = folder / _CONFIG
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _templates(folder: Path) -> dict[str, str]:
    if (folder / _TEMPLATE).is_file():
        return {"default": (folder / _TEMPLATE).read_text(encoding="utf-8")}
    found = _config(folder).get("chat_template") or []
    return {"default": found} if isinstance(found, str) else {one["name"]: one["template"] for one in found}


def _compiled(source: str) -> Any:
    # A template is a program from a stranger. The settings are those that template authors write for.
    environment = import_module("jinja2.sandbox").ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = _to_json
    environment.globals.update(
        raise_exception=_refuse, strftime_now=lambda form: datetime.now().strftime(form)
    )
    return environment.from_string(
        _GENERATION.sub(lambda tag: tag[1] + ("endif" if tag[2] else "if true") + tag[3], source)
    )


def _to_json(value: Any, ensure_ascii: bool = False, **layout: Any) -> str:
    """The `tojson` filter for templates. Jinja's own escapes HTML, which changes the count."""
    allowed = {key: layout[key] for key in ("indent", "separators", "sort_keys") if key in layout}
    return json.dumps(value, ensure_ascii=ensure_ascii, **allowed)


def _refuse(reason: str) -> NoReturn:
    raise ValueError(reason)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
