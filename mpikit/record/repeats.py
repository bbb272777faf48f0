"""A short cut for the blocking calls in a program's inner loop.

Such a call on plain arrays leaves nothing to watch. So once it has been described and checked, one
that is just like it is only logged and made. Any other call goes the long way, to its handler, and
so does every call while the variables are followed (history/).
"""

from collections.abc import Callable
from threading import get_ident
from typing import Any

from mpi4py.MPI import IN_PLACE, Datatype, Op
from numpy import may_share_memory, ndarray

from mpikit.record.internals.cpython import caller_frame
from mpikit.record.methods import Method
from mpikit.record.recorder import Recorder
from mpikit.record.refusals.explain import explain
from mpikit.record.tracebacks import hide_own_frames
from mpikit.trace.events import ANY, MOST_COLLECTIVES_WITH_VALUES
from mpikit.trace.families import COLLECTIVES, Family

_REPEATABLE = COLLECTIVES | {Family.SEND, Family.RECEIVE, Family.SENDRECV}


def with_short_cut(method: Method, long_way: Callable[..., Any]) -> Callable[..., Any]:
    """A wrapper that takes the short cut where it can, and otherwise calls `long_way`."""
    is_plain = method.style == "blocking" and not method.pickled and method.mode != "buffered"
    if not is_plain or method.family not in _REPEATABLE:
        return long_way
    name = method.name

    # This is one function on purpose. Between calls a solver empties the processor's caches, and
    # each further function or object then costs about as much as the MPI call itself.
    def wrapper(comm: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            # There must be nothing to do but to log the call.
            recorder = Recorder.current
            if recorder is None or recorder.strict or recorder.lines.watches:
                return long_way(comm, *args, **kwargs)
            log = recorder.log
            if log.in_call or log.polls.series or get_ident() != log.thread:
                return long_way(comm, *args, **kwargs)

            # Two calls with the same likeness have the same description. It lists all that the
            # description depends on, and an argument that it cannot list means the long way.
            likeness = [name, log.sites.of_caller(caller_frame(1)), comm.handle, *kwargs]
            other_array = None
            values = (*args, *kwargs.values()) if kwargs else args
            for value in values:
                kind = type(value)
                if kind is list and _has_only_a_basic_type(value):
                    likeness.append((value[1].handle,))
                    value = value[0]
                    kind = type(value)
                if kind is int:
                    likeness.append(value)
                elif kind is ndarray:
                    if other_array is not None and may_share_memory(other_array, value):
                        return long_way(comm, *args, **kwargs)
                    other_array = value
                    likeness.append(value.dtype)
                    likeness.append(value.size if value.ndim == 1 else (value.shape, value.strides))
                elif kind is Op:
                    likeness.append((value.handle,))  # in a tuple, to differ from any int
                elif value is None or value is IN_PLACE:
                    likeness.append(kind)
                else:
                    return long_way(comm, *args, **kwargs)
            key = tuple(likeness)

            if remembered := log.remembered.get(key):
                if not log.history:
                    return log.repeat(remembered, method, comm, args, kwargs)
                return long_way(comm, *args, **kwargs)
            result = long_way(comm, *args, **kwargs)
            if _only_buffers_are_arrays(method, args, kwargs) and _has_no_more_to_tell(recorder):
                log.remember(key)
            return result
        except BaseException as error:
            explain(error, method, comm, args, kwargs)
            hide_own_frames(error)
            raise

    return wrapper


def _has_only_a_basic_type(spec: list[Any]) -> bool:
    """Whether it is like `[a, MPI.DOUBLE]`, and so cannot name bytes outside its array."""
    return len(spec) == 2 and type(spec[1]) is Datatype and spec[1].is_predefined


def _only_buffers_are_arrays(method: Method, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether no rank, tag or counts is an array, since a likeness leaves out what arrays hold."""
    arguments = method.parameters.bind(args, kwargs)
    return all(name.endswith("buf") for name, value in arguments.items() if type(value) is ndarray)


def _has_no_more_to_tell(recorder: Recorder) -> bool:
    """Whether the call just made was described, and a repeat would log just the same."""
    posts = recorder.log.posts
    if any(post.peer == ANY for post in posts):  # only the status says who sent
        return False
    moves_data = any(post.part and post.part.flow != "none" for post in posts)
    if moves_data and recorder.collectives <= MOST_COLLECTIVES_WITH_VALUES:
        return False
    return bool(posts)
