"""The picture of a long run, whose repeats are folded."""

from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace
from views.sketch import Rank, chrome_trace, ping_pong, random_run, sketch

from mpikit.diagnose.finding import Finding
from mpikit.trace import clocks
from mpikit.trace.events import Polls
from mpikit.trace.excerpts import excerpt
from mpikit.views import scene as scenes
from mpikit.views import text
from mpikit.views.scene import ViewSettings, build_scene
from mpikit.views.timeline.axis import Axis
from mpikit.views.timeline.looks import LOOKS
from mpikit.views.timeline.painter import Text
from mpikit.views.timeline.picture import paint


@pytest.fixture(autouse=True)
def short_runs_are_folded(monkeypatch):
    monkeypatch.setattr(scenes, "MOST_DETAILED_CALLS", 0)
    monkeypatch.setattr(scenes, "MOST_UNFOLDED_CALLS", 0)


def fold_labels(diagram, look="folded"):
    return [shape.label.partition("| ")[2] for shape in diagram.layers[look]]


def rows_with_bars(diagram):
    layers = diagram.layers.items()
    return [bar.start // 2 for name, bars in layers if LOOKS[name].is_call for bar in bars]


def test_a_loop_shows_its_first_and_last_rounds_and_leaves_them_most_of_the_room():
    diagram = build_scene(ping_pong(100), ViewSettings()).diagram
    assert fold_labels(diagram) == ["92 more rounds"] * 2
    for clock in ("logical", "wall"):
        axis = Axis([diagram], clock)
        (squeezed,) = (piece for piece in axis.pieces if piece.scale < 1)
        assert axis.place(squeezed.end) - squeezed.place < axis.length / 4


def test_each_loop_has_its_own_fold_and_a_finding_is_always_shown():
    ranks = [Rank(), Rank()]
    for _ in range(100):
        ranks[0].send(1)
        ranks[1].recv(0)
    for rank in ranks * 200:
        rank.barrier()
    finding = Finding("deadlock", "", calls=((0, 200),))
    diagram = build_scene(sketch(*ranks), ViewSettings(), [finding]).diagram
    assert len(diagram.layers["folded"]) == 2 * 3
    assert {99, 100, 200} <= set(rows_with_bars(diagram))


def test_a_finding_that_names_every_round_leaves_the_loop_folded():
    finding = Finding("lost-request", "", calls=tuple((0, index) for index in range(0, 200, 2)))
    diagram = build_scene(ping_pong(100), ViewSettings(), [finding]).diagram
    assert fold_labels(diagram) == ["92 more rounds"] * 2


def test_a_long_pause_is_shown_although_there_are_more_loops_than_folds():
    ranks = [Rank(), Rank()]
    for index, rank in product(range(600), ranks):
        rank.compute(int(index >= 325)).barrier()
        rank.events[-2] = replace(rank.events[-2], line=1 + index // 50)
    diagram = build_scene(sketch(*ranks), ViewSettings()).diagram
    assert [shape.label for shape in diagram.layers["long work"]] == ["computing 1 s"] * 2


def test_a_fold_counts_every_poll_and_not_the_work_between_polls():
    rank = Rank().irecv(0)
    for second in range(100):
        rank.test(0, succeeds=False).compute(second + 1)
        rank.events.append(Polls(rank.now, call=1 + 2 * second, count=9, between=0.75))
        rank.barrier()
    diagrams = build_scene(sketch(rank), ViewSettings()).diagrams
    diagram = diagrams.draw(np.arange(201) == 0)
    (fold,) = diagram.layers["folded"]
    assert diagram.tips[fold.tip].text.splitlines()[1:] == [
        "Test, line 1: 1,000 times",
        "Barrier, line 1: 100 times",
        "100 s measured, 25 s of it in MPI calls",
    ]


def test_the_folds_of_step_through_have_whole_rounds_too(monkeypatch):
    monkeypatch.setattr("mpikit.views.steps._FIRST_STEPS", 84)
    assert (
        fold_labels(build_scene(ping_pong(100), ViewSettings()).opening) == ["85 more rounds"] * 2
    )


def test_a_tick_after_the_fold_says_how_long_the_run_took():
    rank = Rank().barrier(until=0.035)
    for index in range(1, 201):
        rank.barrier(until=rank.now + (0.027 if 20 < index < 180 else 0.0002))
    diagram = build_scene(sketch(rank), ViewSettings()).diagram
    items = paint([diagram], "wall", False, lambda text, size: 0).items
    assert "4.335 s" in [item.text for item in items if isinstance(item, Text)]


@pytest.mark.parametrize("seed", range(10))
def test_any_part_covers_each_call_once_and_has_only_true_arrows(seed):
    trace = random_run(seed)
    diagrams = build_scene(trace, ViewSettings()).diagrams
    whole = diagrams.draw()
    part = diagrams.draw(np.random.default_rng(seed).random(len(trace.calls)) < 0.3)
    folds = part.layers.get("folded", [])
    folded = [row for fold in folds for row in range(fold.start // 2, fold.end // 2 + 1)]
    assert sorted(rows_with_bars(part) + folded) == list(range(len(trace.calls)))

    def arrows(diagram):
        shapes = diagram.layers.get("message", [])
        return {(each.start, each.end, diagram.tips[each.tip].text) for each in shapes}

    touching = {each for each in arrows(whole) if not {each[0] // 2, each[1] // 2} <= set(folded)}
    assert touching <= arrows(part) <= arrows(whole)
    for clock in part.clocks:
        assert part.times(clock).items() <= whole.times(clock).items()


def test_detail_has_every_call_in_sight_unless_they_are_too_many():
    diagrams = build_scene(ping_pong(600), ViewSettings()).diagrams
    assert set(range(500, 520)) <= set(rows_with_bars(diagrams.detail("logical", 500, 520)))
    assert diagrams.detail("logical", 0, 1200) is None


def test_tables_count_the_folded_calls():
    assert "1.6 kB in all" in build_scene(ping_pong(100), ViewSettings()).panels["bytes"]


def test_calls_that_were_not_kept_are_never_computing():
    whole = ping_pong(100)
    trace = excerpt(whole, (whole.calls.rows + 4) % 200 < 8)
    scene = build_scene(trace, ViewSettings(view="path"))
    assert fold_labels(scene.diagram, "not kept") == ["192 calls"] * 2
    assert "long work" not in scene.diagram.layers
    assert "Only 16 of its 400 calls" in scene.panels["bytes"]
    assert "not kept" in scene.panels["time"]
    assert "not kept" in text.timeline(trace)
    assert "192 calls not kept" in str(chrome_trace(trace))
    assert "critical path is not drawn" in scene.diagram.remarks[-1]


def test_kept_calls_beside_a_gap_have_a_fold_that_can_be_opened():
    whole = ping_pong(100)
    trace = excerpt(whole, (whole.calls.rows + 40) % 200 < 80)
    diagram = build_scene(trace, ViewSettings()).diagram
    assert fold_labels(diagram, "not kept") == ["120 calls"] * 2
    assert fold_labels(diagram) == ["16 more rounds"] * 4


def test_a_model_clock_that_is_refused_gives_the_reason_and_another_clock():
    scene = build_scene(ping_pong(100), ViewSettings("model"))
    assert scene.clock in scene.diagram.clocks
    assert "model clock is not shown" in scene.diagram.remarks[0]


def test_a_barrier_needs_no_pair_for_every_two_ranks():
    trace = sketch(*(Rank().barrier() for _ in range(20)))
    assert len(clocks.walk(trace).pairs.waiters) == 2 * 20
