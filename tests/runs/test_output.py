import os

import pytest

from mpikit.job import MAX_OUTPUT
from mpikit.runs.output import Output, PipedOutput, WholeOutput
from mpikit.stamps import Stamp


def rest(output):
    return "".join(text for _, text in output.remainder())


def test_a_flood_from_c_code_does_not_stay_on_disk(tmp_path):
    output = Output(tmp_path / "out")
    (tmp_path / "out").write_bytes(b"x" * 2 * MAX_OUTPUT)
    assert rest(output).endswith("the rest is cut]\n")
    assert (tmp_path / "out").stat().st_size == 0
    assert output.text.count("x") == MAX_OUTPUT


def test_whole_output_passes_on_more_than_it_keeps(tmp_path):
    output = WholeOutput(tmp_path / "out")
    data = "€".encode() * MAX_OUTPUT + b"\xff\xe2"
    (tmp_path / "out").write_bytes(data)
    assert rest(output).encode("utf-8", "surrogateescape") == data
    assert len(output.text) < MAX_OUTPUT


def test_a_rank_cannot_write_far_ahead_of_the_reader(tmp_path):
    output = PipedOutput(tmp_path / "out")
    rank = os.open(tmp_path / "out", os.O_WRONLY | os.O_NONBLOCK)
    written = os.write(rank, b"x" * MAX_OUTPUT)
    with pytest.raises(BlockingIOError):
        os.write(rank, b"x" * MAX_OUTPUT)
    os.close(rank)
    assert rest(output) == "x" * written
    output.close()


def test_a_flood_of_stamps_is_cut_too(tmp_path, monkeypatch):
    monkeypatch.setattr("mpikit.runs.output._MOST_FILE_BYTES", 1000)
    output = Output(tmp_path / "out")
    (tmp_path / "out").write_bytes(b"x" + Stamp(1).encode() * 100)
    assert rest(output) == output.text and output.text.endswith("the rest is cut]\n")
    assert output.read() == [] and (tmp_path / "out").stat().st_size == 0
