"""Install as a user would: outside the checkout, into an environment that is never activated."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path
from urllib.parse import quote

import pytest

pytestmark = pytest.mark.system

TOP = Path(__file__).parents[1]
RING = """
from mpi4py import MPI
comm = MPI.COMM_WORLD
print(comm.sendrecv(comm.rank, (comm.rank + 1) % comm.size))
"""


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)


class Installation:
    def __init__(self, home):
        self.home = home
        self.bin = home / "env" / "bin"
        venv.create(self.bin.parent, with_pip=True)
        (home / "tools").mkdir()  # a PATH with no MPI on it, whatever this machine has
        for tool in ("cat", "sh"):
            (home / "tools" / tool).symlink_to(f"/bin/{tool}")

    def wheel(self):
        (path,) = self.home.glob("mpikit-*.whl")
        return path

    def pip(self, *words):
        reply = call(self.bin / "python", "-m", "pip", "--quiet", *words)
        assert reply.returncode == 0, reply.stderr

    def mpikit(self, *words, **variables):
        bare = {"PATH": str(self.home / "tools"), "HOME": str(self.home), **variables}
        return call(self.bin / "mpikit", *words, cwd=self.home, env=bare)

    def assert_gives_the_course(self, folder):
        assert self.mpikit("lab", folder, "--copy-only").returncode == 0
        tracked = call("git", "ls-files", cwd=TOP / "notebooks").stdout.splitlines()
        assert "index.ipynb" in tracked
        assert [name for name in tracked if not (self.home / folder / name).is_file()] == []


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """From a wheel, with no MPI."""
    installation = Installation(tmp_path_factory.mktemp("install") / "mon dossier é")
    installation.pip("wheel", "--no-deps", "--wheel-dir", installation.home, TOP)
    installation.pip("install", "--no-compile", installation.wheel())
    (installation.home / "ring.py").write_text(RING)
    return installation


def test_a_wheel_has_the_course(installed):
    installed.assert_gives_the_course("from a wheel")


def test_a_wheel_has_the_licence(installed):
    with zipfile.ZipFile(installed.wheel()) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith("/LICENSE")]
        assert archive.read(name) == (TOP / "LICENSE").read_bytes()


def test_without_mpi_the_cure_is_named(installed):
    reply = installed.mpikit("doctor")
    assert reply.returncode == 1
    assert "No MPI is installed" in reply.stdout
    assert "-m pip install mpich" in reply.stdout


def test_an_mpiexec_without_its_library_is_no_mpi(installed):
    mpiexec = str(Path(sys.executable).with_name("mpiexec"))
    nowhere = str(installed.home / "libmpi.so")
    reply = installed.mpikit("run", "ring.py", MPIKIT_MPIEXEC=mpiexec, MPI4PY_LIBMPI=nowhere)
    assert reply.returncode == 2
    assert "mpi4py finds no MPI library" in reply.stderr


def test_a_sites_own_mpi_is_used(installed):
    """As `module load` offers one: here, the MPI of the environment that runs the tests."""
    site = Path(sys.prefix)
    path = os.pathsep.join([str(site / "bin"), str(installed.home / "tools")])
    reply = installed.mpikit("run", "ring.py", PATH=path, LD_LIBRARY_PATH=str(site / "lib"))
    assert reply.returncode == 0, reply.stderr
    assert "[0] 3" in reply.stdout


def test_a_git_url_gives_the_course_and_mpich(installed):
    installed.pip("uninstall", "--yes", "mpikit")
    installed.pip("install", f"mpikit[mpich] @ git+file://localhost{quote(str(TOP))}")
    try:
        installed.assert_gives_the_course("from git")
        reply = installed.mpikit("doctor")
        assert reply.returncode == 0, reply.stdout
    finally:  # as the other tests expect it
        installed.pip("uninstall", "--yes", "mpich", "mpikit")
        installed.pip("install", "--no-compile", installed.wheel())
