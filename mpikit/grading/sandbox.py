"""What graded ranks may use, and whether this machine can hold them to it.

confinement/ does the holding.
"""

import ctypes
import json
import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mpikit
from mpikit import confinement, linux
from mpikit.cluster import mpi
from mpikit.confinement import landlock, seccomp

Grant = tuple[str, int]  # a path, and Landlock's rights beneath it

_PACKAGE = Path(mpikit.__file__).resolve().parent
_SYSTEM = ("/proc", "/sys", "/nix/store", "/var/cache/fontconfig")
_OF_A_PREFIX = ("bin", "sbin", "lib*", "share", "include", "etc", "ssl", "*-linux-*", "pyvenv.cfg")
_OF_THE_ROOT = (
    *("bin", "sbin", "lib*", "etc/ld.so.*", "etc/passwd", "etc/group", "etc/nsswitch.conf"),
    *("etc/host*", "etc/localtime", "etc/fonts", "etc/python*", "etc/matplotlibrc", "etc/*mpi*"),
    *("etc/ucx", "etc/pmix", "etc/prte", "etc/ssl/openssl.cnf"),
)
_OF_THE_HOME = (".cache/matplotlib", ".config/matplotlib", ".openmpi")
_WRITABLE = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm")
# Each rank is confined by itself, and so cannot read another's memory.
_NO_DIRECT_COPIES = {
    "OMPI_MCA_smsc": "^cma",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "MPIR_CVAR_CH4_CMA_ENABLE": "0",
}


@dataclass(frozen=True)
class Sandbox:
    """The same for a whole batch."""

    grants: list[Grant]
    launcher: list[str]
    prefix: list[str]  # runs a command with shared memory of its own; empty if none can

    def environment(self, scratch: Path, work: Path) -> dict[str, str]:
        """The variables that let ranks write only in `work`. It keeps a file in `scratch`."""
        file = scratch / "confinement.json"
        own = [(str(file), landlock.READ), (str(work), landlock.WRITE)]
        file.write_text(json.dumps([*self.grants, *own]))
        launcher = shlex.join([sys.executable, "-P", "-m", confinement.__name__, *self.launcher])
        return {**_NO_DIRECT_COPIES, confinement.VARIABLE: str(file), "MPIKIT_MPIEXEC": launcher}


def obstacle() -> str:
    """Why ranks cannot be confined on this machine, if they cannot."""
    if not linux.PRESENT:
        return "that needs Linux"
    if landlock.version() < landlock.OLDEST_VERSION:
        return "that needs Linux 6.2 or later, with Landlock switched on"
    try:
        ctypes.CDLL(seccomp.LIBRARY)
    except OSError:
        return f"that needs the system's {seccomp.LIBRARY}"
    return ""


def plan(
    teachers: Iterable[Path], others: Iterable[Path], extra: Iterable[Path], megabytes: int
) -> Sandbox:
    """Let ranks read the system's programs, the Python environment and the MPI.

    Args:
        teachers: exercise files, which stay private with their folders.
        others: more to keep private, even if it lies among what is readable.
        extra: more to make readable.
        megabytes: the most that a submission may keep in shared memory.
    """
    launcher, files = mpi.find_mpiexec(), _resolved(teachers)
    private = {*files, *(file.parent for file in files), *_resolved(others)}
    private |= _resolved([Path.cwd(), Path(tempfile.gettempdir())])
    search_path = _search_path() | {_PACKAGE.parent}
    for copy in (folder / _PACKAGE.name for folder in search_path):  # there may be several
        private |= _resolved(_matching(copy, ("course", "notebooks")))
    readable = _importable(search_path, private)
    readable |= _resolved([*_installed(launcher), *extra])
    readable |= _resolved(_libraries()) - private
    grants = [grant for root in readable for grant in _all_but(private - readable, root)]
    listed = (search_path - private) | {_PACKAGE.parent}
    grants += [(str(folder), landlock.LIST) for folder in listed]
    grants += [(path, landlock.WRITE) for path in _WRITABLE]
    return Sandbox(grants, launcher, _own_shared_memory(megabytes))


def _resolved(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}


def _installed(launcher: list[str]) -> Iterator[Path]:
    """Only the usual parts of an installation: a teacher may keep a course beside them."""
    yield from (_PACKAGE, *map(Path, [*_SYSTEM, sys.executable, site.getusersitepackages()]))
    yield from (Path(word) for word in launcher if os.path.isabs(word) and os.path.isfile(word))
    program = Path(launcher[0]).resolve()
    for prefix in {*map(Path, ("/usr", "/usr/local", sys.prefix, sys.base_prefix))}:
        yield from _matching(prefix, _OF_A_PREFIX)
    if program.parent.name == "bin" and program.parent.parent != Path("/"):
        yield from _matching(program.parent.parent, _OF_A_PREFIX)
    yield from _matching(Path("/"), _OF_THE_ROOT)
    yield from _matching(Path(os.path.expanduser("~")), _OF_THE_HOME)


def _matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    return (path for pattern in patterns for path in folder.glob(pattern))


def _libraries() -> list[Path]:
    return [Path(folder) for folder in os.getenv("LD_LIBRARY_PATH", "").split(":") if folder]


def _search_path() -> set[Path]:
    """Where a new Python looks for modules. A teacher's file may have added to our own list."""
    ask = [sys.executable, "-P", "-c", "import json, sys; print(json.dumps(sys.path))"]
    entries = json.loads(subprocess.check_output(ask).splitlines()[-1])
    return {path for path in _resolved(map(Path, entries)) if os.path.isdir(path)}


def _importable(folders: set[Path], private: set[Path]) -> set[Path]:
    """What ranks may read of the folders in which Python looks for modules.

    One that PYTHONPATH or an editable installation adds may be a whole project, with its history
    and its tests. Only its modules and packages are readable, and none if the folder is private.
    """
    readable: set[Path] = set()
    for folder in folders:
        if folder.name in ("site-packages", "dist-packages"):
            readable.add(folder)
        elif folder not in private:
            packages = [file.parent for file in folder.glob("*/__init__.py")]
            modules = _matching(folder, ("*.py", "*.so", "*.dist-info", "*.libs"))
            readable |= _resolved([*packages, *modules]) - private
    return readable


def _all_but(private: set[Path], path: Path) -> Iterator[Grant]:
    """Landlock cannot make an exception, so a folder that holds one is granted entry by entry."""
    inside = {other for other in private if other.is_relative_to(path)}
    if not inside:
        yield str(path), landlock.READ
    elif path not in inside and os.path.isdir(path):
        yield str(path), landlock.LIST  # an import lists the folder
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _all_but(inside, entry)


def _own_shared_memory(megabytes: int) -> list[str]:
    """MPI needs /dev/shm, which all processes share. Most containers forbid making another."""
    mount = f'mount -t tmpfs -o size={megabytes}m tmpfs {linux.SHARED_MEMORY} && exec "$@"'
    as_root = ["--map-root-user"] if os.geteuid() else []
    prefix = ["unshare", *as_root, "--mount", "--ipc", "sh", "-c", mount, "sh"]
    # The scratch folders must not lie under the new mount.
    with tempfile.NamedTemporaryFile(prefix="mpikit-") as marker:
        probe = [*prefix, "test", "-e", marker.name]
        works = (
            shutil.which("unshare") and not subprocess.run(probe, capture_output=True).returncode
        )
    return prefix if works else []
