"""A folder of Markdown notes that people edit, and to which ctxwin writes summaries."""

from shared_core.notes.folder import NoteFile, NotesFolder, notes_for
from shared_core.notes.names import NotesError

__all__ = ["NoteFile", "NotesError", "NotesFolder", "notes_for"]
