import sys

from shared_core.cli import main

sys.exit(main())
