"""What `mpikit.run` promises, on real ranks."""

import os

import numpy as np
import pytest

import mpikit
from mpikit.job import MAX_OUTPUT
from mpikit.observer import Observer
from mpikit.trace.events import At

pytestmark = pytest.mark.mpi

RING = "got = comm.sendrecv(rank, dest=(rank + 1) % size, sendtag=5)\nprint(got)"


def pids(n=2):
    return mpikit.run(lambda comm: os.getpid(), n).results


def test_the_trace_has_the_documented_shape():
    run = mpikit.run(RING + "\nhalf = comm.Split(rank % 2, -rank)\nhalf.bcast(1)\nhalf.Free()")
    assert (run.ok, run.findings, run.stdout) == (True, [], ["3\n", "0\n", "1\n", "2\n"])
    trace = run.trace
    world = trace.communicators[0]
    assert sorted((m.source, m.dest, m.tag, m.comm) for m in trace.messages) == [
        (rank, (rank + 1) % 4, 5, world) for rank in range(4)
    ]
    assert [(c.name, c.line) for c in trace.calls if c.rank == 2] == [
        ("sendrecv", 1),
        ("Split", 3),
        ("bcast", 4),
        ("Free", 5),
    ]
    assert all(0 <= call.start <= call.end for call in trace.calls)
    assert [(c.ranks, c.parent) for c in trace.communicators] == [
        ((0, 1, 2, 3), None),
        ((2, 0), world),
        ((3, 1), world),
    ]
    assert sorted((c.name, c.root) for c in trace.collectives[1:]) == [("bcast", 2), ("bcast", 3)]


def test_a_function_takes_inputs_and_returns_results():
    def scaled(comm, factor, own):
        return comm.allreduce(own) * factor

    run = mpikit.run(scaled, 2, inputs={"factor": 10}, rank_inputs=[{"own": 1}, {"own": 2}])
    assert run.results == [30, 30]
    assert run.trace.code(run.trace.calls[0].line) == "return comm.allreduce(own) * factor"


def test_set_up_runs_quietly_and_outputs_come_back_by_rank():
    run = mpikit.run(
        "if rank:\n    total = double(data).sum()\nrank",
        2,
        setup=["print('quiet')\ndef double(x): return 2 * x"],
        inputs={"data": np.arange(3)},
        outputs=["total"],
    )
    assert (run.stdout, run.values) == (["", ""], {"total": [None, 6]})
    assert run.displays == [(0, {"text/plain": "0"}), (1, {"text/plain": "1"})]


def test_a_figure_is_shown():
    run = mpikit.run("import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()", 1)
    assert [(rank, sorted(b)) for rank, b in run.displays] == [(0, ["image/png", "text/plain"])]
    assert run.stderr == [""]


def test_a_stray_message_never_reaches_the_next_run():
    before = pids()
    assert not mpikit.run("if rank: comm.send('stray', 0)", 2).ok
    run = mpikit.run("comm.Barrier()\nprint(any(comm.iprobe() for _ in range(20)))", 2)
    assert run.stdout == ["False\n"] * 2
    assert not set(pids()) & set(before)


def test_leaked_communicators_do_not_use_up_the_ranks():
    for _ in range(3):
        run = mpikit.run("for _ in range(900): comm.Dup()", 1)
        assert [finding.kind for finding in run.findings] == ["leak"]


def test_ranks_that_fail_alike_share_one_traceback_of_the_learners_lines():
    run = mpikit.run("import json\ndef parse():\n    json.loads('{')\nparse()", 3)
    (finding,) = run.findings
    assert (finding.kind, finding.ranks, finding.lines) == ("exception", (0, 1, 2), (3,))
    assert finding.message.count("Traceback") == 1
    assert finding.traceback.count('File "') == finding.traceback.count('File "<cell>"') == 2


class Stopper(Observer):
    """Interrupts once it has seen where the ranks are."""

    text = ""

    def output(self, rank, stream, text):
        self.text += text

    def progress(self, trace):
        if [lane.line for lane in trace.lanes] == [2, 3]:
            raise KeyboardInterrupt


SPIN = "print('é', end='')\nif rank == 0: comm.recv(source=1)\nwhile True: pass"


def test_output_streams_and_an_interrupt_says_where_each_rank_was():
    stopper = Stopper()
    with pytest.raises(KeyboardInterrupt) as caught:
        mpikit.run(SPIN, 2, observer=stopper, timeout=60)
    (finding,) = caught.value.run.findings
    assert (finding.kind, finding.lines) == ("timeout", (2, 3))
    assert "waits for rank 1 to send" in str(caught.value)
    assert stopper.text == "éé"


