from math import ceil, log2

import generated
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from views.sketch import Rank, ring, sketch, tree

from mpikit.trace import clocks
from mpikit.trace.build import build
from mpikit.trace.events import Begin


def spans(trace, limit=clocks.EAGER_LIMIT):
    """Each rank's calls as (entry, return) on the logical clock."""
    times = clocks.logical(trace, clocks.walk(trace, limit))
    points = clocks.Points(trace)
    entries = [[points.entry(call) for call in lane.calls] for lane in trace.lanes]
    return [[(times[entry], times[entry + 1]) for entry in lane] for lane in entries]


def chain(nbytes, size=4):
    """Everyone sends to the right, then receives from the left."""
    middle = [Rank().send(r + 1, nbytes).recv(r - 1, nbytes) for r in range(1, size - 1)]
    return sketch(Rank().send(1, nbytes), *middle, Rank().recv(size - 2, nbytes))


def test_a_token_takes_one_logical_step_for_each_hop():
    assert spans(ring(3)) == [[(0, 1), (1, 3)], [(0, 1), (1, 2)], [(0, 2), (2, 3)]]


def test_only_a_large_send_is_shown_waiting_for_its_receive():
    assert spans(chain(8))[0] == [(0, 1)]
    assert spans(chain(80_000))[0] == [(0, 3)]
    assert spans(chain(8), clocks.NO_BUFFERING)[0] == [(0, 3)]


def test_a_large_send_that_was_seen_to_return_first_is_not_shown_waiting():
    late = Rank().barrier().compute(5).barrier().recv(0, 80_000)
    trace = sketch(Rank().barrier().send(1, 80_000).compute(5).barrier(), late)
    assert spans(trace)[0][1] == (1, 2)


def test_polls_in_vain_do_not_move_the_logical_clock():
    def last_call(misses):
        poller = Rank().irecv(1)
        for _ in range(misses):
            poller.test(0, succeeds=False)
        return spans(sketch(poller.test(0, succeeds=True), Rank().send(0)))[0][-1]

    assert last_call(0) == last_call(3) == (1, 2)


def test_a_call_that_never_returned_reaches_the_end():
    trace = sketch(Rank().recv(1, until="never"), Rank().send(0, tag=1).recv(0, until="never"))
    assert spans(trace) == [[(0, 3)], [(0, 1), (1, 3)]]


@pytest.mark.parametrize("size", [2, 3, 5, 8, 13, 16])
def test_steps_of_the_classic_algorithms(size):
    others = range(1, size)
    blocking = Rank()
    nonblocking = Rank()
    gatherer = Rank()
    for other in others:
        blocking.send(other)
        nonblocking.isend(other)
        gatherer.irecv(other)
    dissemination = [Rank() for _ in range(size)]
    for step in range(ceil(log2(size))):
        for r, rank in enumerate(dissemination):
            rank.sendrecv((r + 2**step) % size, (r - 2**step) % size)
    receivers = [Rank().recv(0) for _ in others]
    everything = range(size - 1)

    assert clocks.steps(tree(size)) == clocks.steps(tree(size, 10**6)) == ceil(log2(size))
    assert clocks.steps(sketch(*dissemination)) == ceil(log2(size))
    assert clocks.steps(sketch(*(Rank().barrier() for _ in range(size)))) == ceil(log2(size))
    assert clocks.steps(ring(size)) == size
    assert clocks.steps(sketch(blocking, *receivers)) == size - 1
    assert clocks.steps(sketch(nonblocking.wait(*everything), *receivers)) == size - 1
    senders = [Rank().send(0) for _ in others]
    assert clocks.steps(sketch(gatherer.wait(*everything), *senders)) == size - 1


def test_synchronous_steps_expose_a_serialised_chain():
    assert clocks.steps(chain(8, size=6)) == 1
    assert clocks.steps(chain(8, size=6), synchronous=True) == 5


def test_a_program_that_needs_buffering_still_gets_a_synchronous_count():
    swap = sketch(Rank().send(1).recv(1), Rank().send(0).recv(0))
    assert clocks.steps(swap, synchronous=True) > clocks.steps(swap) == 1


def test_model_time_is_latency_plus_bytes_over_bandwidth_for_each_round():
    expected = 3 * (2e-6 + 1000 / 1e8)
    assert clocks.model_time(tree(8, 1000), 2e-6, 1e8) == pytest.approx(expected)


def test_a_message_to_oneself_is_free():
    assert clocks.steps(sketch(Rank().sendrecv(0, 0))) == 0


@st.composite
def traces_on_several_hosts(draw):
    """A correct program's trace, in which each rank's clock has its own offset and speed."""
    program = draw(generated.programs())
    logs = []
    for rank, log in enumerate(generated.logs(program.acts, program.n)):
        offset = draw(st.floats(0, 50))
        speed = draw(st.floats(0.5, 2))
        events = [replace(event, time=offset + speed * event.time) for event in log[1:]]
        logs.append([Begin(0.0, f"host {rank}"), *events])
    return build("", logs)


@settings(max_examples=50)
@given(traces_on_several_hosts())
def test_no_clock_runs_backwards_along_a_rank_or_a_message(trace):
    order = clocks.walk(trace)
    points = clocks.Points(trace)
    model = clocks.CostModel(trace, order, clocks.EAGER_LIMIT, 1e-6, 1e9)
    assert len(order) == 2 * len(trace.calls)
    for times in (clocks.wall(trace, order), clocks.logical(trace, order), model.times):
        for rank in range(trace.size):
            lane = times[points.first[rank] : points.first[rank + 1]]
            assert list(lane) == pytest.approx(sorted(lane))
        for message in trace.messages:
            sent = times[points.entry(message.send.start)]
            received = times[points.exit(message.receive.finish)]
            assert sent <= received + 1e-9


@settings(max_examples=15)
@given(traces_on_several_hosts())
def test_the_rules_replay_to_the_models_times(trace):
    model = clocks.CostModel(trace, clocks.walk(trace), clocks.EAGER_LIMIT, 3e-6, 2e9)
    times = [0.0] * len(model.times)
    for point, earlier, latencies, nbytes in model.rules:
        times[point] = max(times[point], times[earlier] + latencies * 3e-6 + nbytes / 2e9)
    assert times == model.times
