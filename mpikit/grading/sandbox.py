"""Decide what graded ranks may use, and whether this machine can confine them.

mpikit/confinement/ applies the result, in the ranks and their launcher.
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
from mpikit.confinement.landlock import Grant

_PACKAGE = Path(mpikit.__file__).resolve().parent
# What ranks may read: whole folders, and patterns below an installation, the root and the home.
_SYSTEM = ("/proc", "/sys", "/nix/store", "/var/cache/fontconfig")
_IN_A_PREFIX = ("bin", "sbin", "lib*", "share", "include", "etc", "ssl", "*-linux-*", "pyvenv.cfg")
_IN_THE_ROOT = (
    *("bin", "sbin", "lib*", "etc/ld.so.*", "etc/passwd", "etc/group", "etc/nsswitch.conf"),
    *("etc/host*", "etc/localtime", "etc/fonts", "etc/python*", "etc/matplotlibrc", "etc/*mpi*"),
    *("etc/ucx", "etc/pmix", "etc/prte", "etc/ssl/openssl.cnf"),
)
_IN_THE_HOME = (".cache/matplotlib", ".config/matplotlib", ".openmpi")
_WRITABLE = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm")
# Each rank is confined by itself, and so cannot read another's memory.
_NO_DIRECT_COPIES = {
    "OMPI_MCA_smsc": "^cma",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "MPIR_CVAR_CH4_CMA_ENABLE": "0",
}


@dataclass(frozen=True)
class Sandbox:
    """How the ranks of a whole batch are confined.

    Attributes:
        grants: The files that they may use.
        launcher: The command that starts them.
        unshare: Goes before a command, to give it shared memory of its own. It is empty where
            the system does not allow that.
    """

    grants: list[Grant]
    launcher: list[str]
    unshare: list[str]

    def environment(self, scratch: Path, work: Path) -> dict[str, str]:
        """Return the variables that confine the ranks of one examiner.

        Args:
            scratch: A folder for the list of grants, which is written here.
            work: The folder in which the ranks may write.
        """
        file = scratch / "confinement.json"
        own = [Grant(str(file), landlock.READ), Grant(str(work), landlock.WRITE)]
        file.write_text(json.dumps([*self.grants, *own]))
        launcher = [sys.executable, "-P", "-m", confinement.__name__, *self.launcher]
        return {
            **_NO_DIRECT_COPIES,
            confinement.GRANTS_VARIABLE: str(file),
            "MPIKIT_MPIEXEC": shlex.join(launcher),
        }


def obstacle() -> str:
    """Say why ranks cannot be confined on this machine. Return "" if they can."""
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
    exercise_files: Iterable[Path],
    also_private: Iterable[Path],
    also_readable: Iterable[Path],
    megabytes: int,
) -> Sandbox:
    """Let ranks read the system's programs, the Python environment and the MPI.

    Args:
        exercise_files: The teacher's files, which stay private with their folders.
        also_private: More to keep private, even if it lies among what is readable.
        also_readable: More to make readable.
        megabytes: The most that a submission may keep in shared memory.
    """
    launcher = mpi.find_mpiexec()
    module_folders = _module_folders() | {_PACKAGE.parent}
    private = _private(exercise_files, module_folders) | _resolved(also_private)
    readable = _importable(module_folders, private)
    readable |= _resolved([*_installed(launcher), *also_readable])
    readable |= _resolved(_library_folders()) - private
    grants = [grant for root in readable for grant in _read_all_but(private - readable, root)]
    listable = (module_folders - private) | {_PACKAGE.parent}  # an import lists its folder
    grants += [Grant(str(folder), landlock.LIST) for folder in listable]
    grants += [Grant(path, landlock.WRITE) for path in _WRITABLE]
    return Sandbox(grants, launcher, _unshare_command(megabytes))


def _resolved(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}


def _matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    return (path for pattern in patterns for path in folder.glob(pattern))


def _private(exercise_files: Iterable[Path], module_folders: set[Path]) -> set[Path]:
    """Find the places that hold solutions or other learners' work, or may."""
    files = _resolved(exercise_files)
    private = files | {file.parent for file in files}
    private |= _resolved([Path.cwd(), Path(tempfile.gettempdir())])
    for folder in module_folders:  # there may be several copies of mpikit
        private |= _resolved(_matching(folder / _PACKAGE.name, ("course", "notebooks")))
    return private


def _installed(launcher: list[str]) -> Iterator[Path]:
    """Yield the parts of the system, Python and the MPI that programs need.

    Of an installation these are only the usual parts: a teacher may keep a course beside them.
    """
    yield _PACKAGE
    yield from map(Path, [*_SYSTEM, sys.executable, site.getusersitepackages()])
    yield from (Path(word) for word in launcher if os.path.isabs(word) and os.path.isfile(word))
    prefixes = set(map(Path, ("/usr", "/usr/local", sys.prefix, sys.base_prefix)))
    launchers_folder = Path(launcher[0]).resolve().parent
    if launchers_folder.name == "bin" and launchers_folder.parent != Path("/"):
        prefixes.add(launchers_folder.parent)
    for prefix in prefixes:
        yield from _matching(prefix, _IN_A_PREFIX)
    yield from _matching(Path("/"), _IN_THE_ROOT)
    yield from _matching(Path(os.path.expanduser("~")), _IN_THE_HOME)


def _library_folders() -> list[Path]:
    return [Path(folder) for folder in os.getenv("LD_LIBRARY_PATH", "").split(":") if folder]


def _module_folders() -> set[Path]:
    """Ask a new Python where it looks for modules. A teacher's file may have added to our list."""
    command = [sys.executable, "-P", "-c", "import json, sys; print(json.dumps(sys.path))"]
    entries = json.loads(subprocess.check_output(command).splitlines()[-1])
    return {path for path in _resolved(map(Path, entries)) if os.path.isdir(path)}


def _importable(folders: set[Path], private: set[Path]) -> set[Path]:
    """Choose what ranks may read of the folders in which Python looks for modules.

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


def _read_all_but(private: set[Path], path: Path) -> Iterator[Grant]:
    """Grant reading at and below a path, except for what is private.

    Landlock cannot make an exception, so a folder that holds one is granted entry by entry.
    """
    inside = {other for other in private if other.is_relative_to(path)}
    if not inside:
        yield Grant(str(path), landlock.READ)
    elif path not in inside and os.path.isdir(path):
        yield Grant(str(path), landlock.LIST)
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _read_all_but(inside, entry)


def _unshare_command(megabytes: int) -> list[str]:
    """Return the words that give a command a /dev/shm of its own, or none if they do not work.

    MPI needs /dev/shm, which all processes share. Most containers forbid making another.
    """
    if not shutil.which("unshare"):
        return []
    mount = f'mount -t tmpfs -o size={megabytes}m tmpfs {linux.SHARED_MEMORY} && exec "$@"'
    as_root = ["--map-root-user"] if os.geteuid() else []
    command = ["unshare", *as_root, "--mount", "--ipc", "sh", "-c", mount, "sh"]
    # The trial also shows that the new mount does not hide the scratch folders.
    with tempfile.NamedTemporaryFile(prefix="mpikit-") as marker:
        trial = subprocess.run([*command, "test", "-e", marker.name], capture_output=True)
    return command if trial.returncode == 0 else []
