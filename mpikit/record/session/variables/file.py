"""The file of one rank's variables: a header, and then an entry for each variable.

Each is a small pickle. An entry is followed by the variable's own pickle, and then by the bytes of
its arrays. A rank may be killed as it writes, so the file may end anywhere.
"""

import os
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from mpikit.record.session.variables.modules import Module
from mpikit.record.session.variables.process import Surroundings

# For one large write, Linux takes huge pages. In a virtual machine, that was ten times as slow.
_PIECE_BYTES = 1 << 16


class Header(NamedTuple):
    """What a new rank needs before any variable."""

    names: Sequence[str] = ()  # of all variables, even those that have no entry
    modules: Sequence[Module] = ()
    surroundings: Surroundings | None = None


class Entry(NamedTuple):
    """One value, or the reason why it could not be copied."""

    names: Sequence[str]  # all that are bound to this value
    reason: str = ""
    number: int = 0  # by which later pickles refer to this one
    pickle_size: int = 0
    arrays_size: int = 0


def append(path: Path, description: Header | Entry, contents: Sequence[Any] = ()) -> None:
    """Add to the file, and write these buffers after it. Leaves nothing if it raises OSError."""
    with path.open("ab") as file:
        start = file.tell()
    try:
        with path.open("ab") as file:
            pickle.dump(description, file)
            for buffer in contents:
                file.writelines(_in_pieces(buffer))
    except OSError:
        os.truncate(path, start)
        raise


def _in_pieces(buffer: Any) -> Iterator[Any]:
    """Cut up bytes, or an array of one dimension, without copying."""
    data = np.frombuffer(buffer, np.uint8)
    return (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))


def read_header(path: Path) -> tuple[Header, int]:
    """The header, which is empty if the file has none, and the position after it."""
    try:
        with path.open("rb") as file:
            return pickle.load(file), file.tell()
    except (OSError, EOFError, pickle.UnpicklingError):
        return Header(), 0


def read_entries(file: BinaryIO, position: int) -> Iterator[Entry]:
    """Each complete entry from that position on. As one is yielded, the file is at its pickle."""
    size = os.fstat(file.fileno()).st_size
    while True:
        file.seek(position)
        try:
            entry = pickle.load(file)
        except (EOFError, pickle.UnpicklingError):
            return
        position = file.tell() + entry.pickle_size + entry.arrays_size
        if position > size:
            return
        yield entry
