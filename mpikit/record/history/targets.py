"""Find the variable that is certain to get a call's result: `x` in `x = comm.recv()`."""

import ast
from functools import lru_cache
from types import CodeType, FrameType

from mpikit.record.internals.cpython import span_at
from mpikit.record.sites import Sites
from mpikit.source_files import parse
from mpikit.trace.places import LONGEST_TEXT


class Targets:
    """Looks at each place of a call once."""

    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        # The code is kept, so that no other code gets its id.
        self._known: dict[tuple[int, int, str], tuple[str, CodeType]] = {}

    def of(self, frame: FrameType, method: str) -> str:
        """The variable for the result of this method, which the frame is calling; or else ""."""
        code = frame.f_code
        key = (id(code), frame.f_lasti, method)
        if key not in self._known:
            span = span_at(code, frame.f_lasti)
            names = _assignments(self._sites.text_of(code))
            self._known[key] = (names.get((*span[2:], method), "") if span else "", code)
        return self._known[key][0]


@lru_cache(maxsize=16)
def _assignments(text: str) -> dict[tuple[int | None, int | None, str], str]:
    """The names that are set to a method's result, by where that call ends and by the method."""
    tree = parse(text) if len(text) <= LONGEST_TEXT else None
    names = {}
    for node in ast.walk(tree or ast.Pass()):
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(attr=method)) as call):
                names[call.end_lineno, call.end_col_offset, method] = name
    return names
