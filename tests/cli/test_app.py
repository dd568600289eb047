import re
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "command",
    ["", "demo", "replay", "status", "compact", "notes", "notes init", "guard check", "guard reset"],
)
def test_help_has_an_example(ctxwin, command):
    result = ctxwin(*command.split(), "--help")
    assert result.code == 0
    assert re.search(rf"Example:\s+ctxwin {command}", result.out)


def test_no_command_lists_the_commands(ctxwin):
    assert re.search(r"Commands:\s+demo .*\s+replay ", ctxwin().out)


def test_version(ctxwin):
    assert re.fullmatch(r"ctxwin \d+\.\d+\.\d+\S*\n", ctxwin("--version").out)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rewind", "rewind"),
        ("guard", "Missing command"),
        ("guard check --message Hi", "--context-size"),
        ("status --policy best", "--policy must be one of"),
        ("compact --summarizer-model small", "CTXWIN_ENDPOINT"),
        ("replay chat.json", "--max-tokens"),
        ("replay chat.json --max-tokens 0", "--max-tokens"),
        ("replay chat.json --max-tokens lots", "integer"),
        ("replay chat.json --max-tokens 500 --policy best", "buffer, summary, hybrid"),
    ],
)
def test_misuse_is_one_line_and_exit_code_2(ctxwin, arguments, cause):
    result = ctxwin(*arguments.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_help_loads_no_framework_tokenizer_or_renderer():
    command = [sys.executable, "-X", "importtime", "-m", "shared_core.cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "shared_core.cli.app" in loaded
    assert not loaded & {
        "langchain_core",
        "llama_index",
        "tiktoken",
        "rich.table",
        "shared_core.analysis.replay",
    }
