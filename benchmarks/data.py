"""The public data sets, read from the user's folder as OpenAI-format messages."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.errors import BenchmarkError

Message = dict[str, Any]
T = TypeVar("T")

_UNANSWERABLE = 5  # LoCoMo's category of questions that the chat does not answer


@dataclass(frozen=True)
class Source:
    pattern: str
    credit: str

    def __str__(self) -> str:
        return f"{self.pattern}: {self.credit}"


LOCOMO = Source(
    "locomo/*.json",
    "chats of LoCoMo (Maharana et al., ACL 2024; github.com/snap-research/locomo), one a file, "
    "with the keys qa, session_N and session_N_date_time",
)
TAU = Source(
    "tau-airline.json",
    "gpt-4o airline runs of τ-bench (Sierra; github.com/sierra-research/tau-bench), "
    "as a list of objects with the key traj",
)
SOURCES = (LOCOMO, TAU)


@dataclass(frozen=True)
class Question:
    text: str
    evidence: list[str]
    """The text of each message that the answer rests on."""


@dataclass(frozen=True)
class Chat:
    messages: list[Message]
    questions: list[Question]


class Data:
    def __init__(self, folder: Path | None) -> None:
        if folder and not folder.is_dir():
            raise BenchmarkError(f"{folder} is not a folder. --help shows what --data should hold.")
        self._folder = folder

    def files(self, source: Source) -> list[Path]:
        return sorted(self._folder.glob(source.pattern)) if self._folder else []

    def chats(self) -> list[Chat]:
        return [_read(path, LOCOMO, _chat) for path in self.files(LOCOMO)]

    def agent_runs(self) -> list[list[Message]]:
        return [run for path in self.files(TAU) for run in _read(path, TAU, _runs)]


def _read(path: Path, source: Source, parse: Callable[[Any], T]) -> T:
    try:
        return parse(json.loads(path.read_bytes()))
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise BenchmarkError(f"cannot read {path} ({cause}). Expected {source}.") from error


def _runs(document: Any) -> list[list[Message]]:
    return [run["traj"] for run in document]


def _chat(document: Any) -> Chat:
    opener = document["session_1"][0]["speaker"]
    messages, said = [], {}
    for session in takewhile(document.__contains__, (f"session_{n}" for n in count(1))):
        began = datetime.strptime(document[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in document[session]:
            said[turn["dia_id"]] = turn["text"]
            messages.append(_message(turn, opener, began))
    questions = []
    for item in document["qa"]:
        # Some labels hold several ids in one string, and a few name a message that does not exist.
        cited = said.keys() & re.findall(r"D\d+:\d+", str(item["evidence"]))
        if cited and item["category"] != _UNANSWERABLE:
            questions.append(Question(item["question"], [said[key] for key in sorted(cited)]))
    return Chat(messages, questions)


def _message(turn: Any, opener: str, when: datetime) -> Message:
    caption = turn.get("blip_caption")
    return {
        "role": "user" if turn["speaker"] == opener else "assistant",
        "name": turn["speaker"],
        "content": f"{turn['text']} [photo: {caption}]" if caption else turn["text"],
        "created_at": when.isoformat(),
    }
