import pytest

from mpikit.diagnose.messages import signatures_differ
from mpikit.trace.events import Data

INT = ("int32", 4)
REAL = ("float64", 8)


@pytest.mark.parametrize(
    ("sent", "room", "nbytes", "differ"),
    [
        ((INT, REAL), (INT, REAL, INT, REAL), 48, False),
        ((INT, REAL), (INT, REAL, REAL), 12, False),
        ((INT, REAL), (INT, REAL, REAL), 24, True),
        ((INT,), (("int32", 400),), 10**9, False),
        ((INT,), (REAL,), 0, False),
        ((("packed", 1),), (REAL,), 8, False),
        ((("byte", 1),), (REAL,), 8, True),
        ((("char", 1),), (("uint8", 1),), 8, False),
    ],
)
def test_signatures_are_compared_as_sequences_of_basic_types(sent, room, nbytes, differ):
    assert signatures_differ(Data(0, "", 0, sent), Data(0, "", 0, room), nbytes) == differ
