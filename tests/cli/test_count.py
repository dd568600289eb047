import io
import json
from pathlib import Path

import pytest

from tests.transcripts.samples import JSON

HELLO = [{"role": "user", "content": "Hello world"}]


def write(value, name="chat.json"):
    Path(name).write_text(json.dumps(value))
    return name


def test_a_message_is_counted_as_openai_bills_it(ctxwin, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("Human: Hello world".encode("utf-16"))))
    report = json.loads(ctxwin("count", "-", "--model", "gpt-4o", "--json").out)
    if report["estimated"]:
        pytest.skip("the vocabulary is not on this machine")
    # Three tokens frame a message, one is its role, and three start the reply.
    assert report["breakdown"] == {"content": 2, "tools": 0, "media": 0, "overhead": 7}
    assert (report["format"], report["tokens"]) == ("text", 9)


@pytest.mark.parametrize("name", JSON)
@pytest.mark.parametrize("command", [["count"], ["import"], ["replay", "--max-tokens", "2000"]])
def test_every_command_reads_every_format_and_names_it(ctxwin, command, name):
    assert json.loads(ctxwin(*command, write(JSON[name]), "--json").out)["format"] == name


def test_the_table_lists_conversations_within_80_columns_and_obeys_no_title(ctxwin):
    result = ctxwin("count", write([{"title": "\x1b[2J" + "long " * 40, "messages": HELLO}] * 25))
    assert result.out.startswith("chat.json (OpenAI messages)\n25 conversations, 25 messages\n")
    assert "and 5 more" in result.out
    assert "\x1b" not in result.out
    assert max(map(len, result.out.splitlines())) <= 80


@pytest.mark.parametrize("command", [["count"], ["replay", "--max-tokens", "2000"]])
def test_one_conversation_can_be_picked(ctxwin, command):
    file = write([HELLO, HELLO * 3])
    assert json.loads(ctxwin(*command, file, "--conversation", 2, "--json").out)["messages"] == 3
    result = ctxwin(*command, file, "--conversation", 3)
    assert (result.code, result.err) == (2, "ctxwin: error: There is no conversation 3: the file has 2.\n")


def test_an_ambiguous_date_is_refused_until_its_order_is_given(ctxwin):
    Path("a.txt").write_text("My chat\n[03/04/2026 9:30] User: Hi\n")
    refused, read = ctxwin("count", "a.txt"), ctxwin("count", "a.txt", "--dates", "dmy")
    assert (refused.code, refused.out, refused.err.count("\n")) == (1, "", 1)
    assert "a.txt: line 2: 03/04/2026 may be" in refused.err
    assert (read.code, read.err) == (0, "ctxwin: warning: Skipped a line above the transcript (line 1).\n")


@pytest.mark.parametrize(("name", "code"), [("sharegpt", 0), ("langchain", 1), ("yaml", 2)])
def test_a_format_can_be_forced(ctxwin, name, code):
    assert ctxwin("count", write(JSON["sharegpt"]), "--format", name).code == code
