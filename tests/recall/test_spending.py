"""A turn pays for recall by its need, and never for the size of an old message."""

import pytest

from shared_core import MemoryStore
from shared_core.counters import counter_for
from shared_core.text.index import chunks
from tests.chats import MODEL, assert_sendable, assistant, calls, origins, result, user, words
from tests.recall.chats import block_of, filler, holding, recalled

COUNTER = counter_for(MODEL)
LOOKS_BACK = "What did I tell you about my garden?"
ORDINARY = (
    "Write a cheerful four-line poem for a greeting card about autumn leaves, a quiet garden, warm cider,"
    " woollen scarves, distant church bells, wild geese and early frost."
)
KETTLE = [user("What is the price of the kettle?"), assistant("The kettle's price is $30.")]
TOASTER = [user("Tell me about the toaster."), assistant("It has four slots.")]


def gardening(turns=400):
    pairs = ((user(f"Bed {n} of my garden has {words(8, n)}."), assistant("Noted.")) for n in range(turns))
    return [message for pair in pairs for message in pair]


def spent(subject, question):
    return COUNTER.text(recalled(subject, question))


def test_a_look_back_gets_a_share_that_grows_with_the_budget():
    small, large = (spent(holding(*gardening(), max_tokens=size), LOOKS_BACK) for size in (1000, 4000))
    assert small > 400
    assert large > 3 * small


def test_an_ordinary_turn_gets_little():
    subject = holding(*gardening(), max_tokens=4000)
    assert spent(subject, ORDINARY) < spent(subject, LOOKS_BACK) / 4
    assert spent(subject, "OK, thanks.") == 0


def test_only_a_look_back_shortens_the_last_reply():
    reply = words(900)
    subject = holding(*gardening(), user("Tell me a story."), assistant(reply), max_tokens=2000)
    ordinary, back = (subject.build([user(question)]) for question in (ORDINARY, LOOKS_BACK))
    assert {"Tell me a story.", reply} <= {message.text for message in ordinary.messages}
    assert reply not in [message.text for message in back.messages]
    assert COUNTER.text(block_of(back)) > 900
    assert_sendable(back, 2000)
    assert subject.history()[-1].text == reply


@pytest.mark.parametrize(
    "question",
    [
        "and its price?",
        "And the price?",
        "What is its price?",
        "what about the price?",
        "How much is it?",
        "Is that a good price?",
        "price?",
        "Tell me more.",
        "Is its price lower than average for this brand?",
        "and what is its price in euros, with tax and delivery included?",
        "What did you say its price was?",
        "Und der Preis?",
        "它的价格呢？",
    ],
)
def test_a_follow_up_comes_straight_after_what_it_follows(question):
    elsewhere = [user("Der Preis des Kessels ist 30 Euro."), user("水壶的价格是三十元。")]
    prompt = holding(*KETTLE, *elsewhere, *filler(), *TOASTER).build([user(question)])
    assert prompt.to_openai()[-3:] == [*TOASTER, user(question)]


@pytest.mark.parametrize("question", ["And the price of the kettle?", "What about the kettle?"])
@pytest.mark.parametrize("policy", ["hybrid", "tiered"])
def test_what_may_be_a_follow_up_gets_its_block_before_the_last_exchange(question, policy):
    prompt = holding(*KETTLE, *filler(), *TOASTER, policy=policy).build([user(question)])
    assert origins(prompt)[-4:] == ["recalled", None, None, None]
    assert "$30" in block_of(prompt)
    assert [line.fate for line in prompt.ledger() if line.role][-4:] == [
        "recalled",
        "kept",
        "kept",
        "pending",
    ]
    assert_sendable(prompt, 600)


def test_a_preference_comes_back_for_a_request_that_shares_no_word():
    liking = "I never eat shellfish, because I am allergic."
    subject = holding(user(liking), assistant("Noted."), *filler(200), max_tokens=2000)
    assert liking in recalled(subject, "Can you suggest a restaurant in Lisbon?")


