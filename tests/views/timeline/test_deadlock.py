from views.sketch import Rank, sketch

from mpikit.diagnose.deadlock import deadlock
from mpikit.views.palette import ALARM, GREY
from mpikit.views.scene import ViewSettings, build_scene


def diagram_of(*ranks):
    trace = sketch(*ranks)
    return build_scene(trace, ViewSettings(), list(deadlock(trace, strict=False))).diagram


def test_only_the_cycle_has_arcs_and_red_bars_and_a_sentence_follows_it():
    diagram = diagram_of(*(Rank().recv(source, until="never") for source in (2, 0, 1, 0)))
    assert len(diagram.layers["waits"]) == 3
    assert [bar.ink for bar in diagram.layers["stuck"]] == [ALARM, ALARM, ALARM, GREY]
    assert diagram.deadlock == (
        "Deadlock: rank 0 waits for rank 2, rank 2 for rank 1, rank 1 for rank 0. "
        "That is why rank 3 is blocked too."
    )


def test_ranks_that_wait_for_a_finished_one_are_named_together():
    diagram = diagram_of(Rank(), Rank().recv(0, until="never"), Rank().recv(0, until="never"))
    assert diagram.deadlock == "Deadlock: ranks 1 and 2 wait for rank 0 (finished)."
