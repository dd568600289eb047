import io
import json
import re
import sys
from pathlib import Path

import pytest

from shared_core import count_tokens

OPTIONS = ("--max-tokens", 400, "--model", "gpt-4o")


def test_json_compares_each_policy_with_sending_everything(ctxwin, chat):
    result = ctxwin("replay", "chat.json", *OPTIONS, "--json")
    assert (result.code, result.err) == (0, "")
    report = json.loads(result.out)
    assert (report["conversations"], report["messages"], report["prompts"]) == (1, 60, 30)
    sizes = [count_tokens(chat[:end], "gpt-4o") for end in range(1, 60, 2)]
    everything = report["policies"].pop("keep-all")
    assert (everything["last_tokens"], everything["total_tokens"]) == (sizes[-1], sum(sizes))
    assert everything["over_budget"] == sum(size > 400 for size in sizes) > 0
    assert list(report["policies"]) == ["buffer", "summary", "hybrid"]
    for figures in report["policies"].values():
        assert figures["max_tokens"] <= 400
        assert figures["over_budget"] == 0 < figures["compactions"]


def test_the_table_shows_the_chosen_policies(ctxwin, chat):
    out = ctxwin("replay", "chat.json", *OPTIONS, "--policy", "buffer").out
    assert re.search(r"keep-all +buffer\n", out)
    assert re.search(rf"Tokens in the last prompt +{count_tokens(chat[:-1], 'gpt-4o'):,} ", out)
    assert re.search(r"First message in last prompt +yes +no\n", out)


@pytest.mark.parametrize("policy", ["task", "tiered"])
def test_any_policy_and_the_budget_can_come_from_variables(ctxwin, chat, monkeypatch, policy):
    monkeypatch.setenv("CTXWIN_POLICY", policy)
    monkeypatch.setenv("CTXWIN_MAX_TOKENS", "400")
    policies = json.loads(ctxwin("replay", "chat.json", "--json").out)["policies"]
    assert list(policies) == ["keep-all", policy]
    assert policies[policy]["max_tokens"] <= 400 < policies["keep-all"]["max_tokens"]
    assert policy not in ctxwin("replay", "chat.json", "--policy", "buffer").out


def test_several_conversations_come_from_standard_input(ctxwin, chat, monkeypatch):
    text = "\r\n".join(json.dumps({"messages": m}) for m in (chat, chat[:2], chat[1:2]))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-16"))))
    result = ctxwin("replay", "-", *OPTIONS, "--policy", "buffer")
    assert "2 conversations, 62 messages, 31 prompts" in result.out
    assert re.search(r"First message in last prompt +2 of 2 +1 of 2\n", result.out)
    assert result.err == "ctxwin: warning: Left out 1 conversation with no user message.\n"


def test_an_unknown_model_is_estimated_with_one_warning(ctxwin, chat):
    result = ctxwin("replay", "chat.json", "--max-tokens", 400, "--model", "abacus-cli", "--json")
    assert json.loads(result.out)["estimated"] is True
    assert re.fullmatch(r"ctxwin: warning: .*abacus-cli.*\n", result.err)


def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_json(ctxwin, chat, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    result = ctxwin("replay", "chat.json", *OPTIONS, "--json")
    assert "100%" in result.err
    assert json.loads(result.out)["prompts"] == 30


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (None, "bad.json: No such file"),
        ("[{]", "bad.json: line 1, column 3: not JSON"),
        ('[{"role": "system", "content": "x"}]', "bad.json: there is no user message"),
    ],
)
def test_an_unusable_file_is_one_line_and_exit_code_1(ctxwin, content, error):
    if content:
        Path("bad.json").write_text(content)
    result = ctxwin("replay", "bad.json", *OPTIONS)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert result.err.startswith(f"ctxwin: error: {error}")


def test_a_system_prompt_over_the_budget_names_its_conversation(ctxwin, chat):
    Path("two.json").write_text(json.dumps([chat[:2], [{"role": "system", "content": "rule " * 900}, *chat]]))
    result = ctxwin("replay", "two.json", *OPTIONS)
    assert result.code == 1
    assert re.fullmatch(r"ctxwin: error: two\.json: \[1\]: .*system prompt.*\n", result.err)


def test_names_and_keys_are_never_read_as_markup_or_escapes(ctxwin, chat):
    name = "[bold]:smile:\x1b[2J.json"
    Path("chat.json").rename(name)
    assert ctxwin("replay", name, *OPTIONS).out.startswith("[bold]:smile:\\x1b[2J.json (OpenAI")
    Path("keys.json").write_text(json.dumps({"[/red]\x1b[2J": 1}))
    assert ctxwin("replay", "keys.json", *OPTIONS).err.endswith("[/red]\\x1b[2J.\n")
