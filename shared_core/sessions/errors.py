"""What goes wrong with a file of sessions."""

from shared_core.errors import CtxwinError


class SessionFileError(CtxwinError, ValueError):
    """A file of sessions cannot be written, read or restored."""

    line: int | None = None
    """The line at fault, from 1, if one is."""

    @classmethod
    def at(cls, line: int, cause: str) -> "SessionFileError":
        error = cls(f"line {line}: {cause}")
        error.line = line
        return error
