"""Copy a rank's variables to a file before the rank is killed, and put them back in a new rank."""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle

MOST_BYTES = 10**9  # for one rank's variables together


def save(namespace: dict[str, Any], names: Sequence[str], path: Path) -> None:
    """Write the variables with these names to a file, as far as they can be copied."""
    with suppress(OSError), path.open("wb") as file:
        pickle.dump(list(names), file)
        for name in names:
            with suppress(Exception):
                pickle.dump((name, cloudpickle.dumps(namespace[name])), file)


def restore(namespace: dict[str, Any], path: Path) -> dict[str, str]:
    """Put the saved variables into the namespace. Return why each of the others is not back."""
    lost: dict[str, str] = {}
    with suppress(OSError, EOFError, pickle.UnpicklingError), path.open("rb") as file:
        lost = dict.fromkeys(pickle.load(file), "cannot be copied")
        while True:
            name, pickled = pickle.load(file)
            with suppress(Exception):
                namespace[name] = pickle.loads(pickled)
                del lost[name]
    return lost
