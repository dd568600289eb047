"""Strategies pick the steps that stay word for word."""

from shared_core.strategies.base import Strategy
from shared_core.strategies.recency import TokenBudget

__all__ = ["Strategy", "TokenBudget"]
