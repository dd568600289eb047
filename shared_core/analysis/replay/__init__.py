"""Plays a recorded conversation through a policy, and measures the prompts."""

from shared_core.analysis.replay.engine import KEEP_ALL, POLICIES, call_positions, replay
from shared_core.analysis.replay.runs import Run
from shared_core.analysis.replay.totals import Totals

__all__ = ["KEEP_ALL", "POLICIES", "Run", "Totals", "call_positions", "replay"]
