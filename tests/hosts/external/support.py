import uuid

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import AIMessage, HumanMessage

from langchain_ctxwin import ContextWindowHistory

SMALL = {"max_tokens": 600, "counter": str.split, "policy": "summary"}


class Listed(BaseChatMessageHistory):
    """A user's own backend, which counts its reads."""

    def __init__(self, rows=(), session_id=None):
        self.rows, self.reads, self.session_id = list(rows), 0, session_id

    @property
    def messages(self):
        self.reads += 1
        return [row.model_copy(deep=True) for row in self.rows]

    def add_messages(self, messages):
        self.rows += messages

    def clear(self):
        self.rows = []


class Lossy(Listed):
    """Keeps the role and the text, and makes up an id at each read."""

    @property
    def messages(self):
        return [type(row)(row.content, id=str(uuid.uuid4())) for row in self.rows]


class Summarizer:
    def __init__(self):
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        return f"Notes number {len(self.prompts)}."


def chat(turns, topic="garden", **fields):
    filler = "and then some more words follow here " * 2
    return [
        kind(f"{topic} {what} {n} {filler}", **fields)
        for n in range(turns)
        for kind, what in ((HumanMessage, "question"), (AIMessage, "answer"))
    ]


def over(store, **options):
    return ContextWindowHistory(store=store, **{**SMALL, **options})


def texts(messages):
    return [message.content for message in messages]
