"""Fit tqdm to a rank, when the program imports it."""

import sys

from mpikit.record.after_import import AfterImport


def adapt_tqdm() -> None:
    """From now on, tqdm starts no thread in this process, and all its bars are text."""
    if "tqdm" in sys.modules:
        _adapt()
    else:
        sys.meta_path.insert(0, AfterImport("tqdm", _adapt))


def _adapt() -> None:
    import tqdm

    from mpikit.record.program import text_bars

    # Any thread might still send a message, so no deadlock could be proved beside its monitor.
    tqdm.tqdm.monitor_interval = 0
    sys.modules["tqdm.notebook"] = text_bars
    vars(tqdm)["notebook"] = text_bars
