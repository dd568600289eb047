import pytest

from shared_core import InvalidOptionError, MemoryStore
from tests.chats import chat, talk, window
from tests.stores.fixtures import store  # noqa: F401


def test_the_context_before_each_compaction_is_the_last_prompt_and_what_followed(store):  # noqa: F811
    subject, log = window(policy="summary", store=store), chat(180)
    prompts = talk(subject, log)
    compacting = [n for n, prompt in enumerate(prompts) if prompt.compacted]
    assert len(compacting) > 16
    for n, event in zip(compacting, subject.compactions(), strict=True):
        past = subject.prompt_at(event)
        assert past.to_openai() == prompts[n - 1].to_openai() + log[2 * n - 1 : 2 * n + 1]
        assert past.tokens == event.tokens_before


def test_the_context_at_a_message_is_the_prompt_that_was_sent():
    subject = window(policy="summary")
    for n, prompt in enumerate(talk(subject, chat(60))):
        if not prompt.compacted:
            assert subject.prompt_at(message=2 * n + 1).messages == prompt.messages


def test_it_reads_no_more_than_a_window():
    class Counting(MemoryStore):
        entries = 0

        def read(self, *args):
            found = super().read(*args)
            self.entries += len(found)
            return found

    subject = window(policy="buffer", store=Counting())
    talk(subject, chat(500))
    subject.store.entries = 0
    subject.prompt_at(30)
    assert 0 < subject.store.entries < 50


@pytest.mark.parametrize(
    "arguments", [{}, {"compaction": 99}, {"message": 999}, {"compaction": 1, "message": 1}]
)
def test_a_time_that_never_was_is_refused(arguments):
    subject = window()
    talk(subject, chat(30))
    with pytest.raises(InvalidOptionError):
        subject.prompt_at(**arguments)
