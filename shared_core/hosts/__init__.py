"""Prompts for hosts that keep the conversation themselves and hand over the whole list each time."""

from shared_core.hosts.fitter import Fitter

__all__ = ["Fitter"]
