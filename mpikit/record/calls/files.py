"""Files: opening and closing them, their views and pointers, and reading and writing.

In the log a file is like a communicator of the ranks that opened it. So the rules for collectives
find a mismatch or a deadlock among its collective calls.
"""

import os
import zlib
from numbers import Real
from typing import Any

from mpi4py import MPI

from mpikit.record import strict
from mpikit.record.calllog import Invocation
from mpikit.record.calls import file_refusals, requests
from mpikit.record.failures import InvalidArgument, printable
from mpikit.record.memory import specs
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.holds import holds_for
from mpikit.record.methods import Unwrapped
from mpikit.record.open_files import OpenFile, View
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.trace.events import Done, FileAccess, NewComm, Part, Post
from mpikit.trace.families import FILE_COLLECTIVES, FILE_WRITES, Family

_LARGEST_HEADER = 1 << 16  # bytes: a write of more gets no checksum


def open_file(recorder: Recorder, call: Invocation) -> Any:
    """Record Open."""
    arguments = call.arguments
    parent = recorder.handles.context(arguments["comm"])
    amode = _number(call, "amode")
    path = printable(os.path.realpath(os.fsdecode(arguments["filename"])))
    common = (("filename", path), ("amode", file_refusals.mode_names(amode)))
    first = call.enter("all", (_membership(call, parent, common),))
    handle = _make_logged(recorder, call)
    made = NewComm(parent.number, parent.ranks, path=path)
    file = OpenFile(recorder.handles.new_context(call, handle, made))
    file.appends = bool(amode & MPI.MODE_APPEND)
    _put_shared_pointer(recorder, file, None if file.appends else 0)
    recorder.handles.files[handle.handle] = file
    call.leave(Done(first))
    return handle


def delete(recorder: Recorder, call: Invocation) -> None:
    """Record Delete, which takes a file's name, and is not collective."""
    call.enter("opaque")
    _make_logged(recorder, call)
    call.leave()


def seek(recorder: Recorder, call: Invocation) -> None:
    """Record Seek."""
    file = recorder.handles.file(call.target)
    _number(call, "offset")
    call.enter("local")
    _make_logged(recorder, call, file)
    call.leave()


def collective(recorder: Recorder, call: Invocation) -> None:
    """Record a collective call that neither reads nor writes, such as Set_view or Close."""
    file = recorder.handles.file(call.target)
    first = call.enter("all", (_membership(call, file.context, _common_arguments(call)),))
    _make_logged(recorder, call, file)
    call.leave(Done(first))


def access(recorder: Recorder, call: Invocation) -> Any:
    """Record a read or a write, in any of its forms."""
    file = recorder.handles.file(call.target)
    offset = _offset(call, file)
    buffer = specs.simple(call.arguments["buf"])
    described = _describe(recorder, call, file, offset, buffer)
    result = _record_access(recorder, call, file, described, buffer)
    # With gaps in the view, Get_position takes time in proportion to the position.
    if offset is not None and described.pointer == "individual" and file.view.has_gaps:
        file.position = offset + buffer.data.nbytes // file.view.etype.nbytes
    return result


def _record_access(
    recorder: Recorder, call: Invocation, file: OpenFile, described: FileAccess, buffer: Buffer
) -> Any:
    method = call.method
    # A write to the file reads the buffer.
    read, written = (buffer, None) if described.writes else (None, buffer)
    if method.family in FILE_COLLECTIVES and method.style != "split":
        post = _membership(call, file.context, access=described)
    else:
        post = Post("write" if described.writes else "read", file.context.number, file=described)

    if method.style == "blocking":
        first = call.enter("all" if post.part else "opaque", (post,))
        recorder.memory.check(read, written)
        _make_logged(recorder, call, file)
        call.leave(Done(first))
        return None
    pending = Pending(file.context, (post,), holds_for(read, written, recorder.strict))
    if written:
        call.arguments["buf"] = pending.holds[-1].spec()
    if method.style == "split":
        return _begin_split(recorder, call, file, pending)
    return requests.begin(recorder, call, pending, lambda: _make_logged(recorder, call, file))


