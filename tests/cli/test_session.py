"""`notes init`, `compact` and `status`."""

import json
from pathlib import Path

import pytest

from shared_core import ContextWindow, SummaryPolicy, count_tokens
from tests.mock_openai import MockOpenAI

STORE = ("--store", "chat.db", "--model", "gpt-4o")
LATEST = Path(".ctxwin/notes/sessions/latest-summary.md")


@pytest.fixture
def stored(ctxwin, chat):
    """Puts a conversation into `chat.db`, with a checkpoint if there are options."""

    def store(**options):
        with ContextWindow(store="chat.db", model="gpt-4o", **options) as window:
            window.add({"role": "user", "content": "Deploy it. The config is in /etc/quay/cranes.toml."})
            window.add_many(chat[1:])
            if options:
                window.build()
                assert window.compactions()
            window.add_many(chat)

    return store


def disk():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def causes():
    with ContextWindow(store="chat.db") as window:
        return [event.cause for event in window.compactions()]


def test_init_creates_only_what_is_missing(ctxwin):
    assert "index/INDEX.md" in json.loads(ctxwin("notes", "init", "--json").out)["created"]
    Path(".ctxwin/notes/index/INDEX.md").write_text("Mine.")
    Path(".ctxwin/notes/ops/ops.md").unlink()
    assert json.loads(ctxwin("notes", "init", "--json").out)["created"] == ["ops/ops.md"]
    assert Path(".ctxwin/notes/index/INDEX.md").read_text() == "Mine."


def test_each_user_gets_a_folder_inside_the_one_that_is_named(ctxwin, monkeypatch, tmp_path):
    monkeypatch.setenv("CTXWIN_NOTES", "kept")
    users = ("ana", "../ben")
    folders = {Path(json.loads(ctxwin("notes", "init", "--user", u, "--json").out)["notes"]) for u in users}
    assert [folder.parent for folder in folders] == [tmp_path.resolve() / "kept" / "users"] * 2


def test_status_with_nothing_set_works_and_creates_nothing(ctxwin):
    result = ctxwin("status")
    assert (result.code, result.err, disk()) == (0, "", {})
    assert "ctxwin notes init" in result.out


@pytest.mark.parametrize("command", [["status"], ["compact", "--dry-run"]])
def test_reading_changes_no_file_and_calls_no_model(ctxwin, stored, monkeypatch, command):
    stored()
    ctxwin("notes", "init")
    before = disk()
    with MockOpenAI() as mock:
        monkeypatch.setenv("CTXWIN_ENDPOINT", mock.url)
        monkeypatch.setenv("CTXWIN_SUMMARIZER_MODEL", "gpt-4o-mini")
        assert ctxwin(*command, *STORE).code == 0
    assert (disk(), mock.requests) == (before, [])


def test_a_dry_run_foretells_the_compaction(ctxwin, stored):
    stored()
    dry, real = (json.loads(ctxwin("compact", *STORE, "--json", *flag).out) for flag in (["--dry-run"], []))
    assert {**dry, "dry_run": False} == real
    assert real["tokens_after"] < real["tokens_before"]
    assert causes() == ["manual"]


def test_compacting_writes_the_summary_that_a_new_session_loads(ctxwin, stored):
    stored()
    ctxwin("notes", "init")
    before = json.loads(ctxwin("status", *STORE, "--json").out)["new_session"]
    report = json.loads(ctxwin("compact", *STORE, "--json").out)
    after = json.loads(ctxwin("status", *STORE, "--json").out)["new_session"]
    assert (report["policy"], report["summary_file"]) == ("task", str(LATEST.resolve()))
    assert "/etc/quay/cranes.toml" in LATEST.read_text(encoding="utf-8")
    assert (before["summary"], after["summary"]) == (False, True)
    assert 0 < before["tokens"] < after["tokens"]


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid", "tiered"])
def test_a_session_keeps_its_own_policy_and_budget(ctxwin, stored, policy):
    stored(policy=policy, max_tokens=700)
    ctxwin("notes", "init")
    report = json.loads(ctxwin("compact", *STORE, "--json").out)
    assert (report["policy"], report["max_tokens"]) == (policy, 700)
    assert causes()[1:] == ["manual"]


def test_options_that_only_code_can_give_are_dropped_only_on_request(ctxwin, stored):
    stored(policy=SummaryPolicy(keep_messages=4), max_tokens=700)
    refused = ctxwin("compact", *STORE)
    assert (refused.code, len(causes())) == (1, 1)
    assert "--policy" in refused.err
    assert ctxwin("compact", *STORE, "--policy", "summary").code == 0
    assert causes()[1:] == ["options"]


def test_the_endpoints_model_writes_the_summary(ctxwin, stored):
    stored()
    with MockOpenAI("Crates left the quays.") as mock:
        result = ctxwin(
            "compact", *STORE, "--endpoint", mock.url, "--summarizer-model", "gpt-4o-mini", "--json"
        )
    assert json.loads(result.out)["summarizer"] == mock.requests[0]["model"] == "gpt-4o-mini"
    with ContextWindow(store="chat.db", model="gpt-4o") as window:
        assert "Crates left the quays." in window.build().messages[0].text


def test_a_failing_endpoint_is_reported_without_the_key(ctxwin, stored, monkeypatch):
    stored()
    monkeypatch.setenv("CTXWIN_API_KEY", "harbour-7741")
    with MockOpenAI((401, "Wrong key harbour-7741\x1b[2J")) as mock:
        result = ctxwin("compact", *STORE, "--endpoint", mock.url, "--summarizer-model", "gpt-4o-mini")
    assert (result.code, causes()) == (0, ["manual"])
    assert "built in" in result.out
    assert "401: Wrong key [key]\\x1b[2J" in result.err
    assert "harbour" not in result.out + result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compact", "has no session 'default'"),
        ("compact --store chat.db --session typo", "has no session 'typo'"),
        ("compact --store typo.db", "no store at typo.db"),
        ("status --store typo.db", "no store at typo.db"),
        ("status --store chat.json", "not a ctxwin store"),
    ],
)
def test_what_is_not_there_is_one_line_and_exit_code_1(ctxwin, stored, arguments, cause):
    stored()
    before = disk()
    result = ctxwin(*arguments.split())
    assert (result.code, result.out, result.err.count("\n"), disk()) == (1, "", 1, before)
    assert cause in result.err


def test_status_gives_token_use_and_sizes_against_limits(ctxwin, chat):
    ctxwin("notes", "init")
    Path(".ctxwin/notes/index/INDEX.md").write_text("quay " * 300)
    with ContextWindow(store=".ctxwin/chat.db", session_id="[red]\x1b[2J", model="gpt-4o") as window:
        window.add_many(chat)
    flags = ("--session", "[red]\x1b[2J", "--model", "gpt-4o")
    report = json.loads(ctxwin("status", *flags, "--json").out)
    assert report["use"]["total_messages"] == 60
    assert report["use"]["total_tokens"] == pytest.approx(count_tokens(chat, "gpt-4o"), abs=3)
    assert report["files"][0] == {"name": "index/INDEX.md", "bytes": 1500, "limit": 1023, "too_long": True}
    out = ctxwin("status", *flags).out
    assert "[red]\\x1b[2J" in out
    assert "too long" in out


@pytest.mark.parametrize(("policy", "said"), [("task", True), ("hybrid", False)])
def test_compacting_says_when_its_figures_span_all_tasks(ctxwin, stored, policy, said):
    stored()
    assert ("over all tasks" in ctxwin("compact", *STORE, "--policy", policy).out) == said
