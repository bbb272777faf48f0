"""The findings for runs that were stopped, from logs that no rank wrote."""

from mpikit.diagnose.endings import Stop, timeout
from mpikit.trace.build import build
from mpikit.trace.events import At, Begin, Unchecked


def test_a_hang_in_a_later_loop_of_timeit_gets_advice_that_finds_it():
    log = [Begin(0, "host"), Unchecked("the later loops of %timeit", 1, blind=True), At(1)]
    finding = timeout(build("%timeit -n 2 comm.recv()", [log], 5), Stop("timeout", 5))
    assert "loop of %timeit that is not recorded" in finding.message
    assert "--strict" in finding.advice
