"""The error for an export file that cannot be written or read."""

from shared_core.errors import CtxwinError


class SessionFileError(CtxwinError, ValueError):
    """A file of sessions cannot be written, read or restored."""

    line: int | None = None
    """The number of the faulty line, from 1, or None if no single line is at fault."""

    @classmethod
    def at(cls, line: int, cause: str) -> "SessionFileError":
        error = cls(f"line {line}: {cause}")
        error.line = line
        return error
