"""Windows whose first messages have left the prompt, and what a question brings back."""

from datetime import datetime, timedelta

from tests.chats import assistant, user, window

START = datetime(2025, 3, 1, 9)


def filler(exchanges=60):
    pairs = ((user("OK, thanks."), assistant(f"The kitchen is quiet on day {n}.")) for n in range(exchanges))
    return [message for pair in pairs for message in pair]


def at(messages, **offset):
    """`messages`, dated so long after `START`."""
    return [{**message, "created_at": (START + timedelta(**offset)).isoformat()} for message in messages]


def holding(*messages, max_tokens=600, **options):
    subject = window(max_tokens, **{"clock": lambda: START + timedelta(days=100), **options})
    subject.add_many(messages)
    return subject


def block_of(prompt):
    return next((m.text for m in prompt.messages if m.metadata.get("ctxwin") == "recalled"), "")


def recalled(subject, question):
    return block_of(subject.build([user(question)]))


def lines(subject, question):
    """The lines of the block, without its fence and its note."""
    return recalled(subject, question).splitlines()[2:-1]
