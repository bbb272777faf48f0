import pytest

import mpikit
from mpikit.source_files import read_program

C = b"#include <mpi.h>\nint main() { return 0; }\n"


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("ring.c", C, "C source"),
        ("ring.cpp", b"// \xe9\n" + C, "C++ source"),
        ("ring.txt", C, "C or C++ source"),
        ("ring.F90", b"program ring\nend\n", "Fortran source"),
        ("ring", b"program ring\r\n  use mpi_f08\r\nend\r\n", "Fortran source"),
        ("a.out", b"\x7fELF\x02\x01\x01\0\0\xff", "a compiled program"),
        ("ring.ipynb", b'{"cells": []}', "a notebook"),
    ],
)
def test_another_language_is_refused_by_name(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(mpikit.MpikitError, match="only Python") as refusal:
        mpikit.run(tmp_path / name)
    assert f"{name} is {kind}" in str(refusal.value)


def test_python_that_holds_c_is_python(tmp_path):
    source = f'kernel = """\n{C.decode()}"""\n'
    (tmp_path / "ring").write_text(source)
    assert read_program(tmp_path / "ring") == source


def test_python_saved_as_utf_16_is_not_called_binary(tmp_path):
    (tmp_path / "ring.py").write_text("print(1)", encoding="utf-16")
    with pytest.raises(mpikit.MpikitError, match="Save it as UTF-8"):
        read_program(tmp_path / "ring.py")
