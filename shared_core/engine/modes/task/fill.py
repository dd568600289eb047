"""Fills a prompt with the current task's notes, summary and last turns. Nothing here is stored."""

from collections.abc import Sequence

from shared_core.engine.budget import Frame
from shared_core.engine.build.fill import StandardFiller
from shared_core.engine.compaction.plan import limits_of, slide
from shared_core.engine.compaction.summary import without_model
from shared_core.engine.draft import Draft, draft_of
from shared_core.engine.log_reader import LogReader
from shared_core.engine.modes.task.board import advanced, board_at, having_read, policy_of, types_of
from shared_core.engine.modes.task.last_turns import in_order, turns_of, within
from shared_core.engine.modes.task.latest_summary import carried
from shared_core.engine.modes.task.pages import Pages
from shared_core.engine.modes.task.recall import Question, TaskRecall
from shared_core.engine.modes.task.summaries import by_task
from shared_core.engine.shorten_view import excess
from shared_core.engine.view import View, open_turn, summarised, with_steps
from shared_core.messages import Message, evolve
from shared_core.policies.tasks.board import Board, type_of
from shared_core.policies.tasks.keepsakes import is_common
from shared_core.policies.tasks.subject import closeness
from shared_core.recall import Recalled, Recaller
from shared_core.records import SummaryItem
from shared_core.strategies.steps import Step, tokens_of

_AIM, _AIM_AT_FIRST = 0.62, 0.32
"""The share of the room that a prompt takes, and a session's first one. The rest is for tool loops."""
_SMALL_ROOM = 1800
"""So much is used if the room has it, whatever the share."""
_LEAST_PAGES = 600
"""For the index and the notes, beside a long question."""
_LEAST_SPARE = 500
"""Likewise, for the summary and the last turns."""
_SUMMARY_SHARE = 0.35
"""Of that, what long turns leave to the summary."""
_LEAST_RECALL = 300
_INDEX_TOKENS = 500
_FENCE = 30


