import gzip
import io
import json
import zipfile

import pytest

from shared_core.transcripts import TranscriptError
from tests.transcripts.logs.samples import CODEX, EXCHANGE, LOGS, TIMES, lines, saved
from tests.transcripts.samples import CHATGPT, read, sent


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


SAVES = {
    "as written": str.encode,
    "by PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "by Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "in a fence": lambda text: f"```json\n{text}\n```".encode(),
    "with gzip": lambda text: gzip.compress(text.encode()),
    "by the Finder": lambda text: zipped({"log": text, "__MACOSX/._log": "\0"}),
}


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("save", SAVES)
def test_each_log_gives_the_same_exchange_however_it_is_saved(name, save):
    (found,), notes = read(SAVES[save](saved(name)))
    assert (sent(found), found.format, notes) == (EXCHANGE, name, [])


@pytest.mark.parametrize("name", sorted(LOGS.keys() - {"swe-agent", "langsmith"}))
def test_the_sessions_id_and_each_messages_time_are_kept(name):
    (found,), _ = read(saved(name), format=name)
    assert (found.id, [message.created_at for message in found.messages]) == ("s1", TIMES)


@pytest.mark.parametrize("name", ["claude-code", "codex", "pi"])
def test_lines_that_were_gathered_into_a_list_read_alike(name):
    assert [sent(found) for found in read(LOGS[name])[0]] == [EXCHANGE]


@pytest.mark.parametrize("name", LOGS)
def test_two_sessions_in_one_file_stay_apart(name):
    other = saved(name).replace('"s1"', '"s2"')
    for key in "abcd":
        other = other.replace(f'"{key}"', f'"{key}2"')
    assert [sent(found) for found in read(f"{saved(name)}\n{other}")[0]] == [EXCHANGE] * 2


@pytest.mark.parametrize(("name", "other"), list(zip(LOGS, ["chatgpt", *LOGS], strict=False)))
def test_a_log_is_refused_in_another_programs_format(name, other):
    with pytest.raises(TranscriptError, match=f"in the format {name}, not {other}"):
        read(saved(name), format=other)


def test_a_log_that_is_still_being_written_is_read_up_to_its_last_whole_line():
    (found,), notes = read(lines(CODEX)[:-20])
    assert (sent(found), notes) == (EXCHANGE[:3], ["Skipped the last line, which is cut off (line 5)."])


def test_an_export_is_read_from_its_archive_in_all_its_parts():
    parts = {f"conversations-00{n}.json": json.dumps([CHATGPT | {"title": str(n)}]) for n in (1, 0)}
    found, notes = read(zipped({"chat.html": "<p>", **parts}))
    assert [one.title for one in found] == ["0", "1"]
    assert notes == ["Skipped another file in the archive ('chat.html')."]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"a": "[]", "b": "[]"}), "holds 2 files, and no conversations.json"),
        (zipped({"a": "[]"})[:-30], "damaged or cut off"),
        (gzip.compress(b"[]")[:-5], "damaged or cut off"),
    ],
    ids=["no export", "cut zip", "cut gzip"],
)
def test_an_archive_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(TranscriptError, match=cause):
        read(data)
