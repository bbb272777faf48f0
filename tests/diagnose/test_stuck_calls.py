import generated
import pytest
from generated import Act

from mpikit.diagnose.stuck_calls import deadlocked
from mpikit.trace.build import build


@pytest.mark.parametrize(("tag", "stuck_ranks"), [(0, []), (7, [0, 1])])
def test_a_send_may_yet_go_to_a_pending_wildcard_that_fits_it(tag, stuck_ranks):
    acts = [
        Act(1, "Irecv", 0, wild="source", request="pending"),
        Act(0, "Ssend", 1, tag, hangs=True),
        Act(1, "Barrier", hangs=True),
    ]
    trace = build("", generated.logs(acts, 2))
    assert [call.rank for call in deadlocked(trace)] == stuck_ranks