def test_a_polling_loop_times_out_with_a_short_log():
    program = "r = comm.irecv()\nwhile MPI.Wtime() >= 0 and not (r.Test() or comm.iprobe()): pass"
    run = mpikit.run(program, 2, timeout=1)
    assert [finding.kind for finding in run.findings] == ["timeout"]
    assert len(run.trace.calls) == 6
    assert max(map(len, run.recording.logs)) < 40


def test_a_flood_is_cut_short_and_c_output_is_kept():
    run = mpikit.run("import os\nos.write(1, b'C\\n')\nfor _ in range(9000): print('x' * 999)", 1)
    assert run.ok
    assert run.stdout[0].startswith("C\nxxx")
    assert len(run.stdout[0]) < MAX_OUTPUT + 200
    assert run.stdout[0].endswith("the rest is cut]\n")


def test_raw_records_nothing_and_has_exactly_n_ranks():
    run = mpikit.run("print(MPI.Comm.Send.__class__.__name__, comm.allreduce(1))", 3, raw=True)
    assert run.stdout == ["cython_function_or_method 3\n"] * 3
    assert (run.ok, run.trace.calls) == (True, [])


def test_strict_withholds_buffering_and_a_receives_data():
    early = (
        "a = np.zeros(1)\nr = comm.Irecv(a, 1 - rank)\ncomm.Ssend(np.ones(1), 1 - rank)\n"
        "comm.Barrier()\nbefore = a[0]\nr.Wait()\nprint(before, a[0])"
    )
    assert mpikit.run(early, 2, strict=True).stdout == ["0.0 1.0\n"] * 2
    swap = "comm.send(0, 1 - rank)\ncomm.recv()"
    assert mpikit.run(swap, 2).errors[0].kind == "needs-buffering"
    assert mpikit.run(swap, 2, strict=True).errors[0].kind == "deadlock"


def test_explore_tries_other_senders():
    program = "if rank: comm.send(rank, 0)\nelse: print(comm.recv(), comm.recv())"
    run = mpikit.run(program, 3, explore=True)
    assert sorted(each.stdout[0] for each in (run, *run.reruns)) == ["1 2\n", "2 1\n"]


@pytest.mark.parametrize(
    "data",
    [
        "\ufeffword = 'é'\r\n".encode(),
        "# coding: latin-1\nword = 'é'\n".encode("latin-1"),
    ],
)
def test_a_script_is_read_as_python_reads_it(tmp_path, data):
    folder = tmp_path / "mes données"
    folder.mkdir()
    (folder / "sibling.py").write_text("from mpi4py import MPI\nsize = MPI.COMM_WORLD.size")
    rest = b"import sys, sibling\nprint(word, sibling.size, sys.argv[1:], 'np' in dir(), __name__)"
    (folder / "a b.py").write_bytes(data + rest)
    run = mpikit.run(folder / "a b.py", 2, args=["-x", "y z"])
    assert run.stdout == ["é 2 ['-x', 'y z'] False __main__\n"] * 2


def test_a_program_ends_as_a_script_does(tmp_path):
    program = f"""
import ctypes, mpi4py
mpi4py.rc.irecv_bufsz = 1 << 20
request = comm.irecv()
comm.send(bytes(100_000), 0)
left_open = open({str(tmp_path / "out")!r}, "w")
left_open.write(str(len(request.wait())))
ctypes.CDLL(None).printf(b"from C");
"""
    run = mpikit.run(program, 1)
    assert (run.findings, run.stdout) == ([], ["from C"])
    assert (tmp_path / "out").read_text() == "100000"


def test_a_polling_loop_spans_all_its_polls():
    program = "import time\ntime.sleep(0.3 * rank)\nif rank: comm.send(0, 0)\nelse:\n"
    program += "    polls = 1\n    while not comm.iprobe(1): polls += 1\n    comm.recv()"
    run = mpikit.run(program, 2, outputs=["polls"])
    *failed, found, _ = run.trace.lanes[0].calls
    assert (sum(call.count for call in failed) + 1, found.count) == (run.values["polls"][0], 1)
    assert all(call.end <= found.start for call in failed)
    events = [type(event).__name__ for event in run.recording.logs[0] if not isinstance(event, At)]
    assert events[-6:] == ["Enter", "Leave", "Enter", "Leave", "End", "Swept"]
