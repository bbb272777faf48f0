"""`python -m mpikit` is the `mpikit` command."""

import contextlib
import os
import sys

if __name__ == "__main__":
    # -m puts the working folder first, where a learner's random.py would shadow Python's own.
    # It stays if it is a checkout, from which mpikit itself may have been imported.
    with contextlib.suppress(FileNotFoundError):  # `main` explains a deleted working folder
        if sys.path[0] == os.getcwd() and not os.path.isdir("mpikit"):
            del sys.path[0]

    from mpikit.cli import main

    sys.exit(main())
