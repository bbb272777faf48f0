"""What ranks use of CPython and its standard library, beyond the documented interface."""

import _thread
import asyncio
import ctypes
import dis
import gc
import importlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import ModuleSpec
from itertools import islice, pairwise
from multiprocessing.context import get_spawning_popen
from multiprocessing.reduction import ForkingPickler
from types import CodeType, FrameType
from typing import Any

Attributes = Mapping[tuple[Any, str], Any]  # the value for each (owner, name)

_BYTES_OF_AN_INSTRUCTION = 2
_REFERENCES_TO_LOCALS = 3  # the frame's, a variable, and the argument of getrefcount

# These two are called for every MPI call, so they have no function of ours around them.
caller_frame = sys._getframe
thread_count = _thread._count  # a tenth of the cost of threading.active_count


def frame_of_thread(thread: int) -> FrameType | None:
    """The frame that another thread is executing."""
    return sys._current_frames().get(thread)


def halt_main_thread() -> None:
    """Have the main thread wait for ever, from its next step in Python on. The others go on."""
    ctypes.pythonapi.Py_AddPendingCall(_wait_for_ever, None)


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)  # type: ignore[untyped-decorator]
def _wait_for_ever(_: object) -> None:
    while True:
        with suppress(BaseException):  # from one of the program's signal handlers
            threading.Event().wait()


def span_at(code: CodeType, offset: int) -> tuple[int, int, int, int] | None:
    """The first line and column of the instruction at an offset, and its last ones, if known."""
    index = max(offset, 0) // _BYTES_OF_AN_INSTRUCTION
    line, last_line, column, last_column = next(islice(code.co_positions(), index, None))
    if line is None or last_line is None or column is None or last_column is None:
        return None
    return line, column, last_line, last_column


def variables_of(frame: FrameType) -> Mapping[str, Any]:
    """A frame's local variables. Use them at once.

    Before 3.13, `f_locals` of a function is a copy that the frame keeps. It would keep each value
    alive, such as a large array, until the function returns. So it is emptied.
    """
    names = frame.f_locals
    if sys.version_info >= (3, 13) or not frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        return names
    if sys.getrefcount(names) > _REFERENCES_TO_LOCALS:  # the program has it too, from `locals()`
        return names
    variables = dict(names)
    code = frame.f_code
    for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
        names.pop(name, None)
    # Python writes the copy back once, and would unset what it lacks. This way it writes nothing.
    ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)
    return variables


def may_read_variables(frame: FrameType) -> bool:
    """Whether reading them leaves the program as it is, also from within a comprehension.

    Before 3.13, it would change the dictionary that the function has got from `locals()`.
    """
    code = frame.f_code
    if sys.version_info >= (3, 13) or not code.co_flags & inspect.CO_OPTIMIZED:
        return True
    if "locals" in code.co_names or ("vars" in code.co_names and _calls_vars_on_nothing(code)):
        return False
    return not (code.co_name.startswith("<") and frame.f_back) or may_read_variables(frame.f_back)


def _calls_vars_on_nothing(code: CodeType) -> bool:
    """Whether the code has `vars()`, which is the same as `locals()`."""
    return any(
        first.argval == "vars" and second.opname in ("PRECALL", "CALL")
        for first, second in pairwise(dis.get_instructions(code))
    )


def writable_namespace(owner: Any) -> dict[str, Any]:
    """The dictionary of a module, object or class. For a class, `vars` gives only a view of it."""
    namespace: dict[str, Any] = vars(owner)
    if issubclass(type(owner), type):
        namespace = gc.get_referents(namespace)[0]
    return namespace


@contextmanager
def patched(replacements: Attributes) -> Iterator[None]:
    """Replace attributes for the length of the block, even those of an immutable class."""
    originals = {(owner, name): vars(owner)[name] for owner, name in replacements}
    _assign(replacements)
    try:
        yield
    finally:
        _assign(originals)


def _assign(attributes: Attributes) -> None:
    """Do what `setattr` does: edit the dictionary, then empty the interpreter's method caches."""
    for (owner, name), value in attributes.items():
        writable_namespace(owner)[name] = value
    for changed_class in {owner for owner, _ in attributes if isinstance(owner, type)}:
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(changed_class))


def is_being_imported(spec: ModuleSpec) -> bool:
    """Whether some thread is still running the module's code, for an import or a reload."""
    return getattr(spec, "_initializing", False) or spec.name in vars(importlib)["_RELOADING"]


def memo_of(pickler: Any) -> dict[int, Any]:
    """The objects that a pickle can refer back to.

    A Pickler gives `{id: (index, object)}`, and an Unpickler gives `{index: object}`.
    """
    memo: dict[int, Any] = pickler.memo.copy()
    return memo


@contextmanager
def outside_event_loop() -> Iterator[None]:
    """Hide the running event loop and its task, within which `asyncio.run` refuses or hangs."""
    with ExitStack() as stack:
        if loop := asyncio._get_running_loop():
            if task := asyncio.current_task(loop):
                asyncio._leave_task(loop, task)
                stack.callback(asyncio._enter_task, loop, task)
            asyncio._set_running_loop(None)
            stack.callback(asyncio._set_running_loop, loop)
        yield


def stop_executors() -> None:
    """Tell the workers of concurrent.futures that Python exits, since only then do they stop."""
    for tell_workers in reversed(vars(threading)["_threading_atexits"]):
        tell_workers()


@contextmanager
def checking_what_children_get(check: Callable[[Any], None]) -> Iterator[None]:
    """Pass `check` each object that multiprocessing pickles, once it has spawned a child.

    A forked child does not count, because it has all that its parent has.
    """
    has_spawned = False

    def reducer_override(pickler: ForkingPickler, value: Any) -> Any:
        nonlocal has_spawned
        has_spawned = has_spawned or get_spawning_popen() is not None
        if has_spawned:
            check(value)
        return NotImplemented

    ForkingPickler.reducer_override = reducer_override  # type: ignore[assignment]
    try:
        yield
    finally:
        del ForkingPickler.reducer_override
