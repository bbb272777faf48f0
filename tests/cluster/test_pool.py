import contextlib
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from machine import descendants, eventually, living

import mpikit
from mpikit import cluster
from mpikit.cluster.clients import KernelClient
from mpikit.errors import BadInput, ClusterError

DEADLOCK = "comm.recv(source=(rank + 1) % size)"


def pids(n=2, **options):
    run = mpikit.run("import os; pid = os.getpid()", n, outputs=["pid"], timeout=60, **options)
    assert run.ok, run.findings
    return run.values["pid"]


@pytest.mark.parametrize("n", [0, -1, 2.0, "4", True, [4]])
def test_a_count_that_is_no_count_is_refused(n):
    with pytest.raises(BadInput, match="whole number"), cluster.lease(n):
        pass


def test_a_numpy_integer_is_a_count():
    assert type(cluster.check_ranks(np.int64(3))) is int


def test_a_teachers_cap_limits_runs_and_lowers_the_default(monkeypatch):
    monkeypatch.setenv("MPIKIT_MAX_RANKS", "3")
    assert cluster.default_ranks() == 3
    with pytest.raises(BadInput, match=r"4 ranks .* limit of 3 .*MPIKIT_MAX_RANKS"):
        cluster.start(4)


@pytest.mark.mpi
class TestReuse:
    def test_clean_ranks_serve_the_next_run_and_smaller_ones(self):
        first = pids(3)
        assert pids(3) == first
        assert pids(1) == first[:1]

    def test_a_faulty_run_costs_its_ranks_but_not_the_controller(self):
        before = [psutil.Process(pid) for pid in pids()]
        with cluster.lease(1) as ranks:
            services = ranks._launch.services
        assert mpikit.run(DEADLOCK, 2).findings[0].kind == "deadlock"
        assert living(before) == []
        assert services.alive()

    @pytest.mark.linux
    def test_renewing_leaves_only_the_keepers_and_changes_the_key(self):
        with cluster.lease(1) as ranks:
            services = ranks._launch.services
        before = services.all_processes()
        key = services.connection_info()["curve_serverkey"]
        assert cluster.renew()
        assert living(before) == cluster.keepers()
        assert len(pids()) == 2
        assert services.connection_info()["curve_serverkey"] != key

    @pytest.mark.linux
    def test_ranks_that_have_rehearsed_serve_the_next_runs(self, caplog):
        caplog.set_level(logging.DEBUG, "mpikit")
        assert not mpikit.run("1 / 0", 2).ok
        eventually(lambda: "rehearsing" in caplog.text)
        rehearsed = [process.pid for process in cluster._pool._order.launch.processes[:2]]
        assert pids() == pids() == rehearsed

    def test_a_raw_run_gets_exactly_its_ranks_and_the_usual_ones_come_back(self):
        cluster.stop()
        assert mpikit.run(lambda comm: comm.size, 3, raw=True).results == [3, 3, 3]
        eventually(lambda: cluster.status().state == "ready")
        waits = []
        with cluster.lease(4, waiting=lambda: waits.append(1)):
            assert waits == []

    def test_engines_are_found_though_their_announcement_is_missed(self, monkeypatch):
        cluster.stop()
        monkeypatch.setattr(KernelClient, "_register_engine", lambda *_: None)
        assert len(pids()) == 2
        assert mpikit.client().ids == [0, 1, 2, 3]
        cluster.stop()

    def test_a_rank_that_died_while_idle_is_replaced_unnoticed(self):
        victim = psutil.Process(pids()[1])
        victim.kill()
        eventually(lambda: not living([victim]))
        assert victim.pid not in pids()

    def test_threads_take_turns(self):
        def total(k):
            return mpikit.run(lambda comm: comm.allreduce(k), 3).results

        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(total, range(8))) == [[3 * k] * 3 for k in range(8)]

    def test_a_lease_has_a_private_folder_that_goes_with_it(self):
        with cluster.lease(1) as ranks:
            assert ranks.folder.stat().st_mode & 0o077 == 0
            assert ranks.folder.parent.stat().st_mode & 0o077 == 0
        assert not ranks.folder.exists()

    def test_an_interrupt_while_waiting_for_ranks_does_no_harm(self):
        cluster.stop()
        interrupt = threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT])
        with pytest.raises(KeyboardInterrupt), cluster.lease(2, waiting=interrupt.start):
            pass
        assert len(pids()) == 2

    def test_an_interrupt_that_comes_while_a_lock_is_held_leaves_it_free(self):
        lock = threading.Lock()

        def job_failure():
            lock.acquire()
            signal.raise_signal(signal.SIGINT)
            lock.release()

        with (
            pytest.raises(KeyboardInterrupt),
            cluster.lease(1) as ranks,
            pytest.MonkeyPatch.context() as patch,
        ):
            patch.setattr(ranks._launch, "job_failure", job_failure)
            ranks.dead()
        assert not lock.locked()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        assert len(pids()) == 2

    def test_an_interrupt_after_a_clean_program_has_ended_still_costs_its_ranks(self):
        def interrupted(data):
            raise KeyboardInterrupt

        before = pids()
        with pytest.raises(KeyboardInterrupt):
            mpikit.run(lambda comm: 1, 2, load=interrupted)
        assert not set(pids()) & set(before)

    def test_an_interrupt_as_a_runs_folder_is_made_leaves_none(self, monkeypatch):
        with cluster.lease(1) as ranks:
            parent = ranks.folder.parent
        real = tempfile.mkdtemp

        def mkdtemp(**options):
            made = real(**options)
            if options["prefix"] == "run-":
                signal.raise_signal(signal.SIGINT)
            return made

        monkeypatch.setattr(tempfile, "mkdtemp", mkdtemp)
        with pytest.raises(KeyboardInterrupt), cluster.lease(1):
            pass
        assert list(parent.rglob("run-*")) == []


