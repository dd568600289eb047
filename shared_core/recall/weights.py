"""What each feature adds to a passage's score. `python -m benchmarks.ranker` fits and writes this table.

A score is about the log of the odds that the passage is needed. The second column applies with embeddings.
"""

WEIGHTS = {
    "bias": (-9.0, -7.0),
    "words": (4.08, 3.5),
    "share_of_query": (3.27, 1.0),
    "words_of_machine": (-0.42, 0.0),
    "message_words": (-0.41, 1.0),
    "person_message_words": (0.45, 0.8),
    "sitting_words": (1.04, 1.2),
    "answers_question": (3.06, 2.5),
    "machine_answers": (1.56, 0.5),
    "nearby_words": (-0.3, 0.8),
    "other_speaker": (-2.58, -2.3),
    "dated": (1.92, 3.2),
    "machine": (-3.4, -1.3),
    "machine_asked_for": (3.23, 3.7),
    "first_person": (0.42, 2.0),
    "personal": (1.44, 1.0),
    "personal_for_advice": (-0.31, 0.5),
    "liking_for_advice": (2.33, 2.0),
    "time_asked_for": (1.0, 1.3),
    "first_passage": (0.34, 1.0),
    "opens_sitting": (0.68, 0.9),
    "size": (-0.61, -2.0),
    "size_if_named": (0.73, 0.0),
    "speaker_named": (0.47, 0.0),
    "meaning": (0.0, 3.0),
    "meaning_of_machine": (0.0, 3.0),
    "meaning_before": (0.0, 3.0),
}
