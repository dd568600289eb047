"""Runs the `ctxwin` command for `python -m shared_core.cli`."""

import sys

from shared_core.cli import main

sys.exit(main())
