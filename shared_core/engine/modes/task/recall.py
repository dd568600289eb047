"""Recalls from the current task, and from other tasks and sessions only if they match the question better."""

from collections.abc import Collection, Hashable
from typing import NamedTuple

from shared_core.engine.log_reader import LogReader
from shared_core.messages import Message, aware
from shared_core.policies.tasks.board import Board, given_task
from shared_core.policies.tasks.subject import closeness, enough, subject_of
from shared_core.policies.tasks.types import spoken
from shared_core.recall import Hit, Recalled, Recaller
from shared_core.text.cues import plainly_asks
from shared_core.text.index.marks import corrects
from shared_core.text.index.words import searchable_text

_HITS = 24
_MOST_FOREIGN = 3
_FOREIGN_TOKENS = 400


class Question(NamedTuple):
    text: str
    before: int
    """Only messages with a lower number are recalled."""
    message: Message | None
    asked: bool
    """Whether the caller gave it as the query, which makes any text a question."""

    @property
    def subject(self) -> frozenset[str]:
        return subject_of(self.text) if self.asked or plainly_asks(self.text) else frozenset()

    @property
    def confined(self) -> bool:
        """Whether the caller named the message's task, which keeps recall out of other tasks."""
        return bool(self.message and given_task(self.message))


class TaskRecall:
    def __init__(self, log: LogReader, everywhere: Recaller) -> None:
        self._log, self._everywhere = log, everywhere
        self._here = everywhere.within_session()

    def block(
        self, board: Board, question: Question, shown: Collection[int], tokens: int, answered: int
    ) -> Recalled | None:
        """Recall for `question`. `answered` scores how well the notes and summary already match it."""
        log, rules = self._log, self._log.settings.rules
        tasks = {board.current.id, *board.named_in(question.text)}
        foreign = self._foreign(board, tasks, question, answered)
        marks = {_mark(hit.message) for hit in foreign}
        own = [hit.message for hit in foreign if hit.session_id == log.key.session_id]
        replies = {
            (message.seq or 0) + 1 for message in own if message.role == "user" and plainly_asks(message.text)
        }
        theirs, wide = {board.task_of(message.seq or 0) for message in own}, len(own) < len(foreign)

        def barred(message: Message) -> bool:
            seq = message.seq or 0
            if rules and rules.has_expired(message, log.now()):
                return True
            if not foreign:
                return board.task_of(seq) not in tasks
            if _mark(message) in marks:
                return False
            return wide or board.task_of(seq) not in theirs or not (seq in replies or corrects(message.text))

        return (self._everywhere if wide else self._here).recall(
            question.text,
            before=question.before,
            shown=shown,
            tokens=min(tokens, _FOREIGN_TOKENS) if foreign else tokens,
            now=(question.message and question.message.created_at) or log.now(),
            asked=question.asked,
            barred=barred,
        )

    def _foreign(self, board: Board, tasks: set[str], question: Question, answered: int) -> list[Hit]:
        """The messages of other tasks and sessions that speak of the question more closely than its own."""
        log, subject = self._log, question.subject
        others = len(board.tasks) > 1 and not question.confined
        if not subject or not (others or (log.settings.long_term and log.key.user_id is not None)):
            return []
        found, mine, kind = [], answered, board.current.id
        for hit in self._everywhere.search(spoken(question.text), _HITS):
            here, seq = hit.session_id == log.key.session_id, hit.message.seq or 0
            if here and seq >= question.before:
                continue
            close = closeness(subject, searchable_text(hit.message))
            if here and board.task_of(seq) in tasks:
                mine = max(mine, close)
            elif others if here else _may_cross(hit.message, question, kind):
                found.append((close, hit))
        least = max(enough(subject), mine + 1, *(close for close, _ in found))
        closest = [hit for close, hit in found if close >= least]
        if least > 1:  # Of several that are this close, the newest has the last word.
            closest.sort(key=lambda hit: aware(hit.message.created_at or log.now()), reverse=True)
        return closest[:_MOST_FOREIGN]


def _may_cross(message: Message, question: Question, task: str) -> bool:
    """Whether a message of another session is open to this question."""
    given = given_task(message)
    return not (question.confined and given) or task.upper().startswith(given.upper())


def _mark(message: Message) -> Hashable:
    """Tells messages of different sessions apart, which a number alone does not."""
    return message.seq, message.created_at, message.text
