"""Put the wrappers on mpi4py's own classes for the length of a run.

Subclasses would miss `MPI.Comm.Send(comm, ...)`, which mpi4py.util.pkl5 uses, and would show
through `type` and `isinstance`. Python refuses `setattr` on these classes, so this edits their
dictionaries and then tells the interpreter, as `setattr` itself does.
"""

import ctypes
import gc
import importlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial, wraps
from threading import get_ident
from typing import Any

from mpi4py import MPI

from mpikit.record import repeats, strict
from mpikit.record.calls import aside, requests, unmodelled
from mpikit.record.calls.collectives import measure_pickles
from mpikit.record.failures import OnDevice, Unknown
from mpikit.record.recorder import Recorder, active
from mpikit.record.table import ROWS, Row, namespace
from mpikit.record.tracebacks import hide_own_frames

_MISSING = inspect.Parameter.empty
Binder = Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]


class _DoesNotFit(Exception):
    """The arguments do not fit the call's signature."""


@contextmanager
def patched(replacements: Mapping[tuple[Any, str], Any]) -> Iterator[None]:
    """Replace attributes of modules and of classes, even immutable ones."""
    originals = {(owner, name): vars(owner)[name] for owner, name in replacements}
    _assign(replacements)
    try:
        yield
    finally:
        _assign(originals)


def _assign(attributes: Mapping[tuple[Any, str], Any]) -> None:
    for (owner, name), value in attributes.items():
        members = gc.get_referents(vars(owner))[0] if isinstance(owner, type) else vars(owner)
        members[name] = value
    for owner in {owner for owner, _ in attributes if isinstance(owner, type)}:
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))


@contextmanager
def recording(recorder: Recorder) -> Iterator[None]:
    active.append(recorder)
    measure_pickles(True)
    try:
        with patched(_WRAPPERS):
            yield
    finally:
        measure_pickles(False)
        active.pop()
        recorder.log_polls()


def _binder(row: Row, original: Any) -> Binder:
    """Like Signature.bind with defaults applied, at a tenth of the cost."""
    parameters = list(inspect.signature(original).parameters.values())[row.owner != "MPI" :]
    defaults = {parameter.name: parameter.default for parameter in parameters}
    names = tuple(defaults)
    required = sum(default is _MISSING for default in defaults.values())
    rests = [tuple(defaults.values())[given:] for given in range(len(names) + 1)]

    def bind(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        if not kwargs and required <= len(args) <= len(names):
            return dict(zip(names, args + rests[len(args)], strict=False))
        bound = dict(zip(names, args, strict=False), **kwargs)
        if len(bound) != len(args) + len(kwargs):
            raise _DoesNotFit
        bound = defaults | bound
        if len(bound) != len(names) or (
            len(args) < required and not all(name in kwargs for name in names[len(args) : required])
        ):
            raise _DoesNotFit
        return bound

    return bind


def _recorded(row: Row, bind: Binder) -> Callable[..., Any]:
    """The long way: describe the call through its handler, and make it."""
    module, function = row.handler.split(".")
    handler = getattr(importlib.import_module(f"mpikit.record.calls.{module}"), function)

    def call(rec: Recorder, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if rec.completed_aside:
            requests.catch_up(rec)
        if rec.holding:
            rec.lookout.look()
        try:
            if rec.finalized:
                rec.enter(row.name, "local")
                rec.fault("after-finalize")
                raise MPI.Exception(MPI.ERR_OTHER)
            return handler(rec, row, target, bind(args, kwargs))
        except Exception as error:
            if rec.inside:
                raise
            reason = error
        finally:
            if rec.holding:
                rec.lookout.look()
        if isinstance(reason, Unknown | OnDevice):  # a good call, which other ranks may describe
            real = partial(aside.unlogged, rec, row, target, bind(args, kwargs))
        else:
            real = partial(row.real, target, *args, **kwargs)
        return unmodelled.undescribed(rec, row, real, reason)

    return call


def _wrap(row: Row) -> Any:
    found = vars(namespace(row.owner))[row.name]
    original = found.__func__ if isinstance(found, classmethod) else found
    real, bind = row.real, _binder(row, original)
    recorded = _recorded(row, bind)

    def unrecorded(rec: Recorder, target: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        with suppress(_DoesNotFit):
            return aside.call(rec, row, target, bind(args, kwargs))
        return real(target, *args, **kwargs)  # which says what is wrong with the arguments

    def wrapper(target: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not active:  # somebody kept it beyond the run
            return real(target, *args, **kwargs)
        rec = active[-1]
        logged = not rec.inside and get_ident() == rec.thread
        try:
            return (recorded if logged else unrecorded)(rec, target, args, kwargs)
        except BaseException as error:
            if logged:
                rec.failed(error)
            hide_own_frames(error)
            raise
        finally:
            if logged:
                rec.inside = False
            if rec.freed:
                strict.deliver_freed(rec)

    if row.owner == "MPI":
        return wraps(original)(partial(wrapper, MPI))
    method = wraps(original)(repeats.with_short_cut(row, wrapper))
    return classmethod(method) if isinstance(found, classmethod) else method


_WRAPPERS = {(namespace(row.owner), row.name): _wrap(row) for row in ROWS}
