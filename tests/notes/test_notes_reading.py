import json
import os

import pytest

from shared_core import CtxwinWarning, InvalidOptionError, NotesError, NotesFolder

WESTERN = "# Café\nDie Größe ist 5 € – “très bien”, não?\n"
CHINESE = "# 运维笔记\n部署之前先备份数据库，端口是 8080。\n"


def with_ops(root, data):
    (root / "ops").mkdir(parents=True, exist_ok=True)
    (root / "ops" / "ops.md").write_bytes(data)
    return NotesFolder(root)


def test_a_missing_folder_reads_as_empty_and_is_not_created(tmp_path):
    notes = NotesFolder(tmp_path / "none")
    assert notes.index() == notes.rules() == notes.notes("ops") == notes.latest_summary() == ""
    assert (notes.task_types(), notes.files(), notes.forget("a"), notes.forget_all()) == (None, [], 0, 0)
    assert not (tmp_path / "none").exists()


def test_init_writes_the_layout_and_never_overwrites(tmp_path):
    notes = with_ops(tmp_path, b"mine")
    created = notes.init()
    assert {"index/INDEX.md", "index/RULES.md", "sessions/SESSION-RULES.md", "stock/stock.md"} < set(created)
    assert (notes.notes("ops"), notes.notes("stock"), notes.init()) == ("mine", "", [])
    assert list(notes.task_types()) == ["DEPLOY", "STOCK", "CODE", "QUERY", "REMIND"]
    assert [file.name for file in notes.files()] == sorted([*created, "ops/ops.md"])
    assert not any(file.too_long for file in notes.files())
    (tmp_path / "index" / "INDEX.md").write_text("x" * 1024)
    assert [(file.name, file.size) for file in notes.files() if file.too_long] == [("index/INDEX.md", 1024)]


def test_an_edit_shows_at_once_even_with_the_same_size_and_time(tmp_path):
    notes, path = with_ops(tmp_path, b"port 1"), tmp_path / "ops" / "ops.md"
    times = path.stat()
    assert notes.notes("ops") == "port 1"
    path.write_bytes(b"port 2")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert notes.notes("ops") == "port 2"
    path.unlink()
    assert notes.notes("ops") == ""


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[(WESTERN + CHINESE, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")],
        ("运维 notes\n部署\n", "utf-16-le"),
        ("\ufeff" + CHINESE, "gb18030"),
        (CHINESE, "gb18030"),
        ("端口 8080\n", "gb18030"),
        (WESTERN, "cp1252"),
        ("Die Größe\n", "cp1252"),
    ],
)
def test_other_encodings_and_line_ends_read_correctly(tmp_path, text, encoding, end):
    notes = with_ops(tmp_path, text.replace("\n", end).encode(encoding))
    assert notes.notes("ops") == text.removeprefix("\ufeff").strip()


@pytest.mark.parametrize(
    "data",
    [
        "Сервер работает".encode("cp1251"),
        "サーバーを再起動する".encode("shift_jis"),
        "배포하기 전에 서버를 확인".encode("euc_kr"),
        "部署之前先備份資料庫".encode("big5"),
        "Hasło działa".encode("cp1250"),
        "café au lait".encode("mac_roman"),
        CHINESE.encode() + b"\xe9 ",
        b"a stray \0 byte",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    ],
)
def test_an_encoding_that_cannot_be_told_warns_once_and_is_not_guessed(tmp_path, data):
    notes = with_ops(tmp_path, b"port 8080\n" + data)
    with pytest.warns(CtxwinWarning, match=r"ops\.md.*UTF-8"):
        text = notes.notes("ops")
    assert "\ufffd" in text and notes.notes("ops") == text


def test_a_huge_file_is_read_only_so_far_and_cut_at_a_character(tmp_path):
    notes = with_ops(tmp_path, "部".encode() * 1_000_000)
    with pytest.warns(CtxwinWarning, match="256 KB"):
        assert notes.notes("ops") == "部" * (256 * 1024 // 3)


def test_task_types_follow_the_file_and_a_broken_one_is_named(tmp_path):
    notes, path = NotesFolder(tmp_path), tmp_path / "index" / "tasks.json"
    notes.init()
    assert notes.task_types() is notes.task_types()
    path.write_text(json.dumps({"LEGAL": ["合同"]}, ensure_ascii=False), "utf-16")
    assert notes.task_types() == {"LEGAL": ["合同"]}
    for text, cause in [('{\n"A": }', "line 2"), ("[]", "object")]:
        path.write_text(text)
        with pytest.raises(NotesError, match=rf"tasks\.json.*{cause}"):
            notes.task_types()


@pytest.mark.parametrize(
    "domain",
    ["", "..", "../ops", "/etc", "a\\b", "C:", "ops.", "ops\n", "NUL", "com¹", "Users", "ſessions", 3],
)
def test_a_domain_that_is_no_plain_name_is_refused(tmp_path, domain):
    with pytest.raises(InvalidOptionError, match="cannot name notes"):
        NotesFolder(tmp_path).notes(domain)


def test_every_user_id_gets_a_folder_of_its_own_inside_the_root(tmp_path):
    ids = ["ada", "Ada", "ada.", "ada ", "../ada", "/ada", "..", "con", "é", "e\u0301", "\0\ud83d", "x" * 999]
    paths = [NotesFolder(tmp_path, user_id).path for user_id in ids]
    assert paths[0] == tmp_path / "users" / "ada"
    assert {path.parent for path in paths} == {tmp_path / "users"}
    assert len({path.name.casefold() for path in paths} - {"con"}) == len(ids)
    with_ops(paths[0], b"Ada's")
    assert [NotesFolder(tmp_path, who).notes("ops") for who in ("ada", "Ada", None)] == ["Ada's", "", ""]


@pytest.mark.parametrize("link", ["users/bob", "users/bob/ops", "users/bob/ops/ops.md"])
def test_a_link_into_another_users_notes_is_not_followed(tmp_path, link):
    with_ops(tmp_path / "users" / "ada", b"Ada's")
    (tmp_path / link).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / link).symlink_to(tmp_path / link.replace("bob", "ada"))
    notes = NotesFolder(tmp_path, "bob")
    with pytest.warns(CtxwinWarning, match="link"):
        assert notes.notes("ops") == ""
    assert notes.files() == []


def test_the_root_itself_may_be_a_link(tmp_path):
    with_ops(tmp_path / "real", b"port 1")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    assert NotesFolder(tmp_path / "link").notes("ops") == "port 1"


@pytest.mark.parametrize("arguments", [("",), (None,), (__file__,), ("notes", ""), ("notes", 7)])
def test_an_impossible_folder_or_user_is_refused(arguments):
    with pytest.raises(InvalidOptionError):
        NotesFolder(*arguments)
