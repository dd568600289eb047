import pytest

from shared_core.summarizers import ExtractiveSummarizer, render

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
def test_a_correction_follows_what_it_corrects_for_as_long(ask, fact, correction):
    text = summary_of(ask, chat(fact, turns=20) + chat(correction))
    assert text.index(fact) < text.index(correction)


def test_a_fact_never_stays_without_its_correction(ask):
    texts = chat("I'm vegan.", "Actually I have been eating meat again since the winter.", turns=0)
    summaries = [summary_of(ask, texts, tokens) for tokens in range(25, 60)]
    assert {"meat" in text for text in summaries if "vegan" in text} == {True}


@pytest.mark.parametrize("fact", ["i'm priya", "Soy Íñigo.", "田中です。", "No emojis, ever."])
def test_an_opening_statement_lasts_whatever_its_wording(ask, fact):
    assert fact in summary_of(ask, chat(fact))


@pytest.mark.parametrize("passing", ["Answer in 20 words.", "花粉过敏怎么治疗？"])
def test_an_order_for_one_reply_and_a_general_question_do_not_last(ask, passing):
    assert passing not in summary_of(ask, chat(turns=10) + chat(passing))
