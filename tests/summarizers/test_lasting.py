import pytest

from shared_core.summarizers import ExtractiveSummarizer
from shared_core.summarizers.layout import render

summarize = ExtractiveSummarizer().summarize


def chat(*said, filler="I want to see harbour {}.", turns=60):
    return [text for line in (*said, *map(filler.format, range(turns))) for text in (line, "OK.")]


def summary_of(ask, texts, tokens=120):
    items = ()
    for start in range(0, len(texts), 20):
        items = summarize(ask(texts[start : start + 20], tokens, items, start + 1))
    return render(items).text if items else ""


@pytest.mark.parametrize(
    ("fact", "correction"),
    [
        ("Always answer in French.", "Stop answering in French."),
        ("I'm vegetarian.", "Actually I eat meat again."),
        ("Use metric units.", "Use imperial units."),
    ],
)
def test_a_correction_stays_for_as_long_as_what_it_corrects(ask, fact, correction):
    text = summary_of(ask, chat(fact, turns=20) + chat(correction))
    assert fact not in text or text.index(fact) < text.index(correction)


def test_a_fact_never_stays_without_its_correction(ask):
    texts = chat("I'm vegan.", "Actually I have been eating meat again since the winter.", turns=0)
    summaries = [summary_of(ask, texts, tokens) for tokens in range(25, 60)]
    assert {"meat" in text for text in summaries if "vegan" in text} == {True}


@pytest.mark.parametrize(
    "fact", ["i'm priya", "Me llamo Íñigo.", "The audit tables are off limits.", "No emojis, ever."]
)
def test_a_name_or_a_rule_lasts_however_it_is_put(ask, fact):
    assert fact in summary_of(ask, chat(fact))


@pytest.mark.parametrize("passing", ["Answer in 20 words.", "花粉过敏怎么治疗？"])
def test_an_order_for_one_reply_and_a_general_question_do_not_last(ask, passing):
    assert [(item.text, item.lasting) for item in summarize(ask([passing]))] == [(passing, False)]


def test_a_withdrawn_rule_stops_lasting(ask):
    rule, change = summarize(ask(chat("Never use tables.", "Actually, tables are fine now.", turns=0)))
    assert (rule.lasting, change.amends) == (False, rule.key)


@pytest.mark.parametrize(
    "frame", ["Translate this into Polish:", "My cousin sent me this.", "Here is a line from my novel."]
)
def test_anothers_words_keep_the_words_that_say_so_and_do_not_last(ask, frame):
    (item,) = summarize(ask([f"{frame} The bus was late. I am allergic to plums."]))
    assert item.text.startswith(frame)
    assert item.text.endswith("I am allergic to plums.")
    assert not item.lasting


def test_a_long_run_of_changes_keeps_the_rule_with_the_latest(ask):
    changes = [f"Actually, make that {n} words." for n in range(30, 70)]
    text = summary_of(ask, chat("Always answer in under 20 words.", *changes, turns=0), 200)
    assert text.index("under 20 words") < text.index(changes[-1])
