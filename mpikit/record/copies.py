"""Find a receive into a copy that the program cannot read, such as `comm.Recv(u[:, 0].copy())`.

The text of the call says from which variable the buffer was made. It is a copy if it shares no
memory with that variable. None of the learner's code is run to find that out.
"""

import ast
import inspect
import linecache
import re
from numbers import Number
from types import FrameType
from typing import Any

import numpy as np
from mpi4py import MPI

from mpikit import origins
from mpikit.expressions import items_of
from mpikit.record.calllog import Invocation
from mpikit.record.calls.buffer_uses import filled_parameter, uses
from mpikit.record.failures import problem
from mpikit.record.internals.cpython import caller_frame, span_at, variables_of
from mpikit.record.methods import METHODS
from mpikit.record.recorder import Recorder
from mpikit.record.touches.operands import UNKNOWN, attribute, item_of
from mpikit.source_files import parse

# What gives a copy or a view of its operand, and keeps no reference to that.
_FUNCTIONS = (
    np.array,
    np.asarray,
    np.ascontiguousarray,
    np.asfortranarray,
    np.require,
    np.copy,
    np.ravel,
)
_METHODS = frozenset({"copy", "flatten", "astype", "ravel", "reshape", "transpose", "squeeze"})
_SET_AND_PASSED = 2  # the mentions of a variable that is never read

# By the name of each method that fills a buffer, the parameter for that.
FILLED = {
    method.name: parameter
    for method in METHODS.values()
    if (parameter := filled_parameter(method, method.parameters.names))
}


def look_for_copy(recorder: Recorder, call: Invocation) -> None:
    """Log a problem if the call that has just been made fills a copy that nothing reads."""
    looks_left = call.spot.looks_for_copies
    call.spot.looks_for_copies = 0
    if call.method.name not in FILLED:
        return
    frame = _caller()
    expression = _expression(recorder, call, frame)
    if expression is None:
        return
    array = _filled_array(recorder, call)
    if array is not None and _is_whole(array) and _is_apart(array, expression, frame):
        call.log.misuse(problem("receive-into-copy", copy=ast.unparse(expression)))
    elif array is None or isinstance(expression, ast.Call):
        call.spot.looks_for_copies = looks_left - 1


def _caller() -> FrameType:
    """The frame that called mpi4py."""
    frame = caller_frame(1)
    while frame.f_back and origins.is_own(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


# The text of the call


def _expression(recorder: Recorder, call: Invocation, frame: FrameType) -> ast.expr | None:
    """The expression that makes the buffer which the call fills, if it may make a copy."""
    if origins.is_library(frame.f_code.co_filename):
        return None
    match _being_called(frame):
        case ast.Call(ast.Attribute(attr=call.method.name)) as node:
            argument = _array_in(_argument(node, call))
        case _:
            return None
    if isinstance(argument, ast.Name) and not _may_be_read_elsewhere(argument.id, frame, recorder):
        return _only_assignment(argument.id, frame)
    return argument if isinstance(argument, ast.Call | ast.Subscript) else None


def _being_called(frame: FrameType) -> ast.expr | None:
    """The expression that a frame is evaluating. Only its own text is parsed, for speed."""
    span = span_at(frame.f_code, frame.f_lasti)
    if span is None:
        return None
    first, start, last, stop = span
    lines = [
        line.encode() for line in linecache.getlines(frame.f_code.co_filename)[first - 1 : last]
    ]
    if not lines:
        return None
    lines[-1] = lines[-1][:stop]
    lines[0] = lines[0][start:]
    # The text may begin at the method's name, if that is on another line than its object.
    text = b"(_." + b"".join(lines).lstrip(b"(") + b")"
    tree = parse(text)
    return tree.body[0].value if tree and isinstance(tree.body[0], ast.Expr) else None


def _argument(node: ast.Call, call: Invocation) -> ast.expr | None:
    parameter = FILLED[call.method.name]
    for keyword in node.keywords:
        if keyword.arg == parameter:
            return keyword.value
    position = call.method.parameters.names.index(parameter)
    *_, owner, _ = ast.unparse(node.func).split(".")
    is_unbound = isinstance(getattr(MPI, owner, None), type)  # MPI.Comm.Recv(comm, a)
    if is_unbound or any(isinstance(each, ast.Starred) for each in node.args):
        return None
    return node.args[position] if position < len(node.args) else None


def _array_in(argument: ast.expr | None) -> ast.expr | None:
    """The array of `[array, datatype]`, or of `array if rank == 0 else None`."""
    match argument:
        case ast.List([array, *_]) | ast.Tuple([array, *_]):
            return _array_in(array)
        case ast.IfExp(_, array, ast.Constant(None)) | ast.IfExp(_, ast.Constant(None), array):
            return _array_in(array)
    return argument


def _may_be_read_elsewhere(name: str, frame: FrameType, recorder: Recorder) -> bool:
    """Whether the notebook, another file or a later %%px cell may read this variable."""
    code = frame.f_code
    if name in code.co_varnames:
        return False
    job = recorder.job
    return job.kind == "part" or name in job.outputs or code.co_filename != job.filename


def _only_assignment(name: str, frame: FrameType) -> ast.expr | None:
    """The part of an array that is assigned to a name, if only the call mentions the name again."""
    text = "".join(linecache.getlines(frame.f_code.co_filename))
    is_candidate = re.search(rf"\b{name} *= *[\w.(]+\[.*:.*\)", text) and "locals()" not in text
    tree = parse(text) if is_candidate else None
    nodes = list(ast.walk(tree)) if tree else []
    if sum(isinstance(node, ast.Name) and node.id == name for node in nodes) != _SET_AND_PASSED:
        return None
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(target)], ast.Call() as value) if target == name:
                is_of_a_slice = any(isinstance(each, ast.Slice) for each in ast.walk(value))
                return value if is_of_a_slice else None
    return None


