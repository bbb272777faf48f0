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


def location() -> Path:
    """Beside the notebooks, where a learner sees it and a copy of the folder takes it along."""
    return Path(os.getenv("MPIKIT_PROGRESS") or FILE_NAME).expanduser().absolute()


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
    return read(path) if path.exists() else {}


def encode(entries: Entries) -> bytes:
    document = msgspec.json.encode(PROGRESS.header | {"exercises": entries})
    return msgspec.json.format(document) + b"\n"


@contextmanager
def editing(path: Path) -> Iterator[Entries]:
    """The entries, to be changed in place. Other kernels wait, and never see half a file."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.draft")
    try:
        with filelock.FileLock(path.with_name(f".{path.name}.lock"), timeout=10):
            yield (entries := load(path))
            with draft.open("wb") as file:
                file.write(encode(entries))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise MpikitError(f"Cannot write {path}: {error.strerror or error}") from None


def merge(path: Path, others: Entries) -> None:
    """Add another file's progress, and lose none. Of two passing answers, the later is kept."""
    with editing(path) as entries:
        for name, theirs in others.items():
            ours = entries.get(name, Entry())
            later = max(ours, theirs, key=lambda entry: entry.passed)
            entries[name] = Entry(
                max(ours.tries, theirs.tries),
                max(ours.hints, theirs.hints),
                ours.solution_seen or theirs.solution_seen,
                later.answer,
                later.passed,
            )
