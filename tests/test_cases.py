"""Every program in tests/cases gets its verdict, at its line."""

import pytest
from casefile import CASES

import mpikit

pytestmark = pytest.mark.mpi


def cases(correct):
    # Most ranks first, so that the cluster need not grow.
    chosen = sorted((c for c in CASES if c.correct == correct), key=lambda c: -c.ranks)
    return [pytest.param(case, id=case.path.stem) for case in chosen]


@pytest.mark.parametrize("case", cases(correct=True))
def test_a_correct_program_is_never_accused(case):
    for options in ({"explore": True}, {"strict": True}):  # explore begins with a default run
        run = mpikit.run(case.path, case.ranks, timeout=60, **options)
        assert run.ok, run.errors[0].message
        for each in (run, *run.reruns):
            assert each.stdout[0].strip() == (case.stdout or "")
        if case.notes is not None:
            assert tuple(finding.kind for finding in run.findings) == case.notes
        else:
            assert "unchecked" not in [finding.kind for finding in run.findings]


@pytest.mark.parametrize("case", cases(correct=False))
def test_a_fault_is_named_once_at_its_line(case):
    run = mpikit.run(case.path, case.ranks, timeout=60, **case.options)
    assert len(run.errors) == 1, run.findings
    finding = run.errors[0]
    assert finding.kind in case.expect, finding.message
    assert case.marked & set(finding.lines), finding.message
    assert any(run.trace.code(line) in finding.message for line in finding.lines)
