import pytest
from views.sketch import Rank, random_run, ring, sketch

from mpikit.diagnose.finding import Finding
from mpikit.trace.events import Done, Leave
from mpikit.trace.families import Family
from mpikit.views.palette import ALARM, GREY
from mpikit.views.scene import CLOCKS, ViewSettings, build_scene
from mpikit.views.timeline.looks import LOOKS


def diagram_of(trace, findings=(), live=False):
    return build_scene(trace, ViewSettings(), findings, live=live).diagram


def labels(diagram, look):
    return [shape.label.replace("|", "") for shape in diagram.layers[look]]


def test_a_ring_has_a_bar_for_each_call_and_an_arrow_for_each_message():
    diagram = diagram_of(ring(3))
    assert labels(diagram, "blocked")[:3] == ["Send to 1", "Recv from 2", "Recv from 0"]
    tips = [diagram.tips[shape.tip].text for shape in diagram.layers["message"]]
    assert [tip.split("\n")[0] for tip in tips] == [
        f"Message from rank {rank} to rank {(rank + 1) % 3}" for rank in range(3)
    ]
    assert "tag 0" in tips[0] and "8 bytes" in tips[0]


def test_freeing_a_request_is_not_drawn_as_getting_the_buffer_back():
    sender = Rank().isend(1).call("Free", "local", waits=[0], done=[])
    sender.events[-1] = Leave(0.0, (Done(0, how="freed"),))
    layers = diagram_of(sketch(sender, Rank().recv(0))).layers
    assert "unfinished" in layers and "sending" not in layers


def test_a_helper_is_told_from_an_mpi_call_by_its_family_and_not_by_its_spelling():
    rank = Rank()
    for name in ("work", "Smooth", "scan", "cancel", "Commit"):
        rank.call(name, "local")
    trace = sketch(rank)
    trace.calls[2].family = Family.MARK  # the others have none in their log, as in mpikit 0.1
    diagram = diagram_of(trace)
    assert labels(diagram, "work") == ["work", "Smooth", "scan"]
    assert labels(diagram, "local") == ["cancel", "Commit"]


def test_a_deadlock_marks_its_cycle_and_not_its_bystanders():
    stuck = [Rank().recv(peer, until="never") for peer in (1, 0, 0)]
    cycle = Finding("deadlock", "", calls=((0, 0), (1, 0)), waits_for=((0, 1), (1, 0)))
    layers = diagram_of(sketch(*stuck), [cycle]).layers
    assert [shape.ink for shape in layers["stuck"]] == [ALARM, ALARM, GREY]
    assert len(layers["waits"]) == 2


def test_a_deadlocked_call_says_whom_it_waits_for_unless_its_peer_does():
    ranks = [Rank().barrier(until="never"), Rank().recv(0, until="never")]
    cycle = Finding("deadlock", "", calls=((0, 0), (1, 0)), waits_for=((0, 1), (1, 0)))
    diagram = diagram_of(sketch(*ranks), [cycle])
    assert labels(diagram, "stuck") == ["Barrier waits for rank 1", "Recv from 0"]


def test_a_run_in_progress_has_nothing_stuck_or_lost():
    trace = sketch(Rank().send(1, tag=3), Rank().recv(0, until="never"))
    assert {"stuck", "unreceived"} <= diagram_of(trace).layers.keys()
    assert not {"stuck", "unreceived"} & diagram_of(trace, live=True).layers.keys()


def test_the_last_to_arrive_is_marked_on_the_clock_that_tells():
    diagram = diagram_of(sketch(Rank().barrier(until=2), Rank().compute(2).barrier()))
    assert len(diagram.layers["band"]) == 1
    assert [mark.start for mark in diagram.last_arrivals["wall"]] == [diagram.first_points[1]]
    assert diagram.last_arrivals["logical"] == []


@pytest.mark.parametrize("seed", range(15))
def test_no_arrow_points_backwards(seed):
    diagram = diagram_of(random_run(seed))
    assert diagram.layers.keys() <= LOOKS.keys()
    for clock in CLOCKS:
        times = diagram.clocks[clock]
        arrows = diagram.layers.get("message", [])
        assert all(times[arrow.start] <= times[arrow.end] + 1e-9 for arrow in arrows)
