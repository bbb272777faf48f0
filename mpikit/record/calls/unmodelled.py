"""Calls that are shown by name and reported as unchecked, because mpikit does not model them."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from mpikit.record.calllog import Invocation
from mpikit.record.calls import spawning
from mpikit.record.failures import InvalidArgument, UnknownHandle
from mpikit.record.recorder import Recorder


def show_by_name(recorder: Recorder, call: Invocation) -> Any:
    """Record a call without reading its arguments."""
    return _make_unchecked(call, call.make, call.method.qualified_name)


def spawn(recorder: Recorder, call: Invocation) -> Any:
    """Record Spawn, Accept or a relative of theirs."""
    make = partial(spawning.spawn_or_connect, recorder, call)
    return _make_unchecked(call, make, call.method.qualified_name)


def undescribed(call: Invocation, make: Callable[[], Any], reason: Exception) -> Any:
    """Record a call that its handler could not describe. Nearly always, mpi4py now refuses it."""
    name = call.method.qualified_name
    if isinstance(reason, UnknownHandle):
        return _make_unchecked(call, make, f"{name} on a handle whose making was not recorded")
    explanation = str(reason) if isinstance(reason, InvalidArgument) else ""
    return _make_unchecked(call, make, f"the arguments of {name}", explanation, blind=True)


def _make_unchecked(
    call: Invocation, make: Callable[[], Any], what: str, explanation: str = "", blind: bool = False
) -> Any:
    """Enter, make and leave the call, and log that `what` is unchecked."""
    log = call.log
    is_poll = call.method.style == "poll"
    if is_poll:
        key = (what, call.spot)
        log.polls.made_at = monotonic()
        if log.polls.count(key):
            return log.make(make)
        log.polls.begin(key, log.calls)
    call.enter("poll" if is_poll else "opaque", name=call.method.qualified_name)
    try:
        result = log.make(make)
    except BaseException as error:
        log.fail(error, explanation)
        raise
    log.unchecked(what, blind)
    call.leave()
    return result
