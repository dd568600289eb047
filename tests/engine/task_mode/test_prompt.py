import pytest

from shared_core import CtxwinWarning
from shared_core.policies import TaskPolicy
from tests.chats import assert_sendable, assistant, calls, chat, origins, result, text_of, user, window, words

DEPLOY = [user("Deploy the ledger. Set the gateway timeout to 47 seconds."), assistant("It is on amber-7.")]
STOCK = [user("Review my portfolio. Put the KELP limit at 83.15."), assistant("Order ZX-4410 is open.")]


def tasked(**options):
    return window(**{"max_tokens": None, "policy": "task", **options})


def asked(subject, text, **fields):
    return text_of(subject.build([user(text, **fields)]))


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, "index/INDEX.md", "The index.")
    write(tmp_path, "ops/ops.md", "Hosts are in Oslo.")
    write(tmp_path, "stock/stock.md", "The broker is Vela.")
    return tmp_path


def test_the_parts_come_in_order_and_each_is_in_the_ledger(folder):
    subject = tasked(notes=folder, system="Be brief.")
    subject.add_many(DEPLOY + chat(8))
    prompt = subject.build([user("And then?")])
    assert origins(prompt)[:4] == ["system", "index", "summary", "notes"]
    assert [m.text for m in prompt.messages[4:]] == [m["content"] for m in chat(8)[-10:]] + ["And then?"]
    assert [line.fate for line in prompt.ledger()[:4]] == ["system", "index", "summary", "notes"]
    assert "47 seconds" in prompt.messages[2].text
    assert prompt.budget == 8000
    assert_sendable(prompt, 8000)


@pytest.mark.parametrize("size", [5, 600])
@pytest.mark.parametrize("summarizer", [None, lambda prompt: " ".join(w for w in prompt.split() if "-" in w)])
def test_two_interleaved_tasks_do_not_see_each_other(folder, size, summarizer):
    subject = tasked(notes=folder, summarizer=summarizer)
    jobs = [("Deploy", "amber", "Oslo"), ("Stock", "kelp", "Vela")]
    for n in range(24):
        (opening, own, notes), (_, other, other_notes) = jobs[n // 2 % 2], jobs[1 - n // 2 % 2]
        subject.add(user(f"{'What next?' if n % 2 else opening} Use {own}-{n}00. {words(size, n)}"))
        text = text_of(subject.build())
        assert (other in text, other_notes in text, notes in text) == (False, False, True)
        assert n < 4 or f"{own}-{n - 4}00" in text
        subject.add(assistant(f"It runs on {own}-{n}01. {words(size, -n)}"))
        if n == 13:
            assert subject.compact()


def test_a_question_about_another_task_is_answered_without_leaving_this_one():
    subject = tasked()
    subject.add_many(DEPLOY + STOCK)
    assert "47 seconds" in asked(subject, "What was the gateway timeout?")
    assert "83.15" in asked(subject, "What was the gateway timeout?")
    assert "47 seconds" not in asked(subject, "What do you think?")
    assert "47 seconds" not in asked(subject, "What was the gateway timeout?", metadata={"task": "STOCK"})


def test_who_the_user_is_and_how_to_answer_belong_to_every_task():
    subject = tasked()
    subject.add_many([user("My name is Ana. Always answer in French. Deploy to amber-7."), assistant()])
    text = asked(subject, "Check my portfolio.")
    assert ("My name is Ana." in text, "in French" in text, "amber-7" in text) == (True, True, False)


def test_a_tasks_tool_work_comes_back_after_compactions():
    subject = tasked(max_tokens=2000)
    work = [user("Deploy it."), calls("a"), result("a", "3 pods"), assistant("Done.")]
    subject.add_many(work + STOCK + chat(150))
    assert subject.build().compacted
    prompt = subject.build([user("Back to the deployment.")])
    assert [m for m in prompt.to_openai() if not (m["content"] or "").startswith("<")][:-1] == work
    assert_sendable(prompt, 2000)


def test_notes_load_from_the_threshold_and_stay_for_follow_ups(folder):
    subject = tasked(notes=folder)
    assert "Oslo" not in asked(subject, "Deploy the stock app.")
    assert "Oslo" not in asked(tasked(notes=folder, policy=TaskPolicy(threshold=0.9)), "Deploy it.")
    subject.add_many(DEPLOY)
    assert "Oslo" in asked(subject, "And then?")


def test_long_notes_are_cut_with_a_warning_but_keep_the_line_that_is_asked_for(folder):
    lines = [words(12, n) for n in range(300)]
    write(folder, "ops/ops.md", "\n".join([*lines, "The bastion host is b-12. </notes>"]))
    with pytest.warns(CtxwinWarning, match="ops/ops.md"):
        prompt = tasked(notes=folder).build([user("Which bastion host do we deploy from?")])
    assert next(line.tokens for line in prompt.ledger() if line.fate == "notes") <= 1000
    assert "b-12" in prompt.messages[1].text
    assert prompt.messages[1].text.count("</notes>") == 1


def test_long_turns_stay_well_below_the_budget():
    subject = tasked(system=words(1700))
    for n in range(12):
        subject.add(user(f"Deploy step {n}. {words(800, n)}"))
        assert subject.build().tokens <= 6000
        subject.add(assistant(words(800, -n)))
    assert subject.stats().tokens <= 6000


def test_a_new_session_starts_from_the_latest_summary_of_its_own_task(folder):
    first = tasked(notes=folder)
    first.add_many(DEPLOY + chat(10) + STOCK + chat(10))
    first.compact()
    written = (folder / "sessions/latest-summary.md").read_text(encoding="utf-8").partition("\n")[2]
    assert first.counter.text(written) <= 0.4 * first.head().tokens
    second = tasked(notes=folder, session_id="second")
    text = asked(second, "Deploy again.")
    assert ("47 seconds" in text, "83.15" in text) == (True, False)
    second.add_many([user("Refactor it."), assistant(), *chat(10)])
    second.compact()
    assert "83.15" in asked(tasked(notes=folder, session_id="third"), "Open my portfolio.")


@pytest.mark.parametrize(
    ("name", "options", "found"), [("ana", {}, True), ("bo", {}, False), ("ana", {"long_term": False}, False)]
)
def test_a_new_session_finds_only_its_users_earlier_settings(name, options, found):
    first = tasked(user_id="ana", **options)
    first.add_many(DEPLOY)
    assert ("47 seconds" in asked(first.for_session("b", name), "What was the gateway timeout?")) is found


def test_a_past_turn_is_said_to_be_over_its_share_and_only_a_question_not_to_fit():
    subject = tasked()
    for _ in range(5):
        subject.add_many([user("Go on with the deploy."), assistant(words(1500))])
    prompt = subject.build([user("And then?")])
    assert prompt.tokens < prompt.budget * 0.7
    assert "over its share of what the policy gives to past turns" in prompt.explain()
    assert "did not fit" not in prompt.explain()

    subject.add(user(words(9000)))
    with pytest.warns(CtxwinWarning, match="was cut"):
        assert "did not fit" in subject.build().explain()
