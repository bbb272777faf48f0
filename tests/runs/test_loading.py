import mpikit
from mpikit.job import Manifest, rank_file
from mpikit.trace.events import Begin, End
from mpikit.trace.logfile import LogWriter


def test_a_folder_of_logs_gives_the_output_that_it_has(tmp_path):
    manifest = Manifest(n=2, source="pass", filename="job.py", strict=False, library="")
    manifest.write(tmp_path)
    for rank in range(manifest.n):
        writer = LogWriter(rank_file(tmp_path, rank, "log"))
        writer.write(Begin(0.0))
        writer.write(End(1.0, "finished"))
        writer.close()
    rank_file(tmp_path, 1, "stdout").write_bytes("é\r".encode() + b"\xff")
    run = mpikit.load(tmp_path)
    assert run.ok
    assert run.stdout == ["", "é\r\ufffd"]
    assert run.stderr == ["", ""]
