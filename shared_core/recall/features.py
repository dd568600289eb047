"""The named features by which a passage is scored for a query. `weights.py` has the weight of each."""

import numpy as np

from shared_core.recall.candidates import Evidence
from shared_core.recall.index import PLACE_SHIFT, START_MASK, Numbers, Postings
from shared_core.recall.matches import Scores, stretches_of
from shared_core.text.index import traits

_NEAR = np.array([-2, 1])


def features(evidence: Evidence, passages: Postings) -> dict[str, Numbers]:
    """Map each feature's name to an array with its value for each of `passages`."""
    index, query, matched, speakers, days, meaning = evidence
    places, own = passages.places, passages.traits
    machine = (own & traits.MACHINE > 0).astype(np.float64)
    person, sittings = 1 - machine, index.sittings(places)
    words, follows = matched.passages.at(passages.keys), places > sittings
    # What the user is like matters to a question about them, and not to one about a speaker that it names.
    unnamed = float(not len(speakers))
    advice = unnamed * (not query.looks_back)
    personal, size = (own >> traits.PERSONAL_SHIFT) / 3, np.log(passages.tokens + 6) - 3.5
    before = matched.people.at(places - 1) * follows
    around = places[:, None] + _NEAR
    near = matched.people.at(around) * (index.sittings(np.maximum(around, 1)) == sittings[:, None])
    sitting = matched.stretches.at(stretches_of(index, places))
    found = {
        "bias": np.ones(len(places)),
        "words": words,
        "some_words": np.sqrt(words),
        "words_if_named": words * (1 - unnamed),
        "share_of_query": words * matched.coverage,
        "words_of_machine": words * machine,
        "first_mention": matched.first_mentions.at(passages.keys) * person,
        "tells_time_in_sitting": (own & traits.TIME > 0) * sitting,
        "best_sitting": sitting**3,
        "message_words": matched.messages.at(places),
        "person_message_words": matched.people.at(places),
        "sitting_words": sitting,
        "sitting_words_if_named": sitting * (1 - unnamed),
        "answers_question": matched.questions.at(places - 1) * follows * person,
        "machine_answers": before * machine,
        "words_before": before * person,
        "words_two_before": near[:, 0],
        "words_two_before_if_named": near[:, 0] * (1 - unnamed),
        "words_after": near[:, 1],
        "other_speaker": np.zeros(len(places)) if unnamed else 1.0 - np.isin(places, speakers),
        "dated": days.at(places),
        "machine": machine,
        "machine_asked_for": machine * query.about_replies,
        "first_person": (own & traits.FIRST_PERSON > 0) * unnamed,
        "first_person_if_named": (own & traits.FIRST_PERSON > 0) * (1 - unnamed),
        "tells_time": (own & traits.TIME > 0).astype(np.float64),
        "personal": personal * unnamed,
        "personal_for_advice": personal * advice,
        "liking_for_advice": (own & traits.LIKING > 0) * advice,
        "time_asked_for": (own & traits.TIME > 0) * float(query.about_time),
        "first_passage": (passages.keys & START_MASK == 0) * unnamed,
        "opens_sitting": (places - sittings < 2).astype(np.float64),
        "size": size * unnamed,
        "size_if_named": size * (1 - unnamed),
        "asks": (own & traits.ASKS > 0) * (1 - unnamed),
        "answers_question_if_named": matched.questions.at(places - 1) * follows * (1 - unnamed),
        "words_after_if_named": near[:, 1] * (1 - unnamed),
        "dated_if_named": days.at(places) * (1 - unnamed),
        "speaker_named": np.full(len(places), 1 - unnamed),
    }
    if meaning is not None:
        close = meaning.at(passages.keys)
        found["meaning"], found["meaning_of_machine"] = close * person, close * machine
        found["meaning_before"] = _by_message(meaning).at(places - 1) * follows
    return found


def _by_message(scores: Scores) -> Scores:
    """Turn scores by passage key into scores by place, taking each message's best passage."""
    places, first = np.unique(scores.numbers >> PLACE_SHIFT, return_index=True)
    return Scores(places, np.maximum.reduceat(scores.values, first) if len(first) else scores.values)
