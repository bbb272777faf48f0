"""An exercise, as data."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import dropwhile
from textwrap import dedent
from typing import Any

from mpikit.errors import BadInput
from mpikit.exercises.needs import is_installed
from mpikit.prose import plural
from mpikit.runs.result import Run
from mpikit.trace.model import Call, Operation, Trace

ByRank = Sequence[Any] | Mapping[int, Any]  # one for every rank, or only for the ranks named


class Case:
    """A number of ranks, and keyword arguments for the exercise's `problem`."""

    def __init__(self, n: int, /, **params: Any) -> None:
        self.n, self.params = n, params

    def __str__(self) -> str:
        params = [f"{name} = {value!r}" for name, value in self.params.items()]
        return ", ".join([plural(self.n, "rank"), *params])

    def __repr__(self) -> str:
        return f"<Case: {self}>"


@dataclass(frozen=True, kw_only=True)
class Problem:
    """One draw of the inputs, with what must come of them. Only `shared` and `each` reach ranks."""

    shared: Mapping[str, Any] = field(default_factory=dict)  # globals that are alike on all ranks
    each: Mapping[str, ByRank] = field(default_factory=dict)  # globals that differ
    expected: Mapping[str, ByRank] = field(default_factory=dict)  # globals at the end
    outputs: Sequence[str] = ()  # more globals to bring back, for rules to judge
    notes: Mapping[str, Any] = field(default_factory=dict)  # whatever else the rules need


def by_rank(name: str, values: ByRank, n: int) -> dict[int, Any]:
    if isinstance(values, Mapping) and set(values) <= set(range(n)):
        return dict(values)
    if not isinstance(values, Mapping | str) and hasattr(values, "__len__") and len(values) == n:
        return dict(enumerate(values))
    raise BadInput(
        f"`{name}` must be a list with a value for each of {n} ranks, or {{rank: value}}."
    )


@dataclass(frozen=True)
class Attempt:
    """What a rule judges: one run of an answer, which ended without an error."""

    case: Case
    problem: Problem
    run: Run

    @property
    def n(self) -> int:
        return self.case.n

    @property
    def trace(self) -> Trace:
        return self.run.trace

    @property
    def values(self) -> dict[str, list[Any]]:
        return self.run.values

    def calls(self, rank: int | None = None) -> list[Call]:
        """A rank's calls in order, or every rank's, but for those made before the answer began."""
        lanes = self.trace.lanes if rank is None else [self.trace.lanes[rank]]
        return [call for lane in lanes for call in dropwhile(lambda c: not c.line, lane.calls)]

    def operations(self, *kinds: str, rank: int | None = None) -> list[Operation]:
        """What those calls started: "send", "receive", "probe", "collective", "put" or "get"."""
        posts = (op for call in self.calls(rank) for op in call.posts)
        return [op for op in posts if op.kind in kinds and (op.part or op.message or op.peer >= 0)]


@dataclass(frozen=True)
class Rule:
    """`judge` returns None, or tells the learner what is wrong and what to do about it."""

    name: str
    judge: Callable[[Attempt], str | None]


@dataclass(frozen=True)
class Wrong:
    """A wrong answer, and why it must be rejected: "value", a finding's kind or a rule's name.

    Several reasons, with commas between them, mean any one of them.
    """

    because: str
    code: str


@dataclass(frozen=True, repr=False)
class Exercise:
    """Code may be indented as a whole. In every other text, `backticks` mark code."""

    id: str
    title: str
    _: KW_ONLY
    starter: str
    cases: Sequence[Case]
    problem: Callable[..., Problem]  # problem(n, rng, **case.params)
    rules: Sequence[Rule] = ()
    hints: Sequence[str] = ()
    solution: str = ""
    explanation: str = ""
    also_right: Sequence[str] = ()
    wrong: Sequence[Wrong] = ()
    lesson: str = ""
    points: float = 1
    optional: bool = False
    mend: bool = False  # the starter is a faulty program: run it even untouched, to show how
    before: str = ""  # code that runs ahead of the answer, such as helper functions
    after: str = ""  # code that runs behind it, such as calls to the function that it defines
    strict: bool = True
    explore: bool = True
    raw: bool = False  # nothing is recorded, so only values can be judged
    timeout: float = 10  # seconds for each run
    needs: str = ""  # a module without which it cannot be checked, such as "petsc4py"

    def __post_init__(self) -> None:
        for complaint, holds in self._mistakes().items():
            if holds:
                raise BadInput(f"Exercise {self.id!r}: {complaint}.")
        tidy: dict[str, Any] = {
            name: _code(getattr(self, name)) for name in ("starter", "solution", "before", "after")
        }
        tidy["also_right"] = tuple(map(_code, self.also_right))
        tidy["wrong"] = tuple(Wrong(wrong.because, _code(wrong.code)) for wrong in self.wrong)
        tidy["cases"] = tuple(sorted(self.cases, key=lambda case: case.n))
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    def _mistakes(self) -> dict[str, bool]:
        lists = {"cases": Case, "rules": Rule, "hints": str, "also_right": str, "wrong": Wrong}
        return {
            "an id is a letter, then letters, digits and underscores": not re.fullmatch(
                r"[^\W\d_]\w*", self.id
            ),
            "that id is a column of the grades": self.id in ("submission", "total", "notes"),
            "it needs at least one case": not self.cases,
            "a case starts with its number of ranks": _list_of(Case, self.cases)
            and not all(isinstance(case.n, int) and case.n > 0 for case in self.cases),
            "points and timeout must be positive": not (self.points > 0 and self.timeout > 0),
            "needs takes the name of one module": not isinstance(self.needs or "", str),
            **{
                f"{name} takes a list of {kind.__name__}": not _list_of(kind, getattr(self, name))
                for name, kind in lists.items()
            },
        }

    @property
    def obstacle(self) -> str:
        """Why it cannot be checked here, if it cannot."""
        missing = self.needs and not is_installed(self.needs)
        return f"This exercise needs {self.needs}, which is not installed." if missing else ""

    def __repr__(self) -> str:
        return f"<Exercise {self.id}: {self.title}>"


def _list_of(kind: type, items: object) -> bool:
    return isinstance(items, list | tuple) and all(isinstance(item, kind) for item in items)


def _code(text: str) -> str:
    return dedent(text).strip("\n").rstrip()
