"""Stores the compaction that is due. This is the only file in the folder that writes to the log."""

from functools import partial

from shared_core.engine.budget import Frame
from shared_core.engine.compaction.proposal import proposal
from shared_core.engine.compaction.summary import without_model
from shared_core.engine.log import Log
from shared_core.engine.view import View
from shared_core.records import Compaction
from shared_core.runtime.replay import once

_ATTEMPTS = 3


def settle(
    log: Log, view: View, frame: Frame, *, manual: bool = False, use_model: bool = True
) -> tuple[View, Compaction | None]:
    """Run and store a compaction if one is due. Returns the resulting view, and the compaction or None."""
    reader = log if use_model else without_model(log)
    for _ in range(_ATTEMPTS):
        compacted = once((log, "proposal"), partial(proposal, reader, view, frame, manual=manual))
        if compacted is None or compacted.checkpoint is None:
            break
        if once((log, "commit"), partial(log.commit, compacted.checkpoint, compacted)):
            log.write_notes(compacted)
            return compacted, compacted.checkpoint.event
        view = log.first_view()
    return view, None
