"""What each feature adds to a passage's score. `python -m benchmarks.ranker` fits and writes this table.

A score is about the log of the odds that a passage is needed, less the log of its length.
The second column applies with embeddings.
"""

WEIGHTS = {
    "bias": (-9.61, -7.0),
    "words": (3.0, 3.5),
    "some_words": (0.8, 0.0),
    "words_if_named": (-1.95, 0.0),
    "share_of_query": (3.57, 1.0),
    "words_of_machine": (-0.79, 0.0),
    "message_words": (-0.23, 1.0),
    "person_message_words": (0.71, 0.8),
    "sitting_words": (0.95, 1.2),
    "sitting_words_if_named": (1.23, 0.0),
    "answers_question": (1.65, 2.5),
    "machine_answers": (0.86, 0.5),
    "words_before": (0.83, 0.0),
    "words_two_before": (0.14, 0.0),
    "words_two_before_if_named": (1.52, 0.0),
    "words_after": (0.53, 0.0),
    "other_speaker": (-2.28, -2.3),
    "dated": (1.63, 3.2),
    "machine": (-2.77, -1.3),
    "machine_asked_for": (2.86, 3.7),
    "first_person": (0.23, 2.0),
    "first_person_if_named": (0.55, 0.0),
    "tells_time": (0.27, 0.0),
    "personal": (1.51, 1.0),
    "personal_for_advice": (-0.23, 0.5),
    "liking_for_advice": (2.83, 2.0),
    "time_asked_for": (0.63, 1.3),
    "first_passage": (0.63, 1.0),
    "opens_sitting": (0.7, 0.9),
    "size": (-1.5, -2.0),
    "size_if_named": (-0.76, 0.0),
    "speaker_named": (0.23, 0.0),
    "meaning": (0.0, 3.0),
    "meaning_of_machine": (0.0, 3.0),
    "meaning_before": (0.0, 3.0),
}
