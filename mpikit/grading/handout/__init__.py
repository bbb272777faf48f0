"""Copy a teacher's exercises and notebooks for learners: with the checks, without the answers."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from mpikit.errors import BadInput
from mpikit.grading.handout import proof
from mpikit.grading.handout.bundle import Bundle


def hand_out(paths: Sequence[Path], folder: Path, say: Callable[[str], object]) -> None:
    """Write the copies, but none unless all are proved, and never over a different file."""
    bundle = Bundle(paths)
    for name, copy in bundle.copies.items():
        target = folder / name
        if target.exists() and not (target.is_file() and target.read_bytes() == copy.data):
            raise BadInput(f"{target} exists. Remove it, or name another folder.")
    with tempfile.TemporaryDirectory(prefix="mpikit-handout-") as scratch:
        trial = Path(scratch, "handout")
        _write(bundle, trial)
        proof.prove(bundle, trial, say)
    is_new = not folder.exists()
    try:
        _write(bundle, folder)
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    for name in bundle.copies:
        say(f"Wrote {folder / name}")


def _write(bundle: Bundle, folder: Path) -> None:
    for name, copy in bundle.copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(copy.data)
