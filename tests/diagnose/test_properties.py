"""No correct program is accused, and one fault in such a program is found."""

import generated
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mpikit
from mpikit.diagnose.rules import diagnose
from mpikit.trace.build import build

KINDS = list(generated.faults(2))


def examples(count):
    return settings(max_examples=count, suppress_health_check=[HealthCheck.too_slow])


def varied_programs(n):
    """Long programs with many different calls, for tests that can afford only a few."""
    programs = generated.programs(ranks=[n], least_steps=15, most_steps=25)
    return programs.filter(lambda program: len({act.name for act in program.acts}) >= 7)


def errors(source, logs):
    return [finding for finding in diagnose(build(source, logs)) if finding.severity == "error"]


def assert_no_prefix_is_accused(source, logs, unread):
    """Cut each log at every place, as when the logs are read at different moments.

    Meanwhile the other logs lack as many of their last events as `unread` says.
    """
    assert not errors(source, logs)
    others = [log[: max(0, len(log) - count)] for log, count in zip(logs, unread, strict=False)]
    for rank, log in enumerate(logs):
        for length in range(len(log) + 1):
            found = errors(source, [*others[:rank], log[:length], *others[rank + 1 :]])
            assert not found, found[0].message


UNREAD = st.lists(st.integers(0, 12), min_size=5, max_size=5)


@examples(60)
@given(generated.programs(), UNREAD)
def test_a_correct_program_gives_no_error_on_any_prefix_of_its_logs(program, unread):
    logs = generated.logs(program.acts, program.n)
    assert_no_prefix_is_accused(generated.source(program.acts), logs, unread)


@pytest.mark.parametrize("kind", KINDS)
@examples(20)
@given(generated.programs(), st.data())
def test_one_injected_fault_gives_its_finding_at_its_line(kind, program, data):
    line = data.draw(st.sampled_from(generated.lines_for_a_fault(program)))
    acts = generated.with_fault(program, kind, line)
    found = errors(generated.source(acts), generated.logs(acts, program.n))
    assert [finding.kind for finding in found] == [kind]
    assert line in found[0].lines


@pytest.mark.mpi
@pytest.mark.parametrize("explore", [False, True])
@pytest.mark.parametrize("strict", [False, True])
@examples(2)
@given(varied_programs(4), UNREAD)
def test_a_correct_program_is_not_accused_on_real_ranks(strict, explore, program, unread):
    source = generated.source(program.acts)
    run = mpikit.run(source, program.n, strict=strict, explore=explore, timeout=60)
    assert run.ok, run.errors[0].message
    assert all(message.receive for message in run.trace.messages)
    assert_no_prefix_is_accused(source, run.recording.logs, unread)


@pytest.mark.mpi
@pytest.mark.parametrize("kind", KINDS)
@examples(1)
@given(varied_programs(3), st.data())
def test_an_injected_fault_is_found_on_real_ranks(kind, program, data):
    line = data.draw(st.sampled_from(generated.lines_for_a_fault(program)))
    acts = generated.with_fault(program, kind, line)
    run = mpikit.run(generated.source(acts), program.n, timeout=60)
    assert run.errors[0].kind == kind
    assert line in run.errors[0].lines
