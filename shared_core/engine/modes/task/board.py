"""Works out which task each message belongs to, from a checkpoint and the messages after it."""

import json
from collections.abc import Iterable
from functools import lru_cache

from shared_core.engine.log_reader import LogReader
from shared_core.engine.view import View
from shared_core.messages import Message
from shared_core.policies import TaskPolicy
from shared_core.policies.tasks import TaskTypes
from shared_core.policies.tasks.board import Board

STATE = "tasks"
_PAGE = 512
_DEFAULT = TaskPolicy()


def policy_of(log: LogReader) -> TaskPolicy:
    """The log's task policy, or a default one: the notes folder's summary uses tasks under any policy."""
    policy = log.settings.policy
    return policy if isinstance(policy, TaskPolicy) else _DEFAULT


def types_of(log: LogReader) -> TaskTypes:
    data = policy_of(log).types
    if data is None and log.notes:
        data = log.notes.task_types()
    return _types(json.dumps(data, default=dict))


def board_at(log: LogReader, view: View, upto: int) -> Board:
    """The task assignments as of message `upto`. The whole log is read only if no checkpoint has them."""
    data = view.state.get(STATE)
    return advanced(log, Board.from_data(data) if data and data["seq"] <= upto else Board(), upto)


def advanced(log: LogReader, board: Board, upto: int) -> Board:
    for start in range(board.seq + 1, upto + 1, _PAGE):
        stop = min(start + _PAGE - 1, upto)
        board = having_read(log, board, (entry.message for entry in log.store.read(log.key, start, stop)))
        board.seq = stop
    return board


def having_read(log: LogReader, board: Board, messages: Iterable[Message]) -> Board:
    """A copy of `board` updated with `messages`. Pending messages take the next free numbers."""
    board, types, turns = board.copy(), types_of(log), policy_of(log).keep_turns + 1
    for message in messages:
        board.seq = message.seq or board.seq + 1
        if message.role == "user":
            board.read(message, board.seq, (message.created_at or log.now()).date(), types, turns)
    return board


@lru_cache(maxsize=32)
def _types(data: str) -> TaskTypes:
    return TaskTypes(json.loads(data))
