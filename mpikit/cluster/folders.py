"""Make and remove the cluster's private folder.

mpikit-XXXX/            one for each `Services`; only its owner can enter it
    profile/security/   the controller's addresses and keys
    keeper.log          the output of the keepers and the controller
    kernel.log          the kernel's log, with MPIKIT_DEBUG=1
    keeper-N.socket     where stubs reach a keeper
    controller.exit     made by the keeper if the controller dies
    cleanup.json        how to end the current launch (cleanup.py)
    variables-XXXX/     the variables of %%px cells, while their ranks are replaced
    ranks-XXXX/         one for each `Launch`
        ranks.log       the output of mpiexec, and of the ranks outside a run
        PID.exit        made by a keeper when a rank dies, with its exit status
        run-XXXX/       one for each run: the job, and each rank's files (job.py)
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from mpikit.cluster import problems
from mpikit.errors import ClusterError
from mpikit.job import MANIFEST
from mpikit.settings import Settings

# All that MPIKIT_DEBUG=1 keeps. Other files hold keys, or variables of the kernel's environment.
_EVIDENCE = ("*.log", "*.stdout", "*.stderr", "*.fault", "*.variables", MANIFEST)


def make_private(settings: Settings) -> Path:
    """Make a new private folder. Other hosts must see it, as they do the home folder."""
    usual = tempfile.gettempdir() if settings.cluster == "local" else "~/.cache/mpikit"
    parent = Path(settings.folder or usual).expanduser().absolute()
    try:
        parent.mkdir(parents=True, exist_ok=True)
        if problem := problems.full_folder(parent):
            raise ClusterError(problem)
        return Path(tempfile.mkdtemp(prefix="mpikit-", dir=parent)).resolve()
    except OSError as error:
        raise ClusterError(problems.unusable_folder(parent, str(error.strerror))) from None


def remove(folder: Path, keep_evidence: bool) -> None:
    """Remove the folder, or everything in it except logs and output."""
    if not keep_evidence:
        shutil.rmtree(folder, ignore_errors=True)
        return
    for parent, subfolders, files in os.walk(folder, topdown=False):
        for name in subfolders + files:
            with contextlib.suppress(OSError):  # such as a folder that is not empty
                _remove_unless_evidence(Path(parent, name))


def _remove_unless_evidence(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    elif path.is_dir():
        path.rmdir()
    elif not any(map(path.match, _EVIDENCE)):
        path.unlink()


def remove_traces_of_controller(folder: Path) -> None:
    """Remove a dead controller's addresses, keys and output from the cluster's folder."""
    for path in (folder / "profile" / "security").iterdir():
        path.unlink()
    os.truncate(folder / "keeper.log", 0)


def read_log(path: Path) -> str:
    """Return what processes have written to the file, or "" if it is not there."""
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
