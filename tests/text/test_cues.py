from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cues.labelled import labelled
from shared_core.text.cues import Cues, cues_of


def sort_of(sentence):
    cues = cues_of(sentence)
    return Cues._fields[cues.index(max(cues))]


def test_most_sentences_that_the_scorer_never_saw_get_their_class():
    assert mean(sort_of(sentence) == label for sentence, label in labelled(held_out=True)) > 0.65


def test_most_rules_that_the_scorer_never_saw_are_found():
    assert mean(sort_of(s) == "rule" for s, label in labelled(held_out=True) if label == "rule") > 0.7


def test_the_weights_suit_the_features_and_the_sentences():
    assert mean(sort_of(sentence) == label for sentence, label in labelled(held_out=False)) > 0.95


@given(st.text() | st.sampled_from(["", "\ud800", "never " * 10_000]))
def test_any_text_gets_shares_that_add_up_to_one(text):
    assert sum(cues_of(text)) == pytest.approx(1)
