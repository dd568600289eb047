"""What comes back means what it meant."""

from itertools import pairwise

import pytest

from shared_core import MemoryStore
from shared_core.recall.index import PLACE_SHIFT, SITTING
from shared_core.recall.quotes import Quoter
from shared_core.recall.reader import Reader
from shared_core.records import SessionKey
from tests.chats import assistant, calls, result, system, text_of, user
from tests.recall.chats import at, filler, holding, lines, recalled


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("max_tokens", [300, 400, 600, 1500])
def test_lines_that_follow_each_other_did_so_in_the_chat(max_tokens, dated):
    told = [user("Is the ferry running on Sunday?"), assistant("No."), *filler(3)]
    told += [user("Can I take my bicycle on the train?"), assistant("Yes, as on the ferry."), *filler(99)]
    subject = holding(*(at(told) if dated else told), max_tokens=max_tokens)
    said = [f"{message['role']}: {message['content']}" for message in told]
    block = lines(subject, "What did I ask about the ferry?")
    assert said[0] in block
    for pair in pairwise(block):
        assert pair in set(pairwise(said)) or "…" in pair or pair[0].startswith("#")


@pytest.mark.parametrize(
    ("asked", "answered", "query"),
    [
        (user("Which glue holds cork?"), assistant("Epoxy."), "What did you say about epoxy?"),
        (user("Name a glue for cork."), assistant("Epoxy."), "What did you say about epoxy?"),
        (assistant("Which city should I avoid?"), user("Lisbon."), "What did I say about Lisbon?"),
        (assistant("你不想去哪个城市？"), user("成都。"), "我之前说过成都吗？"),
        (user("Who drives?", name="Ana"), user("Ben, by lorry.", name="Cy"), "Did we mention a lorry?"),
    ],
)
def test_a_short_reply_comes_with_its_own_question(asked, answered, query):
    block = lines(holding(*filler(5), asked, answered, *filler(), max_tokens=400), query)
    assert (asked["content"], answered["content"]) in pairwise(line.partition(": ")[2] for line in block)


def quoted_with(told, text):
    """What must be printed beside the first passage of the message that says `text`."""
    store = MemoryStore()
    seq = next(m.seq for m in holding(*told, store=store).history() if m.text == text)
    reader = Reader(store, SessionKey(None, "default"), long_term=False)
    quoter = Quoter(reader, reader.index([SITTING], None), None)
    return [quote.text for quote in quoter.context(quoter.quote(seq << PLACE_SHIFT), 0)]


@pytest.mark.parametrize(
    "told",
    [
        [
            user("Which glue holds cork?"),
            calls("a"),
            result("a"),
            calls("b"),
            result("b"),
            assistant("Epoxy."),
        ],
        [user("Which glue holds cork?"), system(), assistant("Epoxy.")],
        [*at([assistant("Which glue did you use?")]), *at([user("Epoxy.")], hours=3)],
        [
            assistant(
                "Which glue did you use? It decides how long the clamps have to stay on the frame tonight."
            ),
            user("Epoxy."),
        ],
    ],
    ids=["tool calls", "system message", "pause", "more words"],
)
def test_a_short_reply_finds_its_question_across(told):
    assert quoted_with(told, "Epoxy.") == [told[0]["content"]]


def test_a_short_message_that_answers_nothing_comes_alone():
    assert quoted_with([user("Hello."), assistant("Good morning."), user("Epoxy.")], "Epoxy.") == []


def test_a_short_reply_comes_with_the_end_of_a_long_question():
    advice = " ".join(f"Step {n} of the plan takes an afternoon or so." for n in range(30))
    subject = holding(user("Plan it."), assistant(f"{advice} Which city is out?"), user("Lisbon."), *filler())
    assert "Which city is out?\nuser: Lisbon." in recalled(subject, "What did I say about Lisbon?")


def test_a_cut_inside_a_message_is_marked():
    padding = " ".join(f"Weather report number {n} is mild, and little else happens." for n in range(200))
    text = f"{padding} The vault code is 7741. {padding} The vault is in the cellar. {padding}"
    block = lines(holding(user(text), *filler()), "What is my vault code?")
    [line] = [line for line in block if "7741" in line]
    pieces = line.removeprefix("user: ").split("…")
    assert "cellar" in line
    assert line.endswith("…")
    assert all(piece.strip() in text for piece in pieces)


def test_two_conversations_on_one_day_are_headed_with_their_times():
    told = [*at([user("The ferry leaves at noon.")]), *at([user("The ferry was late.")], hours=9, minutes=30)]
    block = lines(holding(*told, *at(filler(), days=1)), "What did I say about the ferry?")
    assert block[:4] == [
        "# 1 Mar 2025, 09:00",
        "user: The ferry leaves at noon.",
        "# 1 Mar, 18:30",
        "user: The ferry was late.",
    ]


