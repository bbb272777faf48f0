"""Fit tqdm to a rank, when the program imports it."""

import sys
from contextlib import AbstractContextManager

from mpikit.record.after_import import after_import


def adapting_tqdm() -> AbstractContextManager[None]:
    """Within the block, tqdm starts no thread, and all its bars are text."""
    if "tqdm" in sys.modules:
        _adapt()
    return after_import("tqdm", _adapt)


def _adapt() -> None:
    import tqdm

    from mpikit.record.program import text_bars

    # Any thread might still send a message, so no deadlock could be proved beside its monitor.
    tqdm.tqdm.monitor_interval = 0
    sys.modules["tqdm.notebook"] = text_bars
    vars(tqdm)["notebook"] = text_bars