class Measuring:
    """A counter that adds up the characters which it is given."""

    characters = 0

    def __getattr__(self, name):
        return getattr(COUNTER, name)

    def text(self, text):
        self.characters += len(text)
        return COUNTER.text(text)

    def message(self, message):
        self.characters += len(message.text)
        return COUNTER.message(message)


@pytest.mark.parametrize("stored", ["memory", "sqlite"])
@pytest.mark.parametrize("kind", ["tool", "user"])
def test_a_turn_neither_splits_nor_tokenises_a_large_old_message(kind, stored, tmp_path, monkeypatch):
    rows = [f"Row {n} of the manifest lists {words(6, n)}." for n in range(14_000)]
    text = "\n".join([*rows[:7000], "The zeppelin docks at pier 9.", *rows[7000:]])
    assert len(text) > 1_000_000
    told = [user("Fetch it."), calls("a"), result("a", text)] if kind == "tool" else [user(text)]
    counter, store = Measuring(), tmp_path / "chat.db" if stored == "sqlite" else None
    with holding(*told, *filler(), counter=counter, store=store) as subject:
        recalled(subject, "Did I mention a ferry?")  # The memory store indexes at its first look-up.
        counter.characters, split, of = 0, [], chunks.ChunkCache.of
        monkeypatch.setattr(chunks.ChunkCache, "of", lambda *a: split.extend(a[1]) or of(*a))
        subject.add(assistant(f"A {kind} message is in {stored}."))  # No earlier test has split this text.
        assert "pier 9" in recalled(subject, "Where does the zeppelin dock?")
        assert "manifest" in recalled(subject, "What did the manifest say about a violin?")
    assert 0 < counter.characters < 30_000
    assert 0 < len(split) < 5_000


def test_the_steps_of_a_tool_loop_share_one_search_until_the_history_changes():
    class Counting(MemoryStore):
        lookups = 0

        def lookup(self, *args, **options):
            self.lookups += 1
            return super().lookup(*args, **options)

    store = Counting()
    subject = holding(user("My garden has a quince tree."), *filler(200), max_tokens=2000, store=store)
    subject.add_many([user(LOOKS_BACK), calls("a"), result("a")])
    block, lookups = block_of(subject.build()), store.lookups
    subject.add_many([calls("b"), result("b")])
    assert "quince" in block
    assert (block_of(subject.build()), store.lookups) == (block, lookups)
    subject.forget(1)
    assert "quince" not in block_of(subject.build())


def test_a_last_reply_that_outgrows_the_window_is_shortened_and_not_dropped():
    exchange = [user("Write the plan."), assistant(f"START {words(2000)} END")]
    with holding(*filler(), *exchange) as subject:
        sent = subject.build([user("Make it shorter.")]).to_openai()
    assert sent[-3]["content"] == "Write the plan."
    assert all(mark in sent[-2]["content"] for mark in ("START", "[cut", "END"))


def test_no_block_is_sent_that_only_repeats_the_summarys_requests():
    request = "Rename the quince module and update its imports."
    subject = holding(user(request), assistant("Done."), user("Read every page of the log."), max_tokens=2000)
    for n in range(40):
        subject.add_many([calls(f"c{n}", page=n), result(f"c{n}", words(80, n))])
    subject.add(assistant("All is well."))
    prompt = subject.build([user("Now test the quince module and its imports.")])
    assert [m.metadata.get("ctxwin") for m in prompt.messages if request in m.text] == ["summary"]


def test_a_question_with_a_pronoun_still_recalls_the_thing_that_it_names():
    subject = holding(user("The courier left it behind the shed."), *filler(200), *TOASTER, max_tokens=2000)
    prompt = subject.build([user("Where did the courier leave it?")])
    assert "behind the shed" in block_of(prompt)
    assert prompt.messages[-2].text == "It has four slots."
