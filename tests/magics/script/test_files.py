"""`--script` replaces only a file that it wrote, and that nobody has edited."""

from pathlib import Path

import pytest

from mpikit.errors import BadInput
from mpikit.magics.script import write_script


def write(path, cell="print(1)"):
    return write_script(str(path), cell, [], {}, 2)


def test_its_own_file_is_replaced_whatever_its_line_ends_and_keeps_its_mode(tmp_path):
    path = tmp_path / "my é.py"
    assert f"mpi4py '{path}'" in write(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    path.chmod(0o750)
    write(path, "print(2)")
    assert path.read_text(encoding="utf-8").endswith("print(2)\n")
    assert path.stat().st_mode & 0o777 == 0o750
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda text: text + b"# mine", "was edited"),
        (lambda text: text.replace(b"\n", b" mine\n", 1), "did not write it"),
        (lambda text: b"\xff\x00 mine", "did not write it"),
    ],
)
def test_someones_work_is_left_as_it_is(tmp_path, edit, words):
    path = tmp_path / "job.py"
    write(path)
    work = edit(path.read_bytes())
    path.write_bytes(work)
    with pytest.raises(BadInput, match=words):
        write(path, "print(2)")
    assert path.read_bytes() == work


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (".", "is not a file"),
        ("missing/job.py", "cannot write .* No such file"),
        ("token.py", "in place of the module `token`"),
    ],
)
def test_a_name_that_cannot_work_is_refused(tmp_path, name, words):
    with pytest.raises(BadInput, match=words):
        write(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_link_goes_on_pointing_to_the_script(tmp_path):
    link = tmp_path / "link.py"
    link.symlink_to(Path("real.py"))
    write(link)
    assert "print(1)" in (tmp_path / "real.py").read_text()
