"""What a window returns: the prompt, a session's figures, and their HTML for notebooks."""

from shared_core.prompt.prompt import Line, Prompt

__all__ = ["Line", "Prompt"]
