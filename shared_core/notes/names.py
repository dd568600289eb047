"""The notes folder's file names, and checks that keep paths inside it."""

import hashlib
import os
import re
import unicodedata
from pathlib import Path

from shared_core.errors import CtxwinError, InvalidOptionError

INDEX, RULES, TASKS = "index/INDEX.md", "index/RULES.md", "index/tasks.json"
SESSIONS, USERS = "sessions", "users"
LATEST, SESSION_RULES = "sessions/latest-summary.md", "sessions/SESSION-RULES.md"

_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_PLAIN_USER = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_DOMAIN = re.compile(r"[^\W_][\w-]{0,59}")


class NotesError(CtxwinError):
    """A file in the notes folder cannot be written, deleted or understood."""


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:length]


def user_folder(user_id: str) -> str:
    """A folder name that is unique to `user_id`, even where the file system ignores case or accents."""
    if _PLAIN_USER.fullmatch(user_id) and not _DEVICE.fullmatch(user_id):
        return user_id
    readable = "-".join(re.findall("[a-z0-9]+", user_id[:24].lower())) or "user"
    return f"{readable}+{digest(user_id, 32)}"


def is_domain(name: object) -> bool:
    if not isinstance(name, str) or not _DOMAIN.fullmatch(name):
        return False
    folded = unicodedata.normalize("NFKC", name).upper().casefold()
    return folded not in ("index", SESSIONS, USERS) and not _DEVICE.fullmatch(folded)


def domain_file(domain: str) -> str:
    if not is_domain(domain):
        raise InvalidOptionError(
            f"{domain!r:.70} cannot name notes. Use up to 60 letters, digits, - and _, such as 'ops', "
            "and not index, sessions, users or the name of a Windows device."
        )
    return f"{domain}/{domain}.md"


def is_direct(path: Path) -> bool:
    """Whether no link lies on the way to `path`, which starts with a resolved folder."""
    return os.path.normcase(os.path.realpath(path)) == os.path.normcase(path)


def direct(path: Path) -> Path:
    if not is_direct(path):
        raise NotesError(f"{path} is behind a link, and links are not followed. Put the real one there.")
    return path
