import json
from datetime import datetime, timezone
from pathlib import Path

import pytest

from shared_core import ContextWindow
from shared_core.sessions import Sessions
from tests.transcripts.samples import EXPECTED, JSON

HI = [{"role": "user", "content": "Hi"}]


def write(value):
    Path("log.json").write_text(json.dumps(value))
    return "log.json"


def sizes(store=".ctxwin/chat.db"):
    with Sessions(store) as sessions:
        return {info.session_id: info.messages for info in sessions.list()}


def test_a_window_continues_an_imported_session_with_its_times(ctxwin):
    result = ctxwin("import", write(JSON["chatgpt"]), "--store", "a.db", "--user", "ann")
    assert result.out.startswith("log.json (ChatGPT export)\nStored 1 session of user ann in a.db\n")
    with ContextWindow(max_tokens=2000, store="a.db", session_id="67ab", user_id="ann") as window:
        window.add(HI[0])
        messages = window.build().messages
    assert [message.to_openai() for message in messages] == EXPECTED["chatgpt"] + HI
    assert messages[-2].created_at == datetime(2026, 3, 4, 9, 30, 0, 500_000, timezone.utc)


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        (HI, [], {"log": 1}),
        ([HI, HI * 2], [], {"log-1": 1, "log-2": 2}),
        ([HI, HI * 2], ["--conversation", 2], {"log-2": 2}),
        ([HI, HI * 2], ["--session", "s"], {"s-1": 1, "s-2": 2}),
        ([HI, HI * 2], ["--session", "s", "--conversation", 2], {"s": 2}),
        ({"ann": HI, "bo": HI * 2}, [], {"ann": 1, "bo": 2}),
        ([{"id": "x", "messages": HI}] * 2, [], {"log-1": 1, "log-2": 1}),
    ],
)
def test_each_conversation_gets_a_session(ctxwin, value, options, expected):
    report = json.loads(ctxwin("import", write(value), *options, "--json").out)
    assert {one["session_id"]: one["messages"] for one in report["sessions"]} == sizes() == expected


def test_an_existing_session_stops_the_import_unless_it_is_to_be_skipped(ctxwin):
    ctxwin("import", write([HI, HI * 2]), "--conversation", 2)
    refused = ctxwin("import", "log.json")
    assert (refused.code, sizes()) == (1, {"log-2": 2})
    assert "'log-2' is in the store already. Nothing was stored." in refused.err
    assert json.loads(ctxwin("import", "log.json", "--skip-existing", "--json").out)["skipped"] == ["log-2"]
    assert sizes() == {"log-1": 1, "log-2": 2}


def test_a_bad_message_anywhere_leaves_no_store_behind(ctxwin):
    result = ctxwin("import", write([HI, [*HI, {"role": "narrator", "content": "x"}]]))
    assert result.code == 1
    assert "log.json: [1][1]: role must be" in result.err
    assert not Path(".ctxwin").exists()


def test_an_export_is_sent_to_restore(ctxwin):
    ctxwin("import", write(HI), "--store", "a.db")
    with Sessions("a.db") as sessions:
        sessions.export("all.jsonl")
    result = ctxwin("import", "all.jsonl")
    assert result.code == 1
    assert "sessions restore" in result.err


@pytest.mark.parametrize(("store", "code"), [(":memory:", 2), ("no/such.db", 1), ("log.json", 1)])
def test_a_store_that_cannot_keep_the_sessions_is_refused(ctxwin, store, code):
    result = ctxwin("import", write(HI), "--store", store)
    assert (result.code, result.out, result.err.count("\n")) == (code, "", 1)
    assert json.loads(Path("log.json").read_text()) == HI
