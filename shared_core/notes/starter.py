"""The files of a new folder."""

import json

from shared_core.notes import names
from shared_core.policies.tasks import STARTER

# The index and the notes are sent to the model, so their guidance is in comments, which are not.
_INDEX = """\
# Index
<!-- ctxwin: sent with every request. Say who you are and what is where, in under 1 KB. -->
- ops: servers, deployments and fixes
- stock: holdings and watch lists
"""

_RULES = """\
# Rules for these notes

- Keep INDEX.md under 1 KB: every request pays for it.
- Give each subject one file, `<domain>/<domain>.md`, and name it in tasks.json.
- Put what matters most at the top. A long file is cut from the end.
- Write down what stays true: settings, paths, fixes that were checked, lessons.
- Leave passwords and keys out: notes are sent to the model.
"""

_SESSION_RULES = """\
# Rules for this folder

- ctxwin writes latest-summary.md, at most 2 KB, and a new session starts from it.
- The summary before it is kept as `<date>-summary.md`.
- You may edit any of them. An edited file is archived like the others, and never deleted.
- Leave the first line in place: it lets forgetting find the file.
"""

_NOTES = """\
<!-- ctxwin: sent while a task of this domain is the current one. Put what matters most first. -->
"""


def starter_files() -> dict[str, str]:
    return {
        names.INDEX: _INDEX,
        names.RULES: _RULES,
        names.TASKS: json.dumps(STARTER, ensure_ascii=False, indent=2) + "\n",
        names.SESSION_RULES: _SESSION_RULES,
        names.domain_file("ops"): _NOTES,
        names.domain_file("stock"): _NOTES,
    }
