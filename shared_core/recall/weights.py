"""What each feature adds to a passage's score. `python -m benchmarks.ranker` fits and writes this table.

A score is about the log of the odds that a passage is needed, less the log of its length.
The second column applies with embeddings.
"""

WEIGHTS = {
    "bias": (-9.64, -7.0),
    "words": (2.91, 3.5),
    "some_words": (0.86, 0.0),
    "words_if_named": (-1.97, 0.0),
    "share_of_query": (3.6, 1.0),
    "words_of_machine": (-0.8, 0.0),
    "message_words": (-0.17, 1.0),
    "person_message_words": (0.68, 0.8),
    "sitting_words": (0.95, 1.2),
    "sitting_words_if_named": (1.23, 0.0),
    "answers_question": (1.65, 2.5),
    "machine_answers": (0.83, 0.5),
    "words_before": (0.83, 0.0),
    "words_two_before": (0.14, 0.0),
    "words_two_before_if_named": (1.52, 0.0),
    "words_after": (0.52, 0.0),
    "other_speaker": (-2.28, -2.3),
    "dated": (1.62, 3.2),
    "machine": (-2.8, -1.3),
    "machine_asked_for": (2.85, 3.7),
    "first_person": (0.19, 2.0),
    "first_person_if_named": (0.55, 0.0),
    "tells_time": (0.28, 0.0),
    "personal": (1.53, 1.0),
    "personal_for_advice": (-0.32, 0.5),
    "liking_for_advice": (3.02, 2.0),
    "time_asked_for": (0.65, 1.3),
    "first_passage": (0.65, 1.0),
    "opens_sitting": (0.72, 0.9),
    "size": (-1.44, -2.0),
    "size_if_named": (-0.77, 0.0),
    "speaker_named": (0.25, 0.0),
    "meaning": (0.0, 3.0),
    "meaning_of_machine": (0.0, 3.0),
    "meaning_before": (0.0, 3.0),
}