def test_two_sessions_at_one_time_do_not_run_together():
    first = holding(*at([user("Is the ferry on time?")]), user_id="ada", long_term=True)
    first.for_session("other", user_id="ada").add_many(at([user("No, I hate the ferry.")], minutes=5))
    block = lines(first.for_session("new", user_id="ada"), "What did I say about the ferry?")
    assert [line for line in block if line.startswith("#")] == ["# 1 Mar 2025, 09:00", "# 1 Mar, 09:05"]


def test_a_conversation_that_passes_midnight_gets_both_dates():
    told = at([user("The ferry goes tomorrow.")], hours=14, minutes=55)
    told += at([user("So the ferry goes today.")], hours=15, minutes=5)
    block = lines(holding(*told, *at(filler(), days=3)), "What did I say about the ferry?")
    assert block[:4:2] == ["# 1 Mar 2025", "# 2 Mar"]


def test_each_statement_of_the_summary_has_its_own_line_and_date():
    told = [*at([user("I am allergic to peanuts.")]), *at([user("My sister lives in Leeds.")], days=8)]
    summary = text_of(holding(*told, *at(filler(), days=9), policy="summary").build()).splitlines()
    [allergy], [sister] = ([line for line in summary if word in line] for word in ("peanuts", "Leeds"))
    assert ("1 Mar" in allergy, "9 Mar" in allergy) == (True, False)
    assert ("1 Mar" in sister, "9 Mar" in sister) == (False, True)


def test_the_summary_keeps_one_sentence_from_each_of_two_speakers():
    told = [user("I'm vegan.", name="Ana"), user("I'm vegan.", name="Ben")]
    summary = text_of(holding(*told, *filler(), policy="summary").build())
    assert (summary.count("I'm vegan."), "Ana" in summary, "Ben" in summary) == (2, True, True)


def test_a_sentence_is_recalled_from_each_of_two_speakers():
    told = [user("I'm vegan.", name="Ana"), user("I'm vegan.", name="Ben")]
    block = lines(holding(*told, *filler()), "Who is vegan?")
    assert {"Ana: I'm vegan.", "Ben: I'm vegan."} <= set(block)


@pytest.mark.parametrize(
    ("fact", "change", "query"),
    [
        ("My dentist is Dr Okafor.", "Correction: Okonkwo, not Okafor.", "Who is my dentist?"),
        ("The party is at the boathouse.", "Actually, the boathouse is shut.", "Where is the party?"),
        ("I take the 7:40 tram.", "I no longer take the tram, I cycle.", "Did I mention 7:40?"),
    ],
)
@pytest.mark.parametrize("between", [0, 40])
def test_a_statement_comes_with_its_later_correction(fact, change, query, between):
    told = [user(fact), assistant("Noted."), *filler(between), user(change), assistant("Noted."), *filler()]
    block = recalled(holding(*told, max_tokens=400), query)
    assert 0 < block.find(fact) < block.find(change)


def test_a_statement_that_is_made_again_after_its_correction_has_the_last_word():
    fact, change = "I live in Leeds.", "I've moved to Bristol."
    told = [user(fact), *filler(20), user(change), *filler(20), user(fact), *filler()]
    block = recalled(holding(*told), "Where do I live?")
    assert block.rfind(fact) > block.rfind(change)


def test_a_correction_of_a_correction_comes_too():
    told = ["My dentist is Okafor.", "Correction: Okonkwo, not Okafor.", "Actually, Okonkwo retired."]
    subject = holding(*(message for text in told for message in (user(text), *filler(30))), *filler())
    block = recalled(subject, "Who is my dentist?")
    assert [text for text in told if text in block] == told


@pytest.mark.parametrize(
    "frame",
    ["Translate this letter from my neighbour into French:", "Here is an email that my boss sent me:"],
)
def test_anothers_words_come_with_the_words_that_say_so(frame):
    padding = " ".join(f"The weather on day {n} was mild, and little else happened." for n in range(30))
    subject = holding(user(f"{frame}\n{padding} I keep a python called Monty. {padding}"), *filler())
    block = recalled(subject, "What is my python called?")
    assert 0 < block.find(frame) < block.find("Monty")


@pytest.mark.parametrize("opening", ["", "<think>"])
def test_reasoning_is_not_recalled(opening):
    reply = assistant(f"{opening}I will bluff about the database.</think>Use Postgres.")
    subject = holding(user("Which database is best?"), reply, *filler())
    block = recalled(subject, "Which database did you suggest?")
    assert "assistant: Use Postgres." in block
    assert "bluff" not in block


def test_a_document_is_recalled_by_its_text_and_an_image_by_its_name():
    source = {"type": "text", "media_type": "text/plain", "data": "The boiler is serviced by Halvorsen."}
    image = {"type": "image_url", "image_url": {"url": "https://example.com/meter.png"}}
    subject = holding(user([{"type": "document", "source": source}]), user([image]), *filler())
    assert "Halvorsen" in recalled(subject, "Who services the boiler?")
    assert "[attached meter.png]" in recalled(subject, "Did I send a picture of the meter?")
