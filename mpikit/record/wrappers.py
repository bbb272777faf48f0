"""Put a wrapper on each of mpi4py's methods that the call table lists, for the length of a run.

The wrappers sit on mpi4py's own classes. Subclasses would miss `MPI.Comm.Send(comm, ...)`, which
mpi4py.util.pkl5 uses, and would show through `type` and `isinstance`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from typing import Any

from mpi4py import MPI

from mpikit.record import repeats, strict
from mpikit.record.calllog import Invocation
from mpikit.record.calls import aside, collectives, requests, unmodelled
from mpikit.record.calls.handlers import HANDLERS
from mpikit.record.failures import DeviceBuffer, UnknownHandle
from mpikit.record.internals.cpython import patched
from mpikit.record.methods import METHODS, ArgumentsDoNotFit, Method
from mpikit.record.recorder import Recorder
from mpikit.record.tracebacks import hide_own_frames


@contextmanager
def installed(recorder: Recorder) -> Iterator[None]:
    """Record the program's MPI calls within the block."""
    try:
        with collectives.measuring_pickles(), patched(_WRAPPERS):
            yield
    finally:
        recorder.log.end_polling()


def _wrap(method: Method) -> Any:
    """What takes the method's place in its class or module."""

    def wrapper(target: Any, /, *args: Any, **kwargs: Any) -> Any:
        recorder = Recorder.current
        if recorder is None:  # somebody kept the wrapper beyond the run
            return method.real(target, *args, **kwargs)
        make = _make_logged if recorder.log.accepts_a_call() else _make_aside
        try:
            return make(recorder, method, target, args, kwargs)
        except BaseException as error:
            hide_own_frames(error)
            raise
        finally:
            if recorder.requests.undelivered:
                strict.deliver_freed(recorder)

    if method.holder is MPI:
        return wraps(method.original)(partial(wrapper, MPI))
    function = wraps(method.original)(repeats.with_short_cut(method, wrapper))
    is_classmethod = isinstance(vars(method.holder)[method.name], classmethod)
    return classmethod(function) if is_classmethod else function


def _make_logged(
    recorder: Recorder, method: Method, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Have the call's handler describe and make it, or else make it without a description."""
    log = recorder.log
    handler = HANDLERS[method.family]

    def handle() -> Any:
        if recorder.finalized:
            _refuse_after_finalize(Invocation(log, method, target, {}))
        call = Invocation(log, method, target, method.parameters.bind(args, kwargs))
        return handler(recorder, call)

    def undescribed(reason: Exception) -> Any:
        make: Callable[[], Any] = partial(method.real, target, *args, **kwargs)
        call = Invocation(log, method, target, {})
        if isinstance(reason, UnknownHandle | DeviceBuffer):  # other ranks may describe this call
            call.arguments = method.parameters.bind(args, kwargs)
            make = partial(aside.make_unlogged, recorder, call)
        return unmodelled.undescribed(call, make, reason)

    if recorder.requests.completed_aside:
        requests.release_completed_aside(recorder)
    recorder.memory.look_for_writes()
    try:
        return log.record(handle, undescribed)
    finally:
        recorder.memory.look_for_writes()


def _refuse_after_finalize(call: Invocation) -> None:
    call.enter("local")
    call.log.fault("after-finalize")
    raise MPI.Exception(MPI.ERR_OTHER)


def _make_aside(
    recorder: Recorder, method: Method, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Make a call that comes from another thread, or from within another call."""
    with suppress(ArgumentsDoNotFit):
        arguments = method.parameters.bind(args, kwargs)
        return aside.make(recorder, Invocation(recorder.log, method, target, arguments))
    return method.real(target, *args, **kwargs)  # which says what is wrong with the arguments


_WRAPPERS = {(method.holder, method.name): _wrap(method) for method in METHODS.values()}
