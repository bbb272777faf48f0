"""Tell whether running code is older than its file, as when a %%px cell's module is edited."""

import linecache
import os
import time
import warnings
from collections.abc import Iterator
from types import CodeType

_START = time.time()  # the learner's modules are all imported after this one


class Edits:
    """Compares code with the text that `linecache` has for its file. Each text is compiled once."""

    def __init__(self) -> None:
        self._current: dict[str, set[CodeType] | None] = {}  # by file; None if it is not edited

    def is_outdated(self, code: CodeType) -> bool:
        """Whether the file no longer has this code at these lines."""
        filename = code.co_filename
        if filename not in self._current:
            self._current[filename] = _compiled(filename) if _is_edited(filename) else None
        current = self._current[filename]
        return current is not None and code not in current


def _is_edited(filename: str) -> bool:
    try:
        return filename.endswith(".py") and os.path.getmtime(filename) > _START
    except OSError:  # it has been deleted
        return False


def _compiled(filename: str) -> set[CodeType]:
    """All the code that a file gives now."""
    text = "".join(linecache.getlines(filename))
    try:
        with warnings.catch_warnings(action="ignore"):
            return set(_with_nested(compile(text, filename, "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return set()


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)