@pytest.mark.mpi
class TestLosses:
    @pytest.mark.linux
    def test_only_the_rank_that_died_is_blamed(self):
        program = "import os\nif rank == 2: os.kill(os.getpid(), 9)\ncomm.barrier()"
        (finding,) = mpikit.run(program, 4, timeout=60).errors
        assert (finding.kind, finding.ranks) == ("crash", (2,))

    @pytest.mark.parametrize("which", [0, -1])
    def test_a_keeper_lost_in_a_run_is_a_clear_error_and_the_next_run_works(self, which):
        class Saboteur(mpikit.observer.Observer):
            def output(self, rank, stream, text):
                cluster._pool._order.launch.services.keepers[which].kill()

        with pytest.raises(ClusterError, match="controller stopped"):
            mpikit.run("print(1); import time; time.sleep(60)", 1, observer=Saboteur())
        assert len(pids()) == 2

    def test_a_job_that_cannot_be_read_is_an_error_and_no_hang(self):
        with pytest.raises(ClusterError, match="could not run"), cluster.lease(1) as ranks:
            ranks.submit()
            eventually(ranks.dead)

    @pytest.mark.linux
    def test_a_process_that_a_rank_started_dies_with_it(self):
        program = "import subprocess as s; print(s.Popen(['sleep', '600'], process_group=0).pid)"
        child = int(mpikit.run(program, 1).stdout[0])  # its rank is replaced at once
        with contextlib.suppress(psutil.NoSuchProcess):
            eventually(lambda: not living([psutil.Process(child)]))


@pytest.mark.mpi
class TestSettings:
    def test_sixteen_ranks_run_on_any_machine(self, setting):
        assert mpikit.run(lambda comm: comm.allreduce(1), 16).results == [16] * 16

    def test_idle_ranks_stop_and_come_back_unnoticed(self, setting, caplog):
        caplog.set_level(logging.DEBUG, "mpikit")
        cluster.stop()
        others = descendants()
        setting("IDLE_SECONDS", 0.5)
        assert mpikit.run("import time; time.sleep(1)", 2).ok  # a long run is not idleness
        eventually(lambda: set(descendants()) <= set(others))
        assert cluster.status().state == "stopped"
        assert "idle for 0.5 s" in caplog.text
        assert len(pids()) == 2

    def test_ranks_that_are_not_forked_run_and_recover_too(self, setting, tmp_path):
        setting("FORK", 0)
        setting("RANKS", 2)
        setting("FOLDER", tmp_path / "a folder, même très long" / ("x" * 120))
        assert mpikit.run(DEADLOCK).findings[0].kind == "deadlock"
        assert len(set(mpikit.run(lambda comm: hash("salted")).results)) == 2

    def test_a_failed_start_is_reported_and_not_remembered(self, setting):
        setting("MPIEXEC", "false")
        with pytest.raises(ClusterError, match="ranks stopped as they started"):
            pids()
        assert cluster.status().state == "failed"
        setting("MPIEXEC", "")
        assert len(pids()) == 2


@pytest.mark.mpi
def test_a_start_in_the_background_imports_no_package_that_the_learner_might_meanwhile():
    program = """
import sys, time
from mpikit import cluster
cluster.start(1)
known = {*sys.modules, *sys.stdlib_module_names}
while cluster.status().state == "starting":
    time.sleep(0.01)
print(cluster.status().state, {name.partition(".")[0] for name in sys.modules} - known)
"""
    said = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=200)
    assert said == "ready set()\n"
