"""List the learner's variables that a frame can see."""

import __future__

import ast
import inspect
import re
import types
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from types import FrameType
from typing import Any

import numpy as np
from mpi4py import MPI

from mpikit.job import Job
from mpikit.record.internals.cpython import variables_of
from mpikit.source_files import parse

MOST_GLOBALS = 2_000  # beside those that the code names
_MOST_ATTRIBUTES = 100

# Python's own names, and those that ipyparallel sets for the length of a call.
NOT_THE_LEARNERS = re.compile(r"__\w+__|_\w+_\d+_\d+_(f|args|kwargs|result)")
_OF_THE_SHELL = re.compile(r"mpi_rank|mpi_size|In|Out|exit|quit|_+|_i+\d*|_\d+|_[iod]h|_exit_code")
_WORD = re.compile(r"\w+")
_TOP_LEVEL = "<module>"
_classes_of = vars(type)["__mro__"].__get__
_names_of_class = vars(type)["__dict__"].__get__
_CODE = (
    type,
    types.ModuleType,
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MethodType,
    np.ufunc,
    type(np.sum),
    type(MPI.Wtime),
    type(__future__.annotations),
)


def visible_variables(frame: FrameType, job: Job) -> dict[str, Any]:
    """The variables by name: a function's own, then the global ones that they do not hide.

    In a method, those such as "self.left" come first. Modules, functions, classes and the
    ready-made `comm` are left out. So is all that an exercise keeps to itself. Use the values at
    once, so that nothing is kept alive.
    """
    variables: dict[str, Any] = {}
    hidden: set[str] = set()
    for scope in _function_scopes(frame):
        code = scope.f_code
        own = variables_of(scope)
        is_plain = type(own) is dict or code.co_flags & inspect.CO_OPTIMIZED  # a class may differ
        if is_plain and own is not scope.f_globals:
            variables |= _unless_hidden(list(own.items()), hidden)
        hidden.update(variables)
        if code.co_name != _TOP_LEVEL:  # a local name hides the global one even before it is set
            hidden.update(code.co_varnames, code.co_cellvars, code.co_freevars)
    if "self" in variables:
        variables = _attributes_of_self(variables["self"]) | variables
    used = frame.f_code.co_names
    return shown_variables(variables | _unless_hidden(_globals(frame.f_globals, used), hidden), job)


def global_variables(names: dict[str, Any], job: Job) -> dict[str, Any]:
    """The variables of the main text once it has ended, as `visible_variables` gives them."""
    used = _WORD.findall(job.source) if len(names) > MOST_GLOBALS else ()
    return shown_variables(_unless_hidden(_globals(names, used), set()), job)


def function_name(frame: FrameType) -> str:
    """The function whose variables the frame sees first; empty if it is outside any."""
    name = _function_scopes(frame)[-1].f_code.co_name
    return "" if name == _TOP_LEVEL else name


def _attributes_of_self(instance: Any) -> dict[str, Any]:
    """What an object's own dictionary holds. None of its class's code runs."""
    found = (_names_of_class(each).get("__dict__") for each in _classes_of(type(instance)))
    descriptor = next((each for each in found if each is not None), None)
    if type(descriptor) is not types.GetSetDescriptorType or issubclass(type(instance), type):
        return {}
    items = list(islice(dict.items(descriptor.__get__(instance)), _MOST_ATTRIBUTES))
    return {f"self.{name}": value for name, value in items if type(name) is str}


def _globals(names: dict[str, Any], used: Iterable[str]) -> Iterable[tuple[Any, Any]]:
    """The items of a namespace. Of a large one, those with the `used` names, and the newest."""
    names = dict.copy(names)  # a thread may change it
    if len(names) <= MOST_GLOBALS:
        return names.items()
    newest = list(islice(reversed(names.items()), MOST_GLOBALS))
    return [*((name, names[name]) for name in used if name in names), *reversed(newest)]


def _unless_hidden(items: Iterable[tuple[Any, Any]], hidden: set[str]) -> dict[str, Any]:
    return {name: value for name, value in items if type(name) is str and name not in hidden}


def shown_variables(variables: dict[str, Any], job: Job) -> dict[str, Any]:
    """Those of these variables that are the learner's, and hold data."""
    is_shown = _name_filter(job.source if job.main_only else None, job.kind == "part")
    if variables.get("comm") is MPI.COMM_WORLD:
        del variables["comm"]
    return {
        name: value
        for name, value in variables.items()
        if is_shown(name) and not issubclass(type(value), _CODE)
    }


def _function_scopes(frame: FrameType) -> list[FrameType]:
    """The frame. For a comprehension or a lambda, also the frame of the line that it is in."""
    scopes = [frame]
    while frame.f_code.co_name.startswith("<") and (caller := frame.f_back):
        if not any(constant is frame.f_code for constant in caller.f_code.co_consts):
            break
        frame = caller
        scopes.append(frame)
    return scopes


@lru_cache(maxsize=4)
def _name_filter(answer: str | None, is_part: bool) -> Callable[[str], bool]:
    """What tells whether a name is shown. `answer` is the text of an answer to an exercise.

    An exercise's `before` and `after` share the answer's namespace, and their names are their own
    unless the answer uses them. A name that begins with "_" is always theirs.
    """
    used = None if answer is None else _names_in(answer)

    @lru_cache(maxsize=4096)
    def is_shown(name: str) -> bool:
        name = name.removeprefix("self.")
        if used is not None:
            return name in used and not name.startswith("_")
        is_foreign = NOT_THE_LEARNERS.fullmatch(name) or (is_part and _OF_THE_SHELL.fullmatch(name))
        return name.isidentifier() and not is_foreign

    return is_shown


def _names_in(text: str) -> set[str]:
    """The names and attributes in a text's code. A word in a comment or a string is none."""
    nodes = list(ast.walk(parse(text) or ast.Pass()))
    return {getattr(node, field, "") for node in nodes for field in ("id", "arg", "attr")}
