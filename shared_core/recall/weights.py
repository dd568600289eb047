"""What each feature adds to a passage's score. `python -m benchmarks.ranker` fits and writes this table.

A score is about the log of the odds that a passage is needed, less the log of its length.
The second column applies with embeddings.
"""

WEIGHTS = {
    "bias": (-9.13, -7.0),
    "words": (4.04, 3.5),
    "some_words": (0.04, 0.0),
    "words_if_named": (-1.37, 0.0),
    "share_of_query": (3.44, 1.0),
    "words_of_machine": (-0.69, 0.0),
    "message_words": (0.04, 1.0),
    "person_message_words": (0.3, 0.8),
    "sitting_words": (0.98, 1.2),
    "answers_question": (2.43, 2.5),
    "machine_answers": (1.22, 0.5),
    "words_before": (0.55, 0.0),
    "words_two_before": (-0.05, 0.0),
    "words_after": (0.21, 0.0),
    "words_two_after": (-0.35, 0.0),
    "other_speaker": (-2.59, -2.3),
    "dated": (1.91, 3.2),
    "machine": (-3.47, -1.3),
    "machine_asked_for": (3.24, 3.7),
    "first_person": (0.38, 2.0),
    "first_person_if_named": (0.53, 0.0),
    "tells_time": (0.11, 0.0),
    "personal": (1.42, 1.0),
    "personal_for_advice": (-0.27, 0.5),
    "liking_for_advice": (2.4, 2.0),
    "time_asked_for": (0.95, 1.3),
    "first_passage": (0.38, 1.0),
    "opens_sitting": (0.65, 0.9),
    "size": (-1.67, -2.0),
    "size_if_named": (-0.42, 0.0),
    "speaker_named": (0.68, 0.0),
    "meaning": (0.0, 3.0),
    "meaning_of_machine": (0.0, 3.0),
    "meaning_before": (0.0, 3.0),
}
