"""mpikit.client() behaves as ipyparallel's own, though its engines come and go."""

import gc
import os
import time

import psutil
import pytest
from ipyparallel.error import RemoteError
from machine import eventually

import mpikit
from mpikit import cluster
from mpikit.cluster import processes

pytestmark = pytest.mark.mpi


def replace_ranks():
    """Kill one of the client's ranks, so that all are replaced."""
    with pytest.raises(RemoteError, match="died"):
        mpikit.client()[1].apply_async(os._exit, 3).get(60)


def test_its_engines_are_the_ranks_in_order_even_after_a_restart():
    client = mpikit.client()
    replace_ranks()
    view = client[:]
    view.execute("from mpi4py import MPI; rank = MPI.COMM_WORLD.rank", block=True)
    assert client.ids == view["rank"] == [0, 1, 2, 3]
    assert view.apply_sync(os.getcwd) == [os.getcwd()] * 4


def test_ranks_that_it_used_serve_no_run():
    used = mpikit.client()[:].apply_sync(os.getpid)
    assert not set(used) & set(mpikit.run(lambda comm: os.getpid()).results)


def test_ranks_draw_different_random_numbers():
    view = mpikit.client()[:]
    view.execute("import numpy; draw = numpy.random.random()", block=True)
    assert len(set(view["draw"])) == 4


@pytest.mark.parametrize("kind", ["direct_view", "load_balanced_view"])
def test_a_view_that_is_kept_works_on_the_next_ranks(kind):
    view = getattr(mpikit.client(), kind)()
    replace_ranks()
    assert view.map_async(abs, range(-20, 0)).get(60) == list(range(20, 0, -1))


@pytest.mark.parametrize("is_coalescing", [False, True])
def test_a_broadcast_reaches_every_rank(is_coalescing):
    view = mpikit.client().broadcast_view(is_coalescing=is_coalescing)
    assert view.apply_async(abs, -1).get(60) == [1] * 4


def test_queued_tasks_fail_with_their_ranks_and_never_reach_the_next(tmp_path):
    code = "import time; open(path, 'w'); time.sleep(600)"
    view = mpikit.client().load_balanced_view()
    tasks = [view.apply_async(exec, code, {"path": str(tmp_path / str(i))}) for i in range(6)]
    eventually(lambda: len(list(tmp_path.iterdir())) == 4)
    mpikit.client().shutdown()
    assert len(mpikit.client()) == 4
    for each in tasks:
        with pytest.raises(RemoteError):
            each.get(60)
    assert len(list(tmp_path.iterdir())) == 4


def test_a_call_that_kills_its_rank_fails_and_the_next_works():
    client = mpikit.client()
    replace_ranks()
    assert client[:].apply_async(abs, -1).get(60) == [1] * 4


def test_a_call_fails_when_the_cluster_is_stopped_under_it():
    call = mpikit.client()[0].apply_async(time.sleep, 600)
    cluster.stop()
    with pytest.raises(RemoteError, match="died"):
        call.get(60)


def test_an_interrupt_is_passed_on_as_px_does_it(tmp_path):
    client = mpikit.client()
    started = tmp_path / "started"
    call = client[2].execute(f"import time; open({str(started)!r}, 'w'); time.sleep(600)")
    eventually(started.exists)
    client.send_signal("SIGINT", targets=[2], block=True)
    with pytest.raises(RemoteError, match="KeyboardInterrupt"):
        call.get(60)


def test_closing_it_harms_nothing():
    mpikit.client().close()
    assert len(mpikit.client()) == 4


def test_a_message_to_a_controller_that_has_died_leaks_no_descriptor(setting):
    setting("RANKS", 1)
    assert mpikit.run("pass").ok  # so that ZeroMQ has opened what it always keeps
    cluster.stop()
    gc.collect()
    before = psutil.Process().num_fds()
    with cluster.lease(1) as ranks:
        processes.kill(ranks._launch.services.all_processes())
        ranks.submit()
    del ranks
    cluster.stop()
    gc.collect()
    eventually(lambda: psutil.Process().num_fds() <= before, seconds=20)
