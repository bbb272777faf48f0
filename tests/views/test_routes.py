"""Where "Step through" puts each rank's end."""

from views.sketch import Rank, sketch

from mpikit.diagnose.finding import Finding, FindingRow
from mpikit.views.routes import routes_of


def test_a_crash_is_on_the_line_of_its_finding_and_not_of_the_last_call():
    trace = sketch(Rank().recv(1, until="never"), Rank().send(1))
    trace.lanes[1].ending = None
    crash = Finding("crash", "rank 1 died", (1,), rows=(FindingRow((1,), 9, "", "died"),))
    routes = routes_of(trace, {}, [crash], live=False)
    ends = [(end.state, routes.places[end.place].name) for (end,) in routes.stops]
    assert ends == [("still in Recv", "line 1"), ("crashed", "line 9")]
    assert routes_of(trace, {}, [], live=True).stops == [[], []]
