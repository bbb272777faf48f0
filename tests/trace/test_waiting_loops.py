from textwrap import dedent

import pytest

from mpikit.trace.build import build
from mpikit.trace.waiting_loops import WaitingLoops


def loops_and_marked_line(source):
    text = dedent(source)
    (line,) = (i for i, code in enumerate(text.split("\n"), start=1) if "look" in code)
    return WaitingLoops(build(text, [[]])), line


@pytest.mark.parametrize(
    "source",
    [
        "while not seen:\n    look()",
        "for i in range(9):\n    look()\n    if seen:\n        break",
        "while tries < 9 and not seen:\n    look()\n    tries += 1",
        "def inner():\n    look()\ndef outer():\n    inner()\nwhile outer():\n    pass",
        "class A:\n    def ready(self):\n        look()\nwhile not a.ready:\n    pass",
        "def wait(test):\n    while test():\n        pass\ndef ready():\n    look()\nwait(ready)",
    ],
)
def test_a_line_may_wait_in_a_loop_that_a_test_ends(source):
    loops, line = loops_and_marked_line(source)
    assert loops.around(line, ())


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(9):\n    look()",
        "while step < steps:\n    look()\n    step += 1",
        "while not seen:\n    pass\nlook()",
        "def once():\n    look()\nwhile not seen:\n    pass\nonce()",
    ],
)
def test_a_line_does_not_wait_in_a_counted_loop_or_outside_any(source):
    loops, line = loops_and_marked_line(source)
    assert not loops.around(line, ())


@pytest.mark.parametrize(
    ("polled", "used", "is_flag"),
    [
        ("cells[FLAG]", "cells[FLAG]", True),
        ("cells[FLAG]", "cells[DATA]", False),
        ("cells[0]", "cells", False),
        ("cells[source]", "cells[3]", True),
        ("cells[source]", "others[source]", False),
    ],
)
def test_a_flag_is_also_known_outside_its_loop(polled, used, is_flag):
    loops, line = loops_and_marked_line(f"while {polled} == 0:\n    pass\nlook({used})")
    assert loops.names_a_flag(line, ()) == is_flag
