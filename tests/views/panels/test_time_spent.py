"""The "Time" panel."""

from mpikit.trace.time_use import USES
from mpikit.views.panels.time_spent import time_table


def test_the_key_stands_above_the_table_so_that_a_narrow_window_shows_it():
    seconds = dict.fromkeys(USES, 0.0) | {"computing": 1.0, "late sender": 2.0}
    key, _, figures = time_table([seconds]).partition("<table")
    assert [use for use in USES if use in key] == ["computing", "late sender"]
    assert "2 s" in figures
