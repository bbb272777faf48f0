import pytest

import mpikit
from mpikit.observer import Observer
from mpikit.runs.ordering import OutputOrder, Piece
from mpikit.stamps import Stamp

RING = """
import sys
for lap in range(25):
    if rank or lap:
        comm.recv(source=(rank - 1) % size)
    print(lap * size + rank, file=sys.stderr if lap % 3 else sys.stdout)
    if rank < size - 1 or lap < 24:
        comm.send(None, (rank + 1) % size)
"""


class Transcript(Observer):
    def __init__(self, whole_output=False):
        self.whole_output = whole_output
        self.text = ""

    def output(self, rank, stream, text):
        self.text += text

    def display(self, rank, bundle):
        self.text += f"<{bundle['text/plain']}>"


def piece(time, rank):
    return Piece(Stamp(time), rank, "stdout", f"{time} ")


def test_a_line_waits_for_an_earlier_one_that_the_same_round_missed():
    order = OutputOrder()
    assert list(order.after_round([piece(2, rank=1)])) == []
    second = order.after_round([piece(1, rank=0), piece(4, rank=0)])
    assert [each.text for each in second] == ["1 ", "2 "]
    rest = order.at_the_end([[piece(5, rank=0)], [piece(3, rank=1)]])
    assert [each.text for each in rest] == ["3 ", "4 ", "5 "]


def test_a_line_waits_for_one_round_only():
    order = OutputOrder()
    order.after_round([piece(10**30, rank=0)])
    assert len(list(order.after_round([]))) == 1


@pytest.mark.mpi
@pytest.mark.parametrize(("through_pipes", "raw"), [(False, False), (True, False), (False, True)])
def test_prints_that_a_token_orders_come_in_that_order(through_pipes, raw):
    transcript = Transcript(through_pipes)
    run = mpikit.run(RING, 4, raw=raw, observer=transcript)
    assert transcript.text.split() == [str(number) for number in range(100)]
    assert run.stdout[1].split() == [str(lap * 4 + 1) for lap in range(0, 25, 3)]


@pytest.mark.mpi
def test_displays_keep_their_place_among_the_lines_and_results_come_last():
    program = """
for turn in reversed(range(size)):
    if rank == turn:
        print("a", end="")
        display(rank)
        print("b", end="")
    comm.Barrier()
rank + 10
"""
    transcript = Transcript()
    mpikit.run(program, 2, observer=transcript)
    assert transcript.text == "a<1>ba<0>b<10><11>"


@pytest.mark.mpi
def test_a_file_that_the_program_puts_in_place_of_its_output_gets_no_stamps(tmp_path):
    program = "import os\nos.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), 1)\nprint('mine')"
    assert mpikit.run(program, 1, inputs={"path": str(tmp_path / "log")}).ok
    assert (tmp_path / "log").read_bytes() == b"mine\n"
