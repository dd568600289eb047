import pytest

from shared_core import BufferPolicy, HybridPolicy, InvalidOptionError, MemoryStore, SummaryPolicy
from tests.chats import Recorder, assistant, calls, chat, origins, result, system, talk, text_of, user, window

FACT = "The spare key is under the blue flowerpot."
QUESTION = user("Where is the spare key?")


def test_a_history_that_fits_is_sent_as_it_is():
    subject, log = window(), [system(), *chat(5), user()]
    subject.add_many(log)
    assert subject.build().to_openai() == log


def test_buffer_sends_the_last_messages_from_a_user_message():
    subject, log = window(policy=BufferPolicy(max_messages=6)), chat(4)
    subject.add_many(log)
    assert subject.build().to_openai() == log[2:]
    assert subject.build([user()]).to_openai() == [*log[4:], user()]


def test_a_count_limit_keeps_the_task_of_a_long_tool_loop():
    subject = window(policy=BufferPolicy(max_messages=5))
    subject.add_many([user("Task"), *(m for n in "abcd" for m in (calls(n), result(n)))])
    assert subject.build().to_openai() == [user("Task"), calls("c"), result("c"), calls("d"), result("d")]


def test_summary_by_count_sends_one_summary_and_the_last_four_after_one_call():
    summarizer, log = Recorder(), chat(4)
    subject = window(4000, policy=SummaryPolicy(keep_messages=4, summarize_every=3), summarizer=summarizer)
    subject.add_many(log)
    subject.build()
    summary, *rest = subject.build().to_openai()
    assert (summary["role"], rest, len(summarizer.prompts)) == ("user", log[4:], 1)
    assert "They compared notes." in summary["content"]


def test_a_compaction_goes_from_the_trigger_to_the_target():
    prompts = talk(window(4000, policy="buffer"), chat(150))
    assert 3300 < max(prompt.tokens for prompt in prompts) <= 3400
    assert all(2300 < prompt.tokens <= 2400 for prompt in prompts if prompt.compacted)


def remembering(**options):
    subject = window(2000, **options)
    talk(subject, [user("Hello."), assistant(FACT), *chat(80)])
    return subject


def test_hybrid_recalls_just_before_the_question_whether_pending_or_stored():
    subject = remembering()
    subject.build()
    pending = subject.build([QUESTION])
    assert origins(pending)[-2:] == ["recalled", None]
    assert FACT in pending.messages[-2].text
    subject.add(QUESTION)
    assert FACT in subject.build().messages[-2].text


def test_the_recalled_block_is_fixed_through_a_tool_loop():
    subject = remembering()
    subject.add(QUESTION)
    first = subject.build().messages
    for n in "abc":
        subject.add_many([calls(n), result(n, "the spare key was not found")])
        assert subject.build().messages[: len(first)] == first


def test_with_no_question_the_recall_share_holds_older_turns():
    subject = remembering()
    for prompt in (subject.build(), subject.build([QUESTION], query="")):
        seqs = [message.seq for message in prompt.messages if message.seq]
        assert "recalled" not in origins(prompt)
        assert seqs == list(range(seqs[0], 163))
        assert prompt.tokens > 1500


def test_a_query_can_stand_for_a_question_that_is_not_sent():
    assert FACT in remembering().build(query=QUESTION["content"]).messages[-1].text


def test_pending_messages_never_cause_a_checkpoint_or_a_model_call():
    summarizer = Recorder()
    subject = window(policy="summary", summarizer=summarizer)
    subject.add_many(chat(10))
    prompt = subject.build([*chat(30, start=10), user()])
    assert prompt.tokens <= 1000
    assert (subject.stats().compactions, subject.stats().total_messages, summarizer.prompts) == (0, 20, [])


def test_a_restart_gives_the_same_prompt_with_no_new_summarizer_call(tmp_path):
    summarizer = Recorder()
    options = {"store": tmp_path / "chat.db", "summarizer": summarizer}
    with window(**options) as subject:
        talk(subject, [*chat(60), user("Which note was about the kettle?")])
        before, made = subject.build().to_openai(), len(summarizer.prompts)
    with window(**options) as subject:
        assert subject.build().to_openai() == before
    assert len(summarizer.prompts) == made > 0


def test_a_larger_budget_brings_old_messages_back():
    store, log = MemoryStore(), chat(60)
    talk(window(600, policy="summary", store=store), log)
    assert log[-24:] == window(2000, policy="summary", store=store).build().to_openai()[-24:]
    assert window(20_000, policy="summary", store=store).build().to_openai() == log


def test_a_change_of_policy_rebuilds_the_checkpoint():
    store = MemoryStore()
    talk(window(policy="buffer", store=store), [user("My name is Ysolde."), assistant(), *chat(60)])
    assert "Ysolde" in text_of(window(policy="summary", store=store).build())
    assert "summary" not in origins(window(policy="buffer", store=store).build())


@pytest.mark.parametrize(
    ("make", "field"),
    [
        (lambda: BufferPolicy(max_messages=0), "max_messages"),
        (lambda: BufferPolicy(trigger=0.5, target=0.6), "target"),
        (lambda: SummaryPolicy(summarize_every=3), "keep_messages"),
        (lambda: SummaryPolicy(keep_messages=True), "keep_messages"),
        (lambda: HybridPolicy(recall_share=2), "recall_share"),
    ],
)
def test_an_impossible_setting_is_refused_by_name(make, field):
    with pytest.raises(InvalidOptionError, match=field):
        make()
