"""An excerpt of a trace is a true trace, also if the run goes on."""

import generated
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from views.sketch import Rank, sketch

from mpikit.diagnose.endings import Stop
from mpikit.diagnose.rules import diagnose
from mpikit.trace.build import build
from mpikit.trace.events import NOBODY
from mpikit.trace.excerpts import excerpt, excerpt_logs


def some_calls(trace, seed):
    return np.random.default_rng(seed).random(len(trace.calls)) < 0.15


def pairs(trace):
    return {(each.send.start.start, each.receive.start.start) for each in trace.messages}


@settings(max_examples=40)
@given(generated.programs(least_steps=6, most_steps=16), st.integers(0, 99))
def test_it_has_the_wanted_calls_with_their_own_partners_and_counts_the_rest(program, seed):
    whole = build("", generated.logs(program.acts, program.n))
    wanted = some_calls(whole, seed)
    part = excerpt(whole, wanted)
    again = excerpt(part, some_calls(part, seed + 1))
    assert {call.line for call in whole.calls.only(wanted)} <= {call.line for call in part.calls}
    for trace in (part, again):
        assert pairs(trace) <= pairs(whole)
        assert not any(collective.missing for collective in trace.collectives)
        assert [lane.calls_made for lane in trace.lanes] == [len(x.calls) for x in whole.lanes]
        assert all(call.start == call.line for call in trace.calls)


@settings(max_examples=60)
@given(generated.programs(least_steps=6, most_steps=16), st.integers(0, 99), st.data())
def test_logs_that_are_thinned_at_any_moment_still_show_a_later_fault(program, seed, data):
    kinds = [kind for kind in generated.faults(program.n) if kind != "needs-buffering"]
    kind = data.draw(st.sampled_from([None, *kinds]))
    line = len(program.acts) + 1
    acts = generated.with_fault(program, kind, line) if kind else program.acts
    logs = generated.logs(acts, program.n)
    correct = generated.logs(program.acts, program.n)
    read = [data.draw(st.integers(0, len(log) - 1)) for log in correct]
    so_far = build("", [log[:count] for log, count in zip(logs, read, strict=True)])
    thinned = excerpt_logs(so_far, some_calls(so_far, seed))
    for log, events, count in zip(thinned, logs, read, strict=True):
        log.extend(events[count:])
    found = diagnose(build(generated.source(acts), thinned, settled=True), Stop("stuck"))
    errors = [finding for finding in found if finding.severity == "error"]
    assert [error.kind for error in errors] == ([kind] if kind else [])
    assert all(line in error.lines for error in errors)


def test_a_chain_of_sendrecvs_is_not_followed_through_the_whole_run():
    first = Rank().sendrecv(1, NOBODY)
    second = Rank()
    for _ in range(200):  # each call of the first gets the answer to its call before
        first.sendrecv(1, 1)
        second.sendrecv(0, 0)
    whole = sketch(first, second.recv(0))
    wanted = np.arange(len(whole.calls)) == 100
    part = excerpt(whole, wanted)
    assert len(part.calls) < 30
    assert all(message.receive for message in part.messages)
    assert [finding.kind for finding in diagnose(part)] == ["unchecked"]