def _begin_split(recorder: Recorder, call: Invocation, file: OpenFile, pending: Pending) -> None:
    """Enter, make and leave a call such as Write_all_begin, which may wait for the other ranks."""
    first = call.enter("all", (*pending.posts, _membership(call, file.context)))
    _refuse_if_wrong(call, file)  # before the buffer is held, which may be that of the last one
    requests.activate(recorder, pending, first)
    try:
        _make_logged(recorder, call)
    except BaseException:
        requests.deactivate(recorder, pending, report_changes=False)
        raise
    file.split = pending
    call.leave(Done(first + len(pending.posts)))


def end_split(recorder: Recorder, call: Invocation) -> None:
    """Record a call such as Write_all_end."""
    file = recorder.handles.file(call.target)
    pending = file.split
    waits = pending.operations if pending else ()
    first = call.enter("all", (_membership(call, file.context),), waits)
    _make_logged(recorder, call, file)
    done = [Done(first)]
    if pending:
        requests.finish(recorder, pending, done)
    call.leave(*done)


# Describing a call


def _membership(
    call: Invocation,
    context: Context,
    common: tuple[tuple[str, str], ...] = (),
    access: FileAccess | None = None,
) -> Post:
    """This rank's part in a collective call on a file."""
    part = Part(call.method.full_name, family=call.method.family, common=common)
    return Post("collective", context.number, part=part, file=access)


def _common_arguments(call: Invocation) -> tuple[tuple[str, str], ...]:
    """The arguments that must be the same on all ranks, each with its name."""
    arguments = call.arguments
    match call.method.family:
        case Family.SET_VIEW:
            _number(call, "disp")
            return (
                ("etype", f"of extent {arguments['etype'].extent}"),
                ("datarep", repr(arguments["datarep"] or "native")),
            )
        case Family.RESIZE_FILE:
            return (("size", str(_number(call, "size"))),)
        case Family.SET_ATOMICITY:
            return (("flag", str(bool(arguments["flag"]))),)
        case Family.SEEK_SHARED:
            origins = {MPI.SEEK_SET: "SEEK_SET", MPI.SEEK_CUR: "SEEK_CUR", MPI.SEEK_END: "SEEK_END"}
            return (
                ("offset", str(_number(call, "offset"))),
                ("whence", origins[arguments["whence"]]),
            )
    return ()


def _number(call: Invocation, parameter: str) -> int:
    """An argument that must be a number. mpi4py takes `size / 2` too."""
    value = call.arguments[parameter]
    if not isinstance(value, Real) and getattr(value, "shape", None) != ():
        raise InvalidArgument(f"{parameter} is of type {type(value).__name__}, and not a number")
    return int(value)


def _offset(call: Invocation, file: OpenFile) -> int | None:
    """Where in the view an access starts. None for the shared pointer, which others move too."""
    if call.method.pointer == "explicit":
        return _number(call, "offset")
    if call.method.pointer == "individual" and not call.target.amode & MPI.MODE_SEQUENTIAL:
        return int(call.target.Get_position()) if file.position is None else file.position
    return None


def _describe(
    recorder: Recorder, call: Invocation, file: OpenFile, offset: int | None, buffer: Buffer
) -> FileAccess:
    method = call.method
    writes = method.family in FILE_WRITES
    nbytes = buffer.data.nbytes
    is_small = buffer.dense and 0 < nbytes <= _LARGEST_HEADER and not buffer.overrun()
    knows_origin = offset is None and file.shared_since is recorder.job
    return FileAccess(
        writes=writes,
        pointer=method.pointer,
        data=buffer.data,
        etype=file.view.etype,
        bytes=() if offset is None else file.view.select(offset, nbytes),
        checksum=zlib.crc32(buffer.view().data) if writes and is_small else None,
        atomic=call.target.atomicity,
        appends=writes and file.appends and method.pointer == "individual",
        shared_origin=file.shared_origin if knows_origin else None,
    )


