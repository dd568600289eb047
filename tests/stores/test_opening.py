from pathlib import Path

import pytest

from shared_core.errors import InvalidOptionError
from shared_core.stores import MemoryStore, SQLiteStore, open_store


@pytest.mark.parametrize("option", [None, ":memory:"])
def test_no_path_gives_a_fresh_store_in_memory(option):
    assert isinstance(open_store(option), MemoryStore)
    assert open_store(option) is not open_store(option)


def test_a_store_of_the_users_own_is_used_as_it_is():
    methods = {name: value for name, value in vars(MemoryStore).items() if callable(value)}
    own = type("Own", (), methods)()
    assert open_store(own) is own


@pytest.mark.parametrize("option", ["a.db", Path("a.db"), "~/a.db", "sqlite:///a.db", "sqlite:///{}/a.db"])
def test_each_way_to_name_a_file_opens_it(option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    open_store(option.format(tmp_path) if isinstance(option, str) else option).close()
    assert [file.name for file in tmp_path.iterdir()] == ["a.db"]


URL = "nosuchdb://ada:hunter2@127.0.0.1/chat"


@pytest.mark.parametrize(
    "option", [URL, Path(URL), f"jdbc:{URL}", URL.encode(), "sqlite:///a?key=hunter2", "", 5, MemoryStore]
)
def test_anything_else_is_refused_without_showing_a_password(option):
    with pytest.raises(InvalidOptionError, match="store") as caught:
        open_store(option)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("option", [{"timeout": -1}, {"timeout": "5"}, {"durable": "yes"}])
def test_an_impossible_setting_is_named(option, tmp_path):
    with pytest.raises(InvalidOptionError, match=next(iter(option))):
        SQLiteStore(tmp_path / "a.db", **option)
