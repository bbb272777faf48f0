import mpi_engine
import pytest
from views.sketch import Rank, random_run, ring, sketch

from mpikit.trace import clocks, time_use
from mpikit.trace.events import NOBODY, WORLD, Done, Leave, NewComm, Part, Polls, Post


def spent(*ranks):
    trace = sketch(*ranks)
    order = clocks.walk(trace)
    uses = time_use.time_spent(trace, clocks.wall(trace, order))
    return [{use: time for use, time in rank.items() if time} for rank in uses]


def path(*ranks):
    trace = sketch(*ranks)
    order = clocks.walk(trace)
    times = clocks.wall(trace, order)
    legs = time_use.critical_path(trace, order, "wall", times)
    return [(rank, times[start], times[end]) for rank, start, end in legs]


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
    legs = time_use.critical_path(trace, order, "logical", clocks.logical(trace, order))
    assert [rank for rank, _, _ in legs] == [0, 1, 2, 3, 0]


def test_the_critical_path_passes_through_the_slow_rank_only():
    quick = Rank().compute(1).send(0)
    slow = Rank().compute(7).send(0)
    master = Rank().recv(1, until=1).recv(2, until=7).compute(9)
    assert path(master, quick, slow) == [(2, 0, 7), (0, 7, 9)]


@pytest.mark.parametrize("flow", ["to-root", "from-root", "prefix"])
def test_a_member_waits_for_a_late_one_on_which_it_does_not_depend(flow):
    post = Post("collective", WORLD, NOBODY if flow == "prefix" else 0, part=Part("Any", flow))
    root = Rank().call("Any", "all", [post], until=4)
    inner = Rank().call("Any", "all", [post], until=4).compute(5)
    late = Rank().compute(4).call("Any", "all", [post])
    assert [uses.get("waiting in a collective") for uses in spent(root, inner, late)] == [
        4,
        4,
        None,
    ]
    assert path(root, inner, late) == [(2, 0, 4), (1, 4, 5)]


def test_a_large_message_may_wait_until_its_sender_is_back_in_mpi():
    sender = Rank().isend(1, 80_000).compute(3).wait(0)
    assert spent(sender, Rank().recv(0, 80_000, until=3))[1] == {"late sender": 3}


def with_window():
    rank = Rank().barrier()
    rank.events.append(NewComm(WORLD, (0, 1, 2), window=(8, 8)))
    return rank


def lock(rank, until=None):
    post = Post("lock", 2, 0, mode="exclusive")
    return rank.call("Lock", "opaque", [post], done=[], until=until)


def test_a_lock_waits_for_the_rank_that_holds_it():
    holder = lock(with_window()).compute(3).call("Unlock", "opaque", waits=[1])
    waiter = lock(with_window().compute(1), until=3).compute(4).call("Unlock", "opaque", waits=[1])
    assert spent(with_window(), holder, waiter)[2] == {"computing": 2, "waiting for a window": 2}
    assert path(with_window(), holder, waiter) == [(1, 0, 3), (2, 3, 4)]


def test_an_access_waits_for_a_target_that_is_outside_mpi():
    target = with_window().compute(3).call("Iprobe", "poll")
    origin = lock(with_window()).call("Unlock", "opaque", waits=[1], until=3)
    assert spent(target, origin, with_window())[1] == {"waiting for a window": 3}


def test_the_critical_path_does_not_cross_to_a_lock_that_never_returned():
    waiter = with_window().call("Lock", "opaque", [Post("lock", 2, 1)], until="never")
    target = with_window().compute(2).recv(0, until="never")
    assert path(waiter, target, with_window()) == [(0, 0, 2)]


def test_an_access_that_failed_did_not_wait_for_its_target():
    target = with_window().compute(1).call("Iprobe", "poll")
    origin = with_window().call("Put", "local", [Post("put", 2, 0)], until=2)
    origin.events[-1] = Leave(2, (Done(1, how="void"),))
    assert spent(target, origin, with_window())[1] == {"other time in MPI": 2}


def polling_loop(count, between):
    rank = Rank().irecv(0).test(0, succeeds=False)
    rank.events.append(Polls(4, 1, count, between))
    return rank.compute(4).test(0, succeeds=True).compute(5)


@pytest.mark.parametrize(
    ("count", "between", "polling"),
    [(100, 3, 1), (100, 0, 4), (100, None, 0.01), (10**6, None, 4)],  # None: as in older logs
)
def test_work_between_polls_is_computing(count, between, polling):
    uses = spent(Rank().compute(3.5).send(1), polling_loop(count, between))[1]
    assert uses == pytest.approx({"polling": polling, "computing": 5 - polling})


def test_the_critical_path_goes_through_the_sender_that_was_polled_for():
    assert path(Rank().compute(3.5).send(1), polling_loop(100, 0)) == [(0, 0, 3.5), (1, 4, 5)]


@pytest.mark.parametrize("make_run", [random_run, mpi_engine.random_run])
def test_the_shares_add_up_to_each_lane_and_the_path_never_goes_back(make_run):
    for seed in range(60):
        trace = make_run(seed)
        order = clocks.walk(trace)
        times = clocks.wall(trace, order)
        points = clocks.Points(trace)
        for rank, uses in enumerate(time_use.time_spent(trace, times)):
            assert min(uses.values()) >= 0
            length = times[points.end(rank)] - times[points.begin(rank)]
            assert sum(uses.values()) == pytest.approx(length)
        legs = time_use.critical_path(trace, order, "wall", times)
        ends = [times[point] for _, start, end in legs for point in (start, end)]
        assert ends == pytest.approx(sorted(ends))
        assert ends[-1] == pytest.approx(max(times))
