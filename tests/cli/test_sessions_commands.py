import io
import json
import re
import subprocess
import sys
from datetime import datetime

import pytest
from typer.main import get_command

from shared_core import ContextWindow, NotesFolder, Sessions
from shared_core.cli.app import app

ALL = {(None, "default"): 2, ("ada", "oslo"): 2, ("ada", "rome"): 2, ("bob", "oslo"): 2}


@pytest.fixture
def sessions(ctxwin, monkeypatch):
    for user, session in ALL:
        with ContextWindow(store="chat.db", user_id=user, session_id=session) as window:
            text = f"The booking of {user} for {session} is [b]QX7731[/b].\x1b[2J"
            window.add({"role": "user", "content": text, "created_at": "2025-03-01T10:00:00+01:00"})
            window.add({"role": "assistant", "content": "Noted.", "created_at": "2025-03-01T10:05:00+01:00"})
    monkeypatch.setenv("CTXWIN_STORE", "chat.db")

    def run(line, typed="", terminal=False):
        stdin = io.TextIOWrapper(io.BytesIO(typed.encode()), encoding="utf-8")
        stdin.isatty = lambda: terminal
        monkeypatch.setattr("sys.stdin", stdin)
        return ctxwin("sessions", *line.split())

    return run


def left(store="chat.db"):
    with Sessions(store) as found:
        return {(info.user_id, info.session_id): info.messages for info in found.list()}


def test_list_gives_everyones_sessions_or_one_users(sessions):
    assert re.search(r"oslo +bob +2 +\d+ +2025-03-01 09:05", sessions("list").out)
    rows = json.loads(sessions("list --user ada --json").out)["sessions"]
    assert [(row["user"], row["session"]) for row in rows] == [("ada", "oslo"), ("ada", "rome")]


def test_show_numbers_the_messages_and_keeps_text_as_text(sessions):
    assert "#1  user  2025-03-01 09:00\n  The booking of bob for oslo is [b]QX7731[/b].\\x1b[2J\n" in (
        sessions("show --user bob --session oslo").out
    )
    (last,) = json.loads(sessions("show --last 1 --json").out)["messages"]
    assert (last["number"], last["text"]) == (2, "Noted.")


def test_search_stays_within_the_user(sessions):
    hits = json.loads(sessions("search booking --user ada --json").out)["hits"]
    assert [(hit["user"], hit["session"], hit["number"]) for hit in hits] == [
        ("ada", "oslo", 1),
        ("ada", "rome", 1),
    ]
    assert sessions("search booking").out.count("[b]QX7731[/b].\\x1b[2J") == 4
    assert sessions("search zeppelin").out == "No message matches.\n"


@pytest.mark.parametrize("line", ["list", "show", "search booking", "export -"])
def test_reading_changes_and_creates_nothing(sessions, tmp_path, monkeypatch, line):
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert sessions(line).code == 0
    assert sessions(f"{line} --store typo.db").code == 1
    monkeypatch.delenv("CTXWIN_STORE")
    assert sessions(line).code == (0 if line == "list" else 1)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("show --session oslo", "Give --user"),
        ("search booking --user eve", "no sessions of user 'eve'"),
        ("export out.jsonl --session paris", "no session 'paris'"),
        ("export chat.db", "--force"),
        ("restore absent.jsonl --store other.db", "no file"),
        ("forget --session oslo --yes", "Give --user"),
        ("forget --user eve --all --yes", "no sessions of user 'eve'"),
        ("forget --session default --message 1 --message 9 --yes", "no message 9"),
        ("forget --session default --notes typo --yes", "no notes folder"),
    ],
)
def test_what_is_not_there_is_one_line_and_exit_code_1(sessions, tmp_path, line, cause):
    result = sessions(line)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert cause in result.err
    assert (left(), [path.name for path in tmp_path.iterdir()]) == (ALL, ["chat.db"])


def test_an_export_is_restored_from_a_file_or_a_pipe(sessions):
    assert sessions("export ada.jsonl --user ada").out == "Exported 2 sessions to ada.jsonl.\n"
    assert sessions("restore ada.jsonl --store moved.db").code == 0
    assert left("moved.db") == {("ada", "oslo"): 2, ("ada", "rome"): 2}
    whole = sessions("export -").out
    assert "--if-exists replace or skip" in sessions("restore - --store moved.db", whole).err
    report = json.loads(sessions("restore - --store moved.db --if-exists skip --json", whole).out)
    assert (len(report["sessions"]), left("moved.db")) == (2, ALL)


@pytest.mark.parametrize(
    "flags",
    [
        "--yes",
        "--all --yes",
        "--user ada --yes",
        "--message 1 --yes",
        "--user= --all --yes",
        "--session= --yes",
        "--user ada --session oslo --all --yes",
        "--user ada --all",
        "--session oslo",
    ],
)
def test_forget_needs_a_typed_target_and_consent(sessions, monkeypatch, flags):
    monkeypatch.setenv("CTXWIN_USER", "ada")
    monkeypatch.setenv("CTXWIN_SESSION", "oslo")
    assert (sessions(f"forget {flags}", "y\n").code, left()) == (2, ALL)


@pytest.mark.parametrize(("answer", "code", "count"), [("y\n", 0, 3), ("\n", 1, 4), ("", 1, 4)])
def test_forget_asks_on_a_terminal(sessions, answer, code, count):
    result = sessions("forget --session oslo --user bob", answer, terminal=True)
    assert "session 'oslo' of user 'bob', with 2 messages" in result.err
    assert (result.code, len(left())) == (code, count)


@pytest.mark.parametrize(
    ("flags", "remaining"),
    [("--session oslo --message 1", {"oslo": 1, "rome": 2}), ("--session oslo", {"rome": 2}), ("--all", {})],
)
def test_forget_reaches_the_notes_and_no_other_user(sessions, flags, remaining):
    ada, bob = (NotesFolder(".ctxwin/notes", user) for user in ("ada", "bob"))
    for folder in (ada, bob):
        folder.init()
        folder.write_summary("The booking is QX7731.", session_id="oslo", now=datetime(2025, 3, 1))
    assert sessions(f"forget --user ada {flags} --yes").code == 0
    assert left() == {(None, "default"): 2, ("bob", "oslo"): 2} | {
        ("ada", s): n for s, n in remaining.items()
    }
    assert ("QX7731" in ada.latest_summary(), "QX7731" in bob.latest_summary()) == (False, True)
    assert ada.index()


def commands(group, path=()):
    for name, command in getattr(group, "commands", {}).items():
        yield " ".join([*path, name])
        yield from commands(command, (*path, name))


@pytest.mark.parametrize("command", list(commands(get_command(app))))
def test_every_commands_help_has_an_example_of_it(ctxwin, command):
    assert re.search(rf"Examples?:\s+ctxwin {command}\b", ctxwin(*command.split(), "--help").out)


def test_help_loads_no_client_and_no_commands_body():
    command = [sys.executable, "-X", "importtime", "-m", "shared_core.cli", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert {"shared_core.cli.commands.chat", "shared_core.cli.commands.sessions"} <= loaded
    assert not loaded & {"requests", "numpy", "psycopg", "readline", "rich.console", "tokenizers"}
    assert not [name for name in loaded if re.match(r"shared_core\.cli\.(chat|sessions)_", name)]
