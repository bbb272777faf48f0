"""Lesson 12 shows what its prose says."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import mpikit
from mpikit.course.lesson12_pressure.exercise1_slab_laplacian import SLAB_LAPLACIAN
from mpikit.course.lesson12_pressure.exercise2_distributed_cg import DISTRIBUTED_CG
from mpikit.exercises import check

pytestmark = [pytest.mark.mpi, pytest.mark.course]
ROOT = Path(__file__).parents[2]
TOL = 1e-3  # on the divergence
SAME = 1e-4  # velocities, where CG may have stopped an iteration apart


def cavity(ranks, **options):
    program = "from flow.cavity import simulate\nflow = simulate(comm, **options)"
    run = mpikit.run(program, ranks, raw=True, inputs={"options": options}, outputs=["flow"])
    assert run.ok, run.errors[0].message
    return run.values["flow"][0]


def test_without_a_halo_the_rows_beside_each_cut_are_wrong_and_nothing_is_found(lesson):
    run = lesson.run("no-halo")
    assert run.stdout[0] == "wrong rows: [3 4 7 8]\n"
    assert not run.findings


def test_an_iteration_is_a_halo_exchange_and_two_allreduces(lesson):
    trace = lesson.run("iteration").trace
    for lane in trace.lanes:
        assert [call.name for call in lane.calls] == ["Sendrecv"] * 2 + ["Allreduce"] * 2
    assert {(abs(m.dest - m.source), m.nbytes) for m in trace.messages} == {(1, 256)}
    assert {op.data.nbytes for op in trace.operations("collective")} == {8}


def test_stopping_on_a_local_residual_leaves_rank_zero_waiting(lesson):
    run = lesson.run("early")
    assert run.errors[0].kind == "deadlock"
    assert [lane.state for lane in run.trace.lanes] == ["blocked", "finished"]
    assert run.trace.lanes[0].current.name == "Sendrecv"


def test_cg_converges_only_once_the_source_sums_to_zero(lesson):
    leaky, closed = lesson.run("null-space").stdout[0].splitlines()
    assert "did not converge" in leaky
    assert "solved in" in closed


def test_the_cavity_matches_ghia(lesson):
    heights, theirs = np.loadtxt(
        ROOT / "notebooks/data/ghia_re100.csv", delimiter=",", skiprows=2, unpack=True
    )
    u = lesson.variable("flow")["u"][:, 16]
    ours = np.interp(heights, [0, *(np.arange(32) + 0.5) / 32, 1], [0, *u, 1])
    assert len(heights) == 17
    assert np.abs(ours - theirs).max() == pytest.approx(lesson.variable("gap"))
    assert lesson.variable("gap") < 0.005


def test_the_cavity_is_closed_and_free_of_divergence_to_the_tolerance(lesson):
    flow = lesson.variable("flow")
    u = flow["u"]
    v = np.vstack([flow["v"], np.zeros(32)])
    divergence = 32 * (np.diff(u, axis=1) + np.diff(v, axis=0))
    assert np.linalg.norm(divergence) <= TOL * 1.001
    np.testing.assert_allclose(flow["divergence"], divergence, atol=1e-12)
    assert not u[:, [0, -1]].any() and not v[0].any()


def test_the_pressure_is_highest_in_the_top_right_corner(lesson):
    assert lesson.variable("flow")["p"][-1, -1] == lesson.variable("flow")["p"].max()


def test_ten_steps_agree_on_one_three_and_four_ranks(lesson):
    short = lesson.variable("short")
    for ranks in (3, 4):
        for name in "uv":
            np.testing.assert_allclose(short[ranks][name], short[1][name], rtol=0, atol=SAME)


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_whole_run_agrees_with_the_lessons_four_ranks(lesson, lesson_modules, ranks):
    ours = cavity(ranks)
    theirs = lesson.variable("flow")
    for name in "uv":
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=SAME)


def test_the_bar_reaches_the_last_step_and_the_figures_appear(lesson):
    assert "800/800" in lesson.output("cavity")
    for cell in ("cell-picture", "no-halo", "cavity", "share"):
        assert lesson.shows_figure(cell)


def test_iterations_fall_as_the_flow_settles_and_the_share_is_reported(lesson):
    iterations = lesson.variable("flow")["iterations"]
    assert iterations[-100:].mean() < iterations[:100].mean() / 3
    share = lesson.variable("project") / (lesson.variable("push") + lesson.variable("project"))
    assert f"pressure took {share:.0%}" in lesson.output("share")


def test_twice_the_cells_each_way_take_far_more_iterations(lesson, lesson_modules):
    finer = cavity(1, n=64, steps=10)["iterations"]
    assert finer.sum() > 1.5 * lesson.variable("short")[1]["iterations"].sum()


def test_the_solver_needs_no_buffering_even_with_one_row_on_a_rank(lesson_modules):
    program = "from flow.cavity import simulate\nflow = simulate(comm, n=5, steps=3)"
    one, four = (mpikit.run(program, n, strict=True, outputs=["flow"]) for n in (1, 4))
    assert not four.findings
    np.testing.assert_allclose(four.values["flow"][0]["u"], one.values["flow"][0]["u"], atol=SAME)


def test_the_cg_starter_is_right_on_one_rank_and_not_on_two():
    verdict = check(DISTRIBUTED_CG, DISTRIBUTED_CG.starter, seed=1)
    assert [attempt.n for attempt in verdict.passes] == [1]
    assert verdict.failure.attempt.n == 2


def test_calling_the_finished_solver_is_no_answer(lesson_modules):
    answer = "from flow.poisson import laplacian\nlap = laplacian(comm, p, h)"
    assert check(SLAB_LAPLACIAN, answer).failure.reason == "own_work"


def test_the_benchmark_compares_the_same_solve_recorded_and_raw():
    result = runpy.run_path(str(ROOT / "benchmarks/cg.py"))["measure"](cells=12, repeats=1)
    assert 12 < result["iterations"] < 12 * 12
    assert result["ratio"] == pytest.approx(result["recorded_seconds"] / result["raw_seconds"])
