import json
from datetime import datetime, timedelta, timezone
from itertools import count

import pytest

from shared_core import ContextWindow, Sessions

IDS = count()


def step(tool, result, **arguments):
    call = {
        "id": f"c{next(IDS)}",
        "type": "function",
        "function": {"name": tool, "arguments": json.dumps(arguments)},
    }
    made = [{"role": "assistant", "content": None, "tool_calls": [call]}]
    text = result if isinstance(result, str) else json.dumps(result)
    return made if result is None else [*made, {"role": "tool", "tool_call_id": call["id"], "content": text}]


def reads(many=30):
    source = "raise ValueError('sed: /undefined,$/d failed on port 8443')\n" * 60
    return [step("read_file", source, path=f"src/part{n}.py") for n in range(many)]


def worked(*steps, then=None, max_tokens=6000, **options):
    window = ContextWindow(max_tokens=max_tokens, model="gpt-4o", **options)
    window.add({"role": "user", "content": "Tidy up the staging environment, then report."})
    for messages in (*steps, *(reads() if then is None else then)):
        window.add_many(messages)
        window.build()
    return window


def summary_of(window):
    return next(m.text for m in window.build().messages if m.text.startswith("<summary>"))


def lines(window, word):
    return [line for line in summary_of(window).splitlines() if word in line]


@pytest.mark.parametrize("policy", ["summary", "hybrid", "tiered", "task"])
def test_a_sent_email_leaves_its_call_and_receipt_on_one_line(policy):
    window = worked(step("send_email", "Queued as M-17.", to="ops@example.com"), policy=policy)
    assert lines(window, "send_email") == ['- send_email(to=ops@example.com) -> "Queued as M-17."']


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ("Dropped.", '"Dropped."'),
        (
            "User rejected the tool call with reason: Keep it until Friday.",
            'refused: "Keep it until Friday."',
        ),
        ("Error: database is in use", 'failed: "Error: database is in use"'),
        ({"success": False, "message": "in use"}, "failed: success: false, message: in use"),
        ("", "ok"),
        (None, "did not finish"),
    ],
)
def test_a_call_says_how_it_ended(result, told):
    window = worked(step("delete_db", result, name="staging"))
    assert lines(window, "delete_db") == [f"- delete_db(name=staging) -> {told}"]


def test_the_latest_run_of_a_command_wins_however_its_output_was_trimmed():
    noise = "collecting tests and loading their fixtures\n" * 20
    window = worked(
        step("shell", f"{noise}FAILED tests/test_tax.py::test_rounding\nExit code: 1", command="pytest -q"),
        step("shell", f"{noise}81 passed", command="pytest -q 2>&1 | tail -30"),
    )
    assert lines(window, "pytest") == [
        '- shell(pytest -q 2>&1 | tail -30) -> "… 81 passed" (last of 2 calls; 1 showed no error)'
    ]


def test_a_failed_edit_does_not_hide_that_earlier_ones_worked():
    edits = [step("edit", "Updated src/tax.py.", path="src/tax.py", old=f"a{n}", new="b") for n in range(3)]
    assert lines(worked(*edits), "edit(") == ["- edit(path=src/tax.py) -> ok (3 times)"]
    (line,) = lines(
        worked(*edits, step("edit", "Could not find the text.", path="src/tax.py", old="z")), "edit("
    )
    assert line.endswith('failed: "Could not find the text." (last of 4 calls; 3 showed no error)')


def test_two_different_emails_to_one_person_are_both_kept():
    sent = [
        step("send_email", "Sent.", to="ops@example.com", subject=subject) for subject in ("Start", "End")
    ]
    assert len(lines(worked(*sent), "send_email")) == 2


def test_files_that_were_read_are_named_and_never_quoted():
    summary = summary_of(
        worked(step("shell", "def main(): ...\n" * 40, command="sed -n '1,40p' app/main.py"))
    )
    assert "app/main.py" in summary and "src/part0.py" in summary
    assert not any(text in summary for text in ("undefined", "8443", "ValueError", "def main", "sed -n"))


def test_a_record_stays_with_its_id_until_a_change_returns_it():
    order = {"order_id": "W1234", "status": "pending", "items": [{"item_id": "83421", "note": "x " * 200}]}
    found = step("get_order", order, order_id="W1234")
    (line,) = lines(worked(found), "W1234")
    assert "status: pending" in line and "item_id: 83421" in line and "x x" not in line
    window = worked(found, step("cancel_order", {**order, "status": "cancelled"}, order_id="W1234"))
    (line,) = lines(window, "W1234")
    assert line.startswith("- cancel_order(") and "status: cancelled" in line


