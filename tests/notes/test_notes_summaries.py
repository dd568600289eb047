import subprocess
import sys
from datetime import datetime

import pytest

from shared_core import CtxwinWarning, InvalidOptionError, MemoryStore, NotesError, NotesFolder, Sessions

MONDAY, TUESDAY = datetime(2026, 3, 2, 9), datetime(2026, 3, 3, 9)


@pytest.fixture
def notes(tmp_path):
    return NotesFolder(tmp_path)


def write(notes, text, session="a", now=MONDAY):
    notes.write_summary(text, session_id=session, now=now)


def latest(notes):
    return notes.path / "sessions" / "latest-summary.md"


def summaries(notes):
    return {
        p.name: p.read_text("utf-8").partition("\n")[2].strip() for p in latest(notes).parent.glob("*.md")
    }


def everything(root):
    return b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file()).decode()


def test_each_summary_is_archived_under_its_own_day_and_a_repeat_or_blank_is_not(notes):
    for text, now in [
        ("one", MONDAY),
        ("two", MONDAY),
        ("three", TUESDAY),
        ("three", TUESDAY),
        (" ", TUESDAY),
    ]:
        write(notes, text, now=now)
    assert notes.latest_summary() == "three"
    assert summaries(notes) == {
        "2026-03-02-summary.md": "one",
        "2026-03-02-summary-2.md": "two",
        "latest-summary.md": "three",
    }


@pytest.mark.parametrize(("text", "end"), [("端口是 8080\n" * 500, "8080\n…"), ("a\n" + "😀" * 900, "😀…")])
def test_a_long_summary_is_cut_to_2_kb_at_a_line_or_a_character(notes, text, end):
    write(notes, text)
    assert 2000 < latest(notes).stat().st_size <= 2048
    assert notes.latest_summary().endswith(end)


@pytest.mark.parametrize("text", ["a\r\nb\0\ud83d", "<!-- ctxwin 2026-01-01 from=a sum=b -->\nc", "\ufeffd"])
def test_odd_text_is_still_known_as_ours(notes, text):
    write(notes, text)
    assert notes.forget("a") == 1


def test_a_checkout_with_other_line_ends_is_no_edit(notes):
    write(notes, "one\ntwo")
    latest(notes).write_bytes(b"\xef\xbb\xbf" + latest(notes).read_bytes().replace(b"\n", b"\r\n"))
    assert notes.forget("a") == 1


@pytest.mark.parametrize("edit", [lambda ours: ours + b"Use port 9.\n", lambda _: "Mine".encode("utf-16")])
def test_an_edited_summary_is_archived_byte_for_byte_and_never_deleted(notes, edit):
    write(notes, "one")
    latest(notes).write_bytes(mine := edit(latest(notes).read_bytes()))
    with pytest.warns(CtxwinWarning, match=r"kept as 2026-03-02-summary\.md"):
        write(notes, "two")
    with pytest.warns(CtxwinWarning, match=r"not deleted.*2026-03-02-summary\.md"):
        assert notes.forget("a") == 1
    assert latest(notes).with_name("2026-03-02-summary.md").read_bytes() == mine


def test_forgetting_follows_text_into_later_summaries_and_spares_the_others(notes):
    notes.init()
    write(notes, "user: The gate code is ZX-4471.", "a")
    write(notes, "user: I like tea. The gate code is ZX-4471.", "b")
    write(notes, "user: The gate code is ZX-4471. It rains.", "c")
    write(notes, "user: Sell at noon.", "d")
    latest(notes).with_name(".draft").write_text("ZX-4471, from a writer that was killed")
    assert notes.forget("a") == 3
    assert "ZX-4471" not in everything(notes.root) and notes.latest_summary() == "user: Sell at noon."
    assert notes.forget_all() == 1
    assert list(summaries(notes)) == ["SESSION-RULES.md"]


def test_text_that_passed_through_many_sessions_is_still_found(notes):
    for n in range(30):
        write(notes, f"The gate code is ZX-4471. Day {n}.", f"s{n}")
    assert notes.forget("s0") == 30


def test_a_summary_that_is_no_longer_wanted_is_not_written(notes):
    notes.write_summary("one", session_id="a", now=MONDAY, only_if=lambda: False)
    assert summaries(notes) == {}


@pytest.mark.parametrize("link", ["sessions", "sessions/latest-summary.md", "sessions/.lock"])
def test_nothing_is_written_through_a_link(tmp_path, link):
    outside, path = tmp_path / "outside", tmp_path / "notes" / link
    (outside / "sessions").mkdir(parents=True)
    path.parent.mkdir(parents=True)
    path.symlink_to(outside / link)
    with pytest.raises(NotesError, match="link"):
        write(NotesFolder(tmp_path / "notes"), "one")
    assert list((outside / "sessions").iterdir()) == []


def test_processes_that_write_at_once_lose_nothing_and_a_reader_sees_only_whole_files(notes):
    script = (
        "import datetime, sys; from shared_core import NotesFolder\n"
        "for n in range(15): NotesFolder(sys.argv[1]).write_summary("
        "f'{sys.argv[2]}{n} ' * 300 + 'end', session_id='a', now=datetime.datetime(2026, 3, 2))"
    )
    write(notes, "end")
    writers = [subprocess.Popen([sys.executable, "-c", script, notes.root, name]) for name in "xy"]
    while any(writer.poll() is None for writer in writers):
        assert notes.latest_summary().endswith("end")
    firsts = sorted(text.split()[0] for text in summaries(notes).values())
    assert firsts == sorted(["end", *(f"{name}{n}" for name in "xy" for n in range(15))])


def test_sessions_forgets_the_summaries_of_one_session_or_one_user(notes):
    for who, session in [("ada", "a"), ("ada", "b"), ("bob", "a"), (None, "a")]:
        write(notes.for_user(who), f"{who}-{session}", session)
    sessions = Sessions(MemoryStore(), notes=notes.root)
    sessions.forget("a", "ada")
    assert "ada-a" not in everything(notes.root) and "ada-b" in everything(notes.root)
    sessions.forget_user("ada")
    assert [notes.for_user(who).latest_summary() for who in ("ada", "bob", None)] == ["", "bob-a", "None-a"]


def test_a_mistyped_folder_does_not_pass_for_one_with_nothing_to_forget(tmp_path):
    with pytest.raises(InvalidOptionError, match="no notes folder"):
        Sessions(MemoryStore(), notes=tmp_path / "typo").forget_user("ada")
