import threading

from tests.chats import assert_sendable, chat, origins, talk, text_of, user, window


class Held:
    """A summarizer that answers only once it is let go."""

    def __init__(self):
        self.go, self.calls = threading.Event(), 0

    def __call__(self, _prompt):
        self.calls += 1
        assert self.go.wait(30)
        return "Written in the background."


def test_no_turn_waits_for_the_summary_and_each_still_fits():
    summarizer = Held()
    subject = window(policy="summary", summarizer=summarizer, background=True)
    for prompt in talk(subject, chat(60)):
        assert_sendable(prompt, 1000)
    assert not subject.flush(0.01)
    assert subject.stats().compactions == 0
    summarizer.go.set()
    assert subject.flush(30)
    assert summarizer.calls == 1
    assert "Written in the background." in text_of(subject.build())
    assert subject.flush(30)
    assert len(subject.history()) == 120


def test_the_summary_is_ready_before_anything_has_to_be_left_out():
    subject = window(policy="summary", summarizer=lambda _: "Notes.", background=True)
    for message in chat(60):
        subject.add(message)
        prompt = subject.build()
        assert "summary" not in origins(prompt) or "Notes." in prompt.messages[0].text
        subject.flush(30)
    assert subject.stats().compactions > 2


def test_a_window_for_each_request_starts_one_job_which_outlives_it(tmp_path):
    summarizer = Held()
    options = {"policy": "summary", "summarizer": summarizer, "background": True, "store": tmp_path / "c.db"}
    for messages in (chat(22), [user()], [user()]):
        with window(**options) as subject:
            subject.add_many(messages)
            subject.build()
    summarizer.go.set()
    with window(**options) as subject:
        assert subject.flush(30)
        assert (summarizer.calls, subject.stats().compactions) == (1, 1)
