"""Copy a teacher's exercises and notebooks for learners: with the checks, without the answers.

contents.py chooses the files. python_file.py and notebook_file.py remove the answers. proof.py then
proves the result, with search.py, before anything is written.
"""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from mpikit.errors import BadInput
from mpikit.grading.handout import proof
from mpikit.grading.handout.contents import Handout


def hand_out(paths: Sequence[Path], folder: Path, say: Callable[[str], object]) -> None:
    """Write the copies, but none unless all are proved, and never over a different file.

    Args:
        paths: The files that the teacher named.
        folder: Where the copies go.
        say: Is told what was proved, and each file that was written.
    """
    handout = Handout(paths)
    for name, copy in handout.copies.items():
        target = folder / name
        if target.exists() and not (target.is_file() and target.read_bytes() == copy.data):
            raise BadInput(f"{target} exists. Remove it, or name another folder.")
    with tempfile.TemporaryDirectory(prefix="mpikit-handout-") as scratch:
        trial = Path(scratch, "handout")
        handout.write(trial)
        proof.prove(handout, trial, say)
    is_new = not folder.exists()
    try:
        handout.write(folder)
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    for name in handout.copies:
        say(f"Wrote {folder / name}")
