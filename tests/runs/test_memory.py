"""A run stays within the memory that there is. MEM_LIMIT stands in for a container's limit."""

import gc

import numpy as np
import psutil
import pytest
from machine import descendants

import mpikit
from mpikit.diagnose import advice
from mpikit.job import MAX_CALLS
from mpikit.observer import Observer
from mpikit.runs import budget, memory, reader
from mpikit.runs.result import Interrupted

MB = 1_000_000
PING_PONG = """
a = np.zeros(1)
{loop}:
    if rank == 0:
        comm.Send(a, 1)
    comm.Recv(a, 1 - rank)
    if rank == 1:
        comm.Send(a, 0)
"""


def free_in(folder, membership, files):
    for name, text in {"cgroup": membership, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return [room.free for room in memory.cgroup_rooms(folder / "cgroup", folder)]


def test_a_cgroup_v2_limit_above_ours_counts_and_its_file_cache_is_free(tmp_path):
    files = {
        "job/step/memory.max": "max\n",
        "job/memory.max": "1000\n",
        "job/memory.current": "900\n",
        "job/memory.stat": "anon 300\nshmem 100\nactive_file 200\ninactive_file 300\n",
    }
    assert free_in(tmp_path, "0::/job/step\n", files) == [600]


def test_a_cgroup_v1_container_sees_its_group_at_the_top(tmp_path):
    files = {
        "memory/memory.limit_in_bytes": "1000\n",
        "memory/memory.usage_in_bytes": "900\n",
        "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 300\n",
    }
    assert free_in(tmp_path, "5:cpu,cpuacct:/a\n4:memory:/docker/a:b\n0::/\n", files) == [400]


@pytest.mark.parametrize("text", ["", "0", "lots"])
def test_a_mem_limit_that_is_no_size_is_ignored(monkeypatch, text):
    monkeypatch.setenv("MEM_LIMIT", text)
    assert "MEM_LIMIT" not in memory.room().name


@pytest.fixture
def leave_free(monkeypatch):
    def leave(megabytes):
        mpikit.run("pass", 2)
        gc.collect()
        used = sum(each.memory_full_info().pss for each in [psutil.Process(), *descendants()])
        monkeypatch.setenv("MEM_LIMIT", str(used + megabytes * MB))

    return leave


@pytest.mark.mpi
@pytest.mark.linux
@pytest.mark.parametrize("raw", [False, True])
def test_ranks_that_take_ever_more_are_stopped_and_the_next_run_works(leave_free, raw):
    leave_free(300)
    program = (
        "import time\nkept = []\nfor _ in range(100): kept += [np.ones(10**6)]; time.sleep(.02)"
    )
    (finding,) = mpikit.run(program, 2, raw=raw).findings
    assert finding.title.endswith("because memory ran short")
    assert "The ranks had taken" in finding.why
    assert "MEM_LIMIT" in finding.why
    assert finding.advice == advice.endings.RANKS_FILL_MEMORY.cure
    cured = program.replace("kept +=", "kept =").replace(".02", "0")
    assert mpikit.run(cured + "\nprint(comm.allreduce(1))", 2, raw=raw).stdout == ["2\n"] * 2


@pytest.mark.mpi
@pytest.mark.linux
def test_an_endless_exchange_is_thinned_out_to_fit(leave_free):
    class Interrupter(Observer):
        def progress(self, trace):
            if trace.has_gaps:
                raise KeyboardInterrupt

    leave_free(120)
    with pytest.raises(Interrupted) as caught:
        mpikit.run(PING_PONG.format(loop="while True"), 2, timeout=200, observer=Interrupter())
    run = caught.value.run
    assert [finding.kind for finding in run.findings] == ["timeout", "unchecked"]
    assert all(row.line in range(4, 9) for row in run.findings[0].rows)
    assert sum(lane.calls_made for lane in run.trace.lanes) < MAX_CALLS
    assert not run.trace.cut


@pytest.mark.mpi
@pytest.mark.linux
def test_a_program_that_fits_once_the_kernels_garbage_is_gone_is_not_stopped(leave_free):
    leave_free(400)
    gc.disable()
    try:
        garbage = [np.ones(250 * MB // 8)]
        garbage.append(garbage)
        del garbage
        assert mpikit.run("import time\na = np.ones(10**7)\ntime.sleep(0.3)", 2).findings == []
    finally:
        gc.enable()


@pytest.mark.mpi
@pytest.mark.linux
def test_a_small_program_is_not_blamed_for_memory_that_others_took(leave_free):
    leave_free(20)
    assert mpikit.run("import time\ntime.sleep(0.2)\ncomm.barrier()", 2).findings == []


@pytest.mark.mpi
def test_a_finished_run_too_large_to_check_whole_gets_only_a_note(monkeypatch):
    monkeypatch.setattr(budget.MemoryBudget, "can_hold", lambda self, size: size < 1000)
    monkeypatch.setattr(reader, "_BATCH", 333)
    program = PING_PONG.format(loop="for _ in range(1500)") + "    comm.bcast(0)\nrank"
    run = mpikit.run(program, 2)
    (note,) = run.findings
    assert note.title == "mpikit could not check the later calls, for lack of memory"
    assert 0 < len(run.trace.calls) < 9000
    assert len(run.displays) == 2


@pytest.mark.mpi
def test_an_output_too_large_for_the_kernel_is_refused(monkeypatch):
    monkeypatch.setattr(budget.MemoryBudget, "can_hold", lambda self, size: size < 5 * MB)
    with pytest.raises(mpikit.MpikitError, match="Rank 0 sent back 8 MB"):
        mpikit.run("a = np.ones(10**6)", 1, outputs=["a"])
