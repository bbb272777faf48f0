"""The way to a line in a function is given only where the text allows no other."""

import pytest

from mpikit.views.sole_callers import SoleCallers

FUNCTION = "def swap():\n    comm.Barrier()\n"


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (FUNCTION + "swap()", [3, 2]),
        (FUNCTION + "def main():\n    swap()\nmain()", [5, 4, 2]),
        (FUNCTION + "swap()\nswap()", []),
        (FUNCTION + "swap()\nother = swap", []),
        (FUNCTION + "def unused():\n    swap()", []),
        (FUNCTION + "later = lambda: swap()", []),
        (FUNCTION + "    swap()", []),
        (FUNCTION + "    yield\nswap()", []),
        ("\ncomm.Barrier()", []),
    ],
)
def test_the_way_to_line_2(text, lines):
    assert [frame.line for frame in SoleCallers(text).way_to(2)] == lines
