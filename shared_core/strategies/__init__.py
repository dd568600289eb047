"""Strategies pick the steps that stay word for word."""

from shared_core.strategies.base import Strategy
from shared_core.strategies.priority import Priority
from shared_core.strategies.recency import SlidingWindow, TokenBudget
from shared_core.strategies.vote import WeightedVote

__all__ = ["Priority", "SlidingWindow", "Strategy", "TokenBudget", "WeightedVote"]
