"""What each feature adds to a passage's score. `python -m benchmarks.ranker` fits and writes this table.

A score is about the log of the odds that the passage is needed. The second column applies with embeddings.
"""

WEIGHTS = {
    "bias": (-7.0, -7.0),
    "words": (3.5, 3.5),
    "share_of_query": (1.0, 1.0),
    "words_of_machine": (0.0, 0.0),
    "message_words": (1.0, 1.0),
    "person_message_words": (0.8, 0.8),
    "sitting_words": (1.2, 1.2),
    "answers_question": (2.5, 2.5),
    "machine_answers": (0.5, 0.5),
    "nearby_words": (0.8, 0.8),
    "other_speaker": (-2.3, -2.3),
    "dated": (3.2, 3.2),
    "machine": (-1.3, -1.3),
    "machine_asked_for": (3.7, 3.7),
    "first_person": (2.0, 2.0),
    "personal": (1.0, 1.0),
    "personal_for_advice": (0.5, 0.5),
    "liking_for_advice": (2.0, 2.0),
    "time_asked_for": (1.3, 1.3),
    "first_passage": (1.0, 1.0),
    "opens_sitting": (0.9, 0.9),
    "size": (-2.0, -2.0),
    "size_if_named": (0.0, 0.0),
    "speaker_named": (0.0, 0.0),
    "meaning": (0.0, 3.0),
    "meaning_of_machine": (0.0, 3.0),
    "meaning_before": (0.0, 3.0),
}