def test_ids_stay_under_their_key_when_their_records_do_not_fit():
    fields = {f"field{letter}": "some words of padding" for letter in "abcdefghij"}
    found = [step("get_order", {"order_id": f"W9{n:03}", **fields}, order_id=f"W9{n:03}") for n in range(25)]
    assert any(
        line.startswith("- order_id: W9000, W9001")
        for line in lines(worked(*found, then=(), max_tokens=900), "W9")
    )


def test_the_latest_plan_keeps_its_open_items():
    names = ["Move invoices", "Move refunds", "Drop the old tables", "Tell finance"]
    todos = [{"content": name, "status": "pending"} for name in names]
    later = [{**todos[0], "status": "completed"}, *todos[1:]]
    window = worked(step("write_todos", "ok", todos=todos), step("write_todos", "ok", todos=later))
    assert lines(window, "] ") == [f"- [{'open' if n else 'done'}] {name}" for n, name in enumerate(names)]


def test_changes_outlast_reads_and_what_is_left_out_is_counted():
    window = worked(step("drop_table", "Dropped.", name="old"), then=reads(150), max_tokens=1500)
    summary, sent = summary_of(window), sum(m.role == "tool" for m in window.build().messages)
    assert "drop_table(name=old)" in summary
    left_out = int(summary.rpartition("\n(")[2].split()[0])
    assert 0 < left_out <= 150 - summary.count("src/part") <= left_out + sent
    assert window.search("part0")


def test_the_ledger_grows_with_the_budget():
    edits = [step("edit", "Done. " + "context " * 400, path=f"src/module{n}.py") for n in range(400)]
    assert len(lines(worked(*edits, then=(), max_tokens=100_000), "edit(")) > 250


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid"])
def test_the_task_stays_word_for_word_after_continue(policy):
    task = "Migrate the billing tables. Start with invoices. Then do refunds."
    window = ContextWindow(max_tokens=1000, model="gpt-4o", policy=policy, summarizer=lambda _: "Read files.")
    window.add_many(
        [
            {"role": role, "content": text}
            for role, text in (("user", task), ("assistant", "Paused."), ("user", "continue"))
        ]
    )
    for n in range(20):
        window.add_many(step("fetch", "row " * 100, page=n))
        assert task in [message.text for message in window.build().messages]


def test_credentials_are_hidden_in_arguments_commands_and_results():
    key = "sk-proj-" + "a1B2c3D4" * 5
    window = worked(
        step("set_secret", {"name": "api", "api_key": key}, name="api", password="hunter2hunter2"),
        step("shell", f"token={key}", command=f"curl -H 'Authorization: Bearer {key}' https://example.com"),
    )
    summary = summary_of(window)
    assert "set_secret" in summary and "curl" in summary
    assert key[:20] not in summary and "hunter2" not in summary


def test_a_thought_is_no_line():
    assert "bluff" not in summary_of(worked(step("think", "", thought="I could bluff.")))


def test_a_forgotten_call_leaves_the_ledger():
    window = worked(step("send_email", "Queued as M-17.", to="ops@example.com"))
    window.forget(2, 3)
    assert not lines(window, "send_email") and not lines(window, "M-17")


def test_a_call_expires_with_its_result_and_is_never_shown_as_unfinished():
    now = [datetime(2026, 3, 1, tzinfo=timezone.utc)]
    rules = {"ttl_rules": {"quote": "1h"}, "intent_keywords": {"quote": ["voucher"]}}
    window = worked(
        step("create_offer", "Made voucher V-5521.", name="spring"), rules=rules, clock=lambda: now[0]
    )
    assert lines(window, "create_offer") == ['- create_offer(name=spring) -> "Made voucher V-5521."']
    now[0] += timedelta(hours=2)
    assert not lines(window, "create_offer") and not lines(window, "V-5521")


def test_the_ledger_is_the_same_after_a_reopening_and_an_export(tmp_path):
    edits = [step("edit", "Error: locked", path="a.py"), step("edit", "Updated a.py", path="a.py")]
    with worked(*edits, store=tmp_path / "a.db") as window:
        before = summary_of(window)
        Sessions(window.store).export(tmp_path / "a.jsonl")
    with Sessions(tmp_path / "b.db") as sessions:
        sessions.restore(tmp_path / "a.jsonl")
    for name in ("a.db", "b.db"):
        with ContextWindow(max_tokens=6000, model="gpt-4o", store=tmp_path / name) as window:
            assert summary_of(window) == before