# Making a call


def _make_logged(recorder: Recorder, call: Invocation, file: OpenFile | None = None) -> Any:
    """Make a call that has been entered, unless it is wrong for this file. Explain a refusal."""
    if file:
        _refuse_if_wrong(call, file)
    try:
        return make(recorder, call)
    except MPI.Exception as error:
        log = call.log
        explanation = file_refusals.explanation(call, error)
        # MPI may have refused it because the ranks disagree. So it still counts as their call.
        if any(post.part and post.part.common for post in log.posts):
            log.leave(tuple(log.all_done()), error, explanation)
        log.fail(error, explanation)
        raise


def _refuse_if_wrong(call: Invocation, file: OpenFile) -> None:
    if objection := file_refusals.objection(call, file):
        error = MPI.Exception(objection.error_class)
        call.log.fail(error, objection.explanation)
        raise error


def make(recorder: Recorder, call: Invocation) -> Any:
    """Make any call on a file, and note its effect. This logs nothing, so any thread may use it.

    Under `strict`, each blocking collective begins with a Barrier.
    """
    method = call.method
    handles = recorder.handles
    if method.family is Family.OPEN_FILE:
        return _open(recorder, call)
    if method.family is Family.DELETE_FILE:
        return call.make()
    handle = call.target.handle
    members = handles.file_members.get(handle)
    if members and method.family in FILE_COLLECTIVES and method.style != "nonblocking":
        Unwrapped.Barrier(members)
    result = call.make()
    if method.family is Family.CLOSE_FILE:
        handles.files.pop(handle, None)
        if members:
            del handles.file_members[handle]
            Unwrapped.Free_comm(members)
    elif file := handles.files.get(handle):
        _note_effect(recorder, call, file)
    return result


def _open(recorder: Recorder, call: Invocation) -> Any:
    """Open a file. `strict` gives it a communicator of its own, as the learner's may be freed."""
    comm = call.arguments["comm"]
    if not strict.applies_to(recorder, comm):
        return call.make()
    Unwrapped.Barrier(comm)
    handle = call.make()
    # Unlike Dup, Split runs none of the program's callbacks for attributes.
    recorder.handles.file_members[handle.handle] = Unwrapped.Split(comm)
    return handle


def _note_effect(recorder: Recorder, call: Invocation, file: OpenFile) -> None:
    """Follow what a call has done to the file's view, its pointers or its split collective."""
    arguments = call.arguments
    if call.method.pointer == "individual":
        file.position = None
    match call.method.family:
        case Family.SET_VIEW:
            etype = arguments["etype"]
            is_native = arguments["datarep"] in (None, "native")
            file.view = View(
                int(arguments["disp"]), etype, arguments["filetype"] or etype, is_native
            )
            file.position = None
            file.appends = False
            _put_shared_pointer(recorder, file, 0)
        case Family.SEEK:
            is_absolute = arguments["whence"] == MPI.SEEK_SET
            file.position = int(arguments["offset"]) if is_absolute else None
            is_at_end = arguments["whence"] == MPI.SEEK_END and not arguments["offset"]
            file.appends = is_at_end and not file.view.has_gaps
        case Family.SEEK_SHARED:
            is_absolute = arguments["whence"] == MPI.SEEK_SET
            _put_shared_pointer(recorder, file, int(arguments["offset"]) if is_absolute else None)
        case Family.END_SPLIT:
            file.in_split = False
            if file.split:
                file.split.deliver()
                recorder.requests.completed_aside.append(file.split)  # if this call is not logged
                file.split = None
        case _ if call.method.style == "split":
            file.in_split = True


def _put_shared_pointer(recorder: Recorder, file: OpenFile, offset: int | None) -> None:
    file.shared_origin = None if offset is None else file.view.first_byte(offset)
    file.shared_since = recorder.job
