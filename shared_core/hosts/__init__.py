"""Support for hosts: frameworks that keep the conversation themselves and pass us the whole list."""

from shared_core.hosts.fitter import Fitter

__all__ = ["Fitter"]
