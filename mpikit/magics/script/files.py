"""Write a script's file, and never replace one that holds someone's work."""

import hashlib
import os
import re
import shutil
from pathlib import Path

from mpikit.errors import BadInput

_FIRST_LINE = "# Written by %%mpi --script, which will not replace it once it is edited: {}\n"
_SIGNED = re.compile(re.escape(_FIRST_LINE).replace(r"\{\}", r"(\w+)") + "(.*)", re.DOTALL)
_CHECKSUM_DIGITS = 12


def write(path: Path, text: str) -> None:
    """Write the text under a line with its checksum. A failure leaves an older file whole."""
    try:
        _refuse_to_replace_work(path)
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            draft.write_text(_FIRST_LINE.format(_checksum(text)) + text, encoding="utf-8")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"%%mpi --script: cannot write {path}: {error.strerror}.") from None


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_CHECKSUM_DIGITS]


def _refuse_to_replace_work(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise BadInput(f"%%mpi --script: {path} is not a file. Give a file's name, such as job.py.")
    old = path.read_text(encoding="utf-8-sig", errors="replace")  # with any line ends
    signed = _SIGNED.fullmatch(old)
    if not old or (signed and signed[1] == _checksum(signed[2])):
        return
    why = "was edited after it was written" if signed else "exists, and --script did not write it"
    raise BadInput(
        f"%%mpi --script: {path} {why}, so it is left as it is."
        " Choose another name, or rename or delete that file."
    )