class TaskFiller(StandardFiller):
    def __init__(self, log: LogReader, recaller: Recaller) -> None:
        super().__init__(log, recaller)
        self._policy, self._pages = policy_of(log), Pages(log.settings.counter)
        self._recall = TaskRecall(log, recaller)
        self._board: tuple[object, Board] = (None, Board())

    def task(self, view: View) -> str | None:
        return self.board(view).current.id or None

    def board(self, view: View) -> Board:
        """The task assignments of the stored messages, cached between prompts."""
        head, (mark, board) = view.head, self._board
        now = (head.epoch, head.checkpoint, types_of(self.log))
        known = mark == now and board.seq <= head.seq
        board = advanced(self.log, board, head.seq) if known else board_at(self.log, view, head.seq)
        self._board = (now, board)
        return board

    def filled(self, view: View, stored: View, frame: Frame, query: str | None) -> Draft:
        counter, policy = self.settings.counter, self._policy
        board, question, unfinished = self._situation(view, query)
        turns = turns_of(self.log, view, board, policy.keep_turns, unfinished=unfinished)
        opened = turns.pop() if unfinished else []
        held = [step for step in view.steps if step.pinned and step not in opened]
        past = list(filter(None, ([step for step in turn if not step.pinned] for turn in turns)))

        # Sized by the question alone, so that the prompt's head stays as it is through a tool loop.
        room, needed = frame.room - view.systems.extra, tokens_of([*held, *opened[:1]])
        first = not view.omits and len(view.steps) == len(opened)
        aim = max(int(room * _AIM), min(_SMALL_ROOM, room * 9 // 10))
        for_pages = min((room - needed) // 2, max(_LEAST_PAGES, aim - needed - _LEAST_SPARE))
        view = self._with_pages(view, board, question, for_pages)
        pages = sum(page.tokens for page in (view.index_page, view.notes_page) if page)
        aim = min(aim, max(int(room * _AIM_AT_FIRST), _SMALL_ROOM)) if first else aim
        spare = max(0, aim - needed - pages, min(_LEAST_SPARE, (room - needed - pages) * 4 // 5))

        latest = self.log.notes.latest_summary() if self.log.notes else ""
        whole = sum(map(tokens_of, past))
        rest = view.tokens - tokens_of(opened) + len(latest) // 3 - (0 if view.omits else whole)
        rest = spare if whole > spare else max(0, rest) or view.omits * spare
        for_summary = min(policy.summary_tokens, int(spare * _SUMMARY_SHARE), rest)
        for_recall = min(_LEAST_RECALL, spare // 4) if rest else 0
        past = within(past, spare - for_summary - for_recall, self.settings)
        steps = in_order([*held, *(step for turn in past for step in turn), *opened], view)
        spare -= sum(map(tokens_of, past))

        items = self._items(view, board, steps, frame)
        texts = [entry.message.text for step in steps if step not in opened for entry in step.shown]
        subject = question.subject if question and not question.confined else frozenset()
        earlier = carried(latest, view.items, board, subject, "\n".join([*texts, *(i.text for i in items)]))
        view, block = with_steps(view, steps), None
        if question:
            tokens = min(policy.recall_cap(room), max(for_recall, spare - for_summary))
            block = self._recalled(view, board, question, earlier, tokens)
        tokens = max(0, min(policy.summary_tokens, spare - (block.tokens if block else 0)))
        protected = sum(item.tokens + 2 for item in items if item.kind == "protected")
        view = summarised(view, [*earlier, *items], tokens + protected + _FENCE * bool(protected), counter)

        view, inner = slide(view, self.settings), frame._replace(room=frame.room - pages)
        if excess(view, inner.room, counter) > 0:
            view = self._made_to_fit(view, inner)
        if block and excess(view, inner.room - block.tokens, counter) > 0:
            block = None
        return draft_of(
            self.settings.counter, view, frame, block, open_turn(view) if opened else len(view.steps)
        )

    def _recalled(
        self, view: View, board: Board, question: Question, earlier: Sequence[SummaryItem], tokens: int
    ) -> Recalled | None:
        said = [*(item.text for item in earlier), view.notes_page.message.text if view.notes_page else ""]
        answered = closeness(question.subject, "\n".join(said)) if question.subject else 0
        pairs = (pair for step in view.steps for pair in zip(step.entries, step.shown, strict=True))
        whole = {stored.seq for stored, shown in pairs if stored is shown}
        return self._recall.block(board, question, whole, tokens, answered)

    def _situation(self, view: View, query: str | None) -> tuple[Board, Question | None, bool]:
        """The board with what is pending, what to recall for, and whether a turn awaits its answer."""
        pending = [entry.message for step in view.steps for entry in step.entries if not entry.seq]
        turn, text = open_turn(view), query if query and query.strip() else None
        message = view.steps[turn].entries[0].message if turn < len(view.steps) else None
        if message is None and text:
            pending.append(Message("user", text))  # The host sends the question itself.
        board = having_read(self.log, self.board(view), pending)
        asked = text is not None and (message is None or text != message.text)
        if query is None and message:
            text = message.text
        before = (message.seq if message else None) or view.head.seq + 1
        return board, Question(text, before, message, asked) if text else None, bool(message or text)

    def _with_pages(self, view: View, board: Board, question: Question | None, tokens: int) -> View:
        folder, task = self.log.notes, board.current
        if folder is None:
            return view
        index, notes = self._pages.index(folder.index(), max(0, min(_INDEX_TOKENS, tokens // 2))), None
        domain = types_of(self.log).domain(type_of(task.id) or "")
        if domain and task.score >= self._policy.threshold:
            tokens = max(0, min(self._policy.notes_tokens, tokens - (index.tokens if index else 0)))
            subject = question.subject if question else frozenset()
            notes = self._pages.notes(domain, folder.notes(domain), tokens, subject)
        return view._replace(index_page=index, notes_page=notes)

    def _items(self, view: View, board: Board, steps: Sequence[Step], frame: Frame) -> list[SummaryItem]:
        """The summary of this task, brought up to date with what is not sent whole."""
        end, sent = view.head.seq + 1, {id(entry) for step in steps for entry in step.shown}
        unsent = [
            message if message.seq else evolve(message, seq=end)
            for step in view.steps
            if not sent.issuperset(map(id, step.shown))
            for message in step.messages
        ]
        items = view.items
        if unsent:
            limits = limits_of(view, frame, self.settings)
            items = by_task(without_model(self.log), board, view, unsent, (), limits)
        task = board.current.id
        return [i for i in items if is_common(i) or (i.first and board.task_of(i.first) == task)]
