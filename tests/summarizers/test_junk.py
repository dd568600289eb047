import pytest

from shared_core.summarizers import ExtractiveSummarizer

summarize = ExtractiveSummarizer(ratio=1).summarize
RULE = "Never edit the invoice templates."


@pytest.mark.parametrize(
    "junk",
    [
        "Don't give up, Carla!",
        "Wow, Pete!",
        "#include <string>",
        "<command-output></command-output>",
        "if not seen[node]: seen[node] = visit(node)",
        "They must never ____ the river at night.",
        "Every week on",
        "How far away is the moon?",
        "Write a haiku about autumn rain.",
        "I have attached my latest draft below:",
        "I really loved it.",
    ],
)
def test_room_is_left_unused_rather_than_padded(ask, junk):
    assert [item.text for item in summarize(ask([RULE, "OK.", junk]))] == [RULE]


def test_a_question_stays_for_its_exact_value(ask):
    question = "Where is order A1042?"
    assert [item.text for item in summarize(ask([RULE, "OK.", question]))] == [RULE, question]


def test_only_the_writers_own_facts_last_in_a_long_message(ask):
    ward = "The ward was busy throughout the long winter night. " * 12
    items = summarize(ask([f"I am allergic to plums. {ward}The boy is allergic to penicillin."]))
    assert [item.text for item in items if item.lasting] == ["I am allergic to plums."]


def test_one_shared_word_does_not_tie_a_sentence_to_a_rule(ask):
    other = "I keep my bicycle, two tents, old templates and a kayak in my uncle's garage near Bergen."
    assert [item.amends for item in summarize(ask([RULE, "OK.", other]))] == ["", ""]


def test_a_long_reply_gives_its_lesson_and_none_of_its_padding(ask):
    lesson = "Never run the migration during the nightly backup, as it locks up."
    essay = "The history of the harbour is long and fascinating. " * 14
    items = summarize(ask(["OK.", f"{essay}{lesson}"]))
    assert [item.text for item in items] == [lesson]
