import pytest
from views.sketch import Rank, ring, sketch

from mpikit.trace import clocks, time_use


def spent(*ranks):
    trace = sketch(*ranks)
    order = clocks.walk(trace)
    uses = time_use.time_spent(trace, order, clocks.wall(trace, order))
    return [{use: time for use, time in rank.items() if time} for rank in uses]


def test_a_receive_waits_for_a_late_sender():
    sender, receiver = spent(Rank().compute(3).send(1), Rank().compute(1).recv(0, until=4))
    assert sender == {"computing": 3}
    assert receiver == {"computing": 1, "late sender": 2, "other time in MPI": 1}


@pytest.mark.parametrize(
    ("how", "use"),
    [
        ({"mode": "synchronous"}, "late receiver"),
        ({"nbytes": 80_000}, "late receiver"),
        ({}, "other time in MPI"),
    ],
)
def test_a_receiver_is_blamed_only_if_the_send_had_to_wait(how, use):
    receiver = Rank().compute(2).recv(0, how.get("nbytes", 8))
    assert spent(Rank().send(1, until=2, **how), receiver)[0] == {use: 2}


def test_all_wait_in_a_barrier_for_the_last():
    early, late = spent(Rank().barrier(until=5), Rank().compute(5).barrier())
    assert (early, late) == ({"waiting in a collective": 5}, {"computing": 5})


def test_the_critical_path_follows_the_token():
    trace = ring(4)
    order = clocks.walk(trace)
    legs = time_use.critical_path(trace, order, clocks.logical(trace, order))
    assert [leg.rank for leg in legs] == [0, 1, 2, 3, 0]


def test_the_critical_path_passes_through_the_slow_rank_only():
    quick = Rank().compute(1).send(0)
    slow = Rank().compute(7).send(0)
    trace = sketch(Rank().recv(1, until=1).recv(2, until=7).compute(9), quick, slow)
    order = clocks.walk(trace)
    times = clocks.wall(trace, order)
    legs = time_use.critical_path(trace, order, times)
    assert [(leg.rank, times[leg.start], times[leg.end]) for leg in legs] == [(2, 0, 7), (0, 7, 9)]