# Its values


def _filled_array(recorder: Recorder, call: Invocation) -> np.ndarray[Any, Any] | None:
    """The array that the call fills on this rank, if there is one."""
    context = recorder.handles.comms.get(call.target.handle)
    for use in uses(call, context):
        array = use.spec[0] if isinstance(use.spec, list | tuple) else use.spec
        if use.is_written and isinstance(array, np.ndarray) and array.size:
            return array
    return None


def _is_whole(array: np.ndarray[Any, Any]) -> bool:
    """Whether it is no part of a larger array. That is so for a new copy."""
    base = array.base
    return base is None or (isinstance(base, np.ndarray) and base.nbytes == array.nbytes)


def _is_apart(array: np.ndarray[Any, Any], expression: ast.expr, frame: FrameType) -> bool:
    """Whether what is written to the array surely does not reach the value that it came from."""
    try:
        origin = _origin(expression, frame)
    except (AttributeError, IndexError):  # an object has changed since the array was made
        return False
    if type(origin) is np.ndarray:
        return not origin.dtype.hasobject and not np.may_share_memory(array, origin)
    while type(origin) in (list, tuple) and origin:
        origin = origin[0]
    return isinstance(origin, Number)


def _origin(node: ast.expr, frame: FrameType) -> Any:
    """The value of which an expression makes a view or a copy, or UNKNOWN."""
    match node:
        case ast.Name(name):
            return _variable(name, frame)
        case ast.Call(function, [operand, *_]) if _is_numpys(_origin(function, frame)):
            return _origin(next(items_of(operand), operand), frame)
        case ast.Call(ast.Attribute(operand, name)) if name in _METHODS:
            return _origin(operand, frame)
        case ast.Attribute(operand, name):
            return attribute(_origin(operand, frame), name)
        case ast.Subscript(operand, key):
            return _item(_origin(operand, frame), key, frame)
    return UNKNOWN


def _is_numpys(value: Any) -> bool:
    return any(value is function for function in _FUNCTIONS)


def _variable(name: str, frame: FrameType) -> Any:
    code = frame.f_code
    if name not in code.co_varnames + code.co_cellvars + code.co_freevars:
        is_class_body = not code.co_flags & inspect.CO_OPTIMIZED and code.co_name != "<module>"
        return UNKNOWN if is_class_body else frame.f_globals.get(name, UNKNOWN)
    if not code.co_flags & inspect.CO_OPTIMIZED:  # a comprehension's, which `f_locals` may hide
        return UNKNOWN
    return variables_of(frame).get(name, UNKNOWN)


def _item(container: Any, key: ast.expr, frame: FrameType) -> Any:
    if type(container) is np.ndarray:
        return container
    if isinstance(key, ast.Name):
        return item_of(container, _variable(key.id, frame))
    return item_of(container, key.value) if isinstance(key, ast.Constant) else UNKNOWN
