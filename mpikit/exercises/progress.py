"""A learner's progress and passing answers, in one file. docs/exercises.md gives its format."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import msgspec

from mpikit.errors import BadInput, MpikitError
from mpikit.formats import Format

FILE_NAME = "mpikit-progress.json"
PROGRESS = Format("mpikit-progress", 1)
_LARGEST = 20_000_000  # bytes


class Entry(msgspec.Struct, omit_defaults=True):
    tries: int = 0
    hints: int = 0  # how many have been shown
    solution_seen: bool = False
    answer: str = ""  # the latest that passed
    passed: str = ""  # when, in UTC


class _Contents(msgspec.Struct):
    exercises: dict[str, Entry]


Entries = dict[str, Entry]


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def read(path: Path) -> Entries:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST + 1)
        if len(data) > _LARGEST:
            raise ValueError(f"it has more than {_LARGEST:,} bytes")
        return PROGRESS.decode(data, _Contents, path).exercises
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise BadInput(
            f"{path} is damaged, or is no progress file ({error}). It has been left as it is:"
            " mend it, or rename it to start afresh."
        ) from None


def load(path: Path) -> Entries:
    """As `read`, but there need be no file yet."""
    return read(path) if os.path.exists(path) else {}


def encode(entries: Entries) -> bytes:
    document = msgspec.json.encode(PROGRESS.header | {"exercises": entries})
    return msgspec.json.format(document) + b"\n"


@contextmanager
def editing(path: Path) -> Iterator[Entries]:
    """The entries, to be changed in place. Other kernels wait, and never see half a file."""
    try:
        path = Path(os.path.realpath(path))
        draft = path.parent / f".{path.name}.draft"
        with filelock.FileLock(path.parent / f".{path.name}.lock", timeout=10):
            yield (entries := load(path))
            with draft.open("wb") as file:
                file.write(encode(entries))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        reason = error.strerror or "its lock could not be taken"
        raise MpikitError(f"Cannot write {path}: {reason}.") from None


def add(entries: Entries, others: Entries) -> None:
    """Add other progress to these entries. Of two passing answers, the later is kept."""
    for name, theirs in others.items():
        ours = entries.get(name, Entry())
        later = max(theirs, ours, key=lambda entry: entry.passed)
        entries[name] = Entry(
            max(ours.tries, theirs.tries),
            max(ours.hints, theirs.hints),
            ours.solution_seen or theirs.solution_seen,
            later.answer,
            later.passed,
        )


def merge(path: Path, others: Entries) -> None:
    """Add other progress to that file, and lose none."""
    with editing(path) as entries:
        add(entries, others)
