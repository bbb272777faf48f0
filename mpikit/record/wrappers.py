"""Put a wrapper on each of mpi4py's methods that the call table lists, for the length of a run.

The wrappers sit on mpi4py's own classes. Subclasses would miss `MPI.Comm.Send(comm, ...)`, which
mpi4py.util.pkl5 uses, and would show through `type` and `isinstance`.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from threading import get_ident
from typing import Any

from mpi4py import MPI

from mpikit.record import copies, freed, repeats, strict
from mpikit.record.calllog import Invocation
from mpikit.record.calls import aside, collectives, requests, topologies, unmodelled
from mpikit.record.calls.handlers import HANDLERS
from mpikit.record.failures import DeviceBuffer, MisplacedInPlace, UnknownHandle
from mpikit.record.internals.cpython import caller_frame, patched
from mpikit.record.lookahead import loops
from mpikit.record.methods import METHODS, ArgumentsDoNotFit, Method
from mpikit.record.recorder import Recorder
from mpikit.record.refusals import unrecorded
from mpikit.record.refusals.explain import explain
from mpikit.record.tracebacks import hide_own_frames

Args = tuple[Any, ...]
Kwargs = dict[str, Any]


@contextmanager
def installed(recorder: Recorder) -> Iterator[None]:
    """Record the program's MPI calls within the block."""
    recorder.log.polls.examine = partial(_examine_loop, recorder)
    try:
        with collectives.measuring_pickles(), patched(_WRAPPERS):
            yield
    finally:
        recorder.log.polls.end()


def _examine_loop(recorder: Recorder) -> None:
    """Do for a polling loop now and then what would take too long for each of its polls."""
    recorder.dropped.look(recorder.job)
    loops.examine(recorder)


@contextmanager
def removed() -> Iterator[None]:
    """Let the block call mpi4py's own methods, at their own speed. Use it within `installed`."""
    with patched({**_ORIGINALS, (Recorder, "current"): None}):
        yield


def _wrap(method: Method) -> Any:
    """What takes the method's place in its class or module."""
    is_poll = method.style == "poll"
    may_bring_news = method.may_bring_news
    family = method.family
    parameters = method.parameters

    # This is one function on purpose: each further one costs as much as a whole MPI call can.
    def wrapper(target: Any, /, *args: Any, **kwargs: Any) -> Any:
        recorder = Recorder.current
        if recorder is None:  # somebody kept the wrapper beyond the run
            return method.real(target, *args, **kwargs)
        log = recorder.log
        lines = recorder.lines
        spot = None  # unless the call is logged
        try:
            if log.in_call or get_ident() != log.thread:
                return _make_aside(recorder, method, target, args, kwargs)

            # Catch up with what the program has done since its last call.
            if lines.is_in_stretch:
                lines.pause()
            if may_bring_news:
                recorder.memory.calls_at_news = log.calls
                if recorder.memory.freed:
                    recorder.memory.forget_freed()
            if recorder.requests.completed_aside:
                requests.release_completed_aside(recorder)
            # A dropped receive matters to a call that may wait, or that ends a polling loop.
            if recorder.dropped.followed and (not is_poll if log.polls.series else may_bring_news):
                recorder.dropped.look(recorder.job)

            # Take the call through the protocol of calllog.py.
            frame = caller_frame(1)
            spot = log.spots.in_main_text.get(id(frame.f_code) + frame.f_lasti)
            if spot is None or spot.row is not method:
                spot = log.spots.of_call(method, frame)
            calls_before = log.calls
            reason = None
            try:
                if kwargs:
                    values = parameters.in_order(*args, **kwargs)
                else:
                    values = args + parameters.missing[len(args)]
                handle = _refuse_after_finalize if recorder.finalized else HANDLERS[family]
                result = handle(recorder, Invocation(log, method, target, None, spot, values))
                if spot.looks_for_copies:
                    as_given = Invocation(log, method, target, None, spot, values)
                    copies.look_for_copy(recorder, as_given)
            except Exception as error:
                if log.in_call:
                    raise
                reason = error
            if reason is not None:  # outside that block, or it would show in a traceback
                call = Invocation(log, method, target, {}, spot)
                result = _make_undescribed(recorder, call, args, kwargs, reason)
            if log.history and log.calls > calls_before and not is_poll:
                log.in_call = False
                log.history.after_return(method, result)
            return result
        except BaseException as error:
            if spot:
                log.fail(error)
                log.in_call = False
            explain(error, method, target, args, kwargs)
            hide_own_frames(error)
            raise
        finally:
            if spot:
                reason = None  # its traceback holds this frame, and so would keep the arguments
                log.in_call = False
                if lines.watches:
                    allowance = spot.allowance_in_polls if log.polls.series else spot.allowance
                    if not allowance.is_used_up:
                        lines.resume(allowance)
            if recorder.requests.undelivered:
                strict.deliver_freed(recorder)

    if method.holder is MPI:
        return wraps(method.original)(partial(wrapper, MPI))
    function = wraps(method.original)(repeats.with_short_cut(method, wrapper))
    is_classmethod = isinstance(vars(method.holder)[method.name], classmethod)
    return classmethod(function) if is_classmethod else function


def _refuse_after_finalize(recorder: Recorder, call: Invocation) -> None:
    call.enter("local")
    call.log.fault("after-finalize")
    raise MPI.Exception(MPI.ERR_OTHER)


def _make_undescribed(
    recorder: Recorder, call: Invocation, args: Args, kwargs: Kwargs, reason: Exception
) -> Any:
    """Make a call that its handler could not describe, with the arguments as they were given."""
    if isinstance(reason, MisplacedInPlace):
        call.enter("local")
        raise MPI.Exception(MPI.ERR_BUFFER)
    if isinstance(reason, UnknownHandle | DeviceBuffer):  # other ranks may describe this call
        call.arguments.update(call.method.parameters.bind(args, kwargs))
        make = partial(aside.make_unlogged, recorder, call)
    else:
        make = partial(call.method.real, call.target, *args, **kwargs)
    return unmodelled.undescribed(call, make, reason)


def _make_aside(recorder: Recorder, method: Method, target: Any, args: Args, kwargs: Kwargs) -> Any:
    """Make a call that comes from another thread, or from within another call."""
    if aside.needs_nothing(recorder, method):
        return method.real(target, *args, **kwargs)
    with suppress(ArgumentsDoNotFit):
        arguments = method.parameters.bind(args, kwargs)
        return aside.make(recorder, Invocation(recorder.log, method, target, arguments))
    return method.real(target, *args, **kwargs)  # which says what is wrong with the arguments


_WRAPPERS = {(method.holder, method.name): _wrap(method) for method in METHODS.values()}
_WRAPPERS |= topologies.local_wrappers(on_error=hide_own_frames)
_WRAPPERS |= unrecorded.explaining(hide_own_frames)
_WRAPPERS |= freed.remembering(_WRAPPERS, hide_own_frames)
_ORIGINALS = {(holder, name): vars(holder)[name] for holder, name in _WRAPPERS}
