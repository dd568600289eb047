"""The `ctxwin` command."""

from shared_core.cli.app import main

__all__ = ["main"]
