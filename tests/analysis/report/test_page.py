import io
import json
import os
import re
import sys

import pytest

from shared_core.analysis.report import figures_of
from shared_core.cli import main
from shared_core.counters import counter_for
from shared_core.transcripts import read_conversations
from tests.chats import assistant, chat, user, window


def figures_in(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def figures_for(messages, policies, budget):
    (conversation,) = read_conversations(json.dumps(messages).encode())
    figures = figures_of({1: conversation}, policies, max_tokens=budget, counter=counter_for("gpt-4o"))
    return json.loads(json.dumps(figures))


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid", "tiered", "task"])
def test_the_figures_hold_every_prompt_and_give_each_message_one_fate(policy):
    messages = chat(25)
    figures = figures_for(messages, [policy], 400)
    live, ids = window(400, policy=policy), []
    for turn, changes in enumerate(figures["conversations"][0]["runs"][1]["prompts"]):
        ids = [n for c in changes for n in (ids[c[0] : c[0] + c[1]] if isinstance(c, list) else [c])]
        rows, strings = [figures["rows"][n] for n in ids], figures["strings"]
        live.add(messages[2 * turn])
        sent = [(strings[row[2]], "\n".join(strings[n] for n in row[6])) for row in rows if strings[row[2]]]
        assert sent == [(m.role, m.text) for m in live.build().messages]
        seqs = sorted(seq for row in rows for first, last in row[5] for seq in range(first, last + 1))
        assert seqs == list(range(1, 2 * turn + 2))
        live.add(messages[2 * turn + 1])
    assert turn == 24


def test_a_message_is_stored_once_however_many_prompts_hold_it():
    messages = chat(60)
    text = json.dumps(figures_for(messages, ["buffer"], 2000))
    assert {text.count(message["content"]) for message in messages} == {1}
    assert len(text) < 3 * len(json.dumps(messages))


def test_the_totals_are_those_of_the_table(report, tmp_path, capsys):
    assert report([chat(20)]) == 0
    assert capsys.readouterr().out == f"Wrote {tmp_path / 'report.html'}.\n"
    main(["replay", str(tmp_path / "chat.jsonl"), "--max-tokens", "400", "--model", "gpt-4o", "--json"])
    runs = figures_in(tmp_path / "report.html")["conversations"][0]["runs"]
    assert {run["policy"]: run["totals"] for run in runs} == json.loads(capsys.readouterr().out)["policies"]


@pytest.mark.parametrize(
    ("options", "numbers"), [((), [2, 3, 4, 5, 6]), (("--conversation", "8", "--conversation", "2"), [8, 2])]
)
def test_of_many_conversations_it_shows_the_chosen_or_the_first(report, tmp_path, capsys, options, numbers):
    assert report([[assistant()], *(chat(1, start=n) for n in range(7))], *options) == 0
    page, said = tmp_path / "report.html", f"It shows {len(numbers)} conversations of 8"
    assert [shown["number"] for shown in figures_in(page)["conversations"]] == numbers
    assert said in capsys.readouterr().out
    assert said in page.read_text("utf-8")


def test_the_transcript_can_come_from_standard_input(tmp_path, monkeypatch):
    pytest.importorskip("plotly")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps([user("Hello")]).encode())))
    assert main(["replay", "-", "--max-tokens", "400", "--html", str(tmp_path / "out.html")]) == 0
    assert "Hello" in figures_in(tmp_path / "out.html")["strings"]


@pytest.mark.parametrize(
    ("options", "keywords", "cause"),
    [
        ((), {"out": "chat.jsonl"}, "would overwrite the transcript"),
        ((), {"out": "absent/report.html"}, "report.html cannot be written"),
        ((), {"budget": 5}, "chat.jsonl"),
        (("--conversation", "3"), {}, "no conversation 3: the file has 2"),
        (("--conversation", "0"), {}, "no conversation 0"),
        (("--conversation", "2"), {}, "conversation 2 has no user message"),
        (("--json",), {}, "either --html or --json"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(report, tmp_path, capsys, options, keywords, cause):
    (tmp_path / "report.html").write_text("earlier")
    assert report([chat(2), [assistant()]], *options, **keywords) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert sorted(os.listdir(tmp_path)) == ["chat.jsonl", "report.html"]
    assert (tmp_path / "report.html").read_text() == "earlier"
    assert (tmp_path / "chat.jsonl").read_text().startswith('{"messages"')


def test_without_plotly_the_error_names_the_extra(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "plotly", None)
    (tmp_path / "chat.json").write_text(json.dumps(chat(1)))
    files = [str(tmp_path / "chat.json"), "--html", str(tmp_path / "out.html")]
    assert main(["replay", *files, "--max-tokens", "400"]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert "ctxwin[report]" in line
