"""Make ipyparallel's AsyncResult for a cell that mpikit has run, for `--out` and `%pxresult`."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import uuid4

from ipyparallel import AsyncResult, RemoteError
from ipyparallel.client.client import ExecuteReply, Metadata
from ipyparallel.client.futures import MessageFuture

Bundle = dict[str, Any]


class Reply(NamedTuple):
    """What one engine did with the cell."""

    engine_id: int
    stdout: str
    stderr: str
    displays: list[Bundle]
    value: Bundle | None  # of the trailing expression
    error: str  # "NameError: ..."; empty if it finished
    traceback: str


def finished_result(client: Any, replies: Sequence[Reply], single: bool, seconds: float) -> Any:
    """Return a result that is ready. With `single`, it gives one value and not a list."""
    futures = [_future(reply, seconds) for reply in replies]
    engine_ids = [reply.engine_id for reply in replies]
    return AsyncResult(client, futures[0] if single else futures, "%px", engine_ids)


def _future(reply: Reply, seconds: float) -> Any:
    message_id = str(uuid4())
    now = datetime.now(UTC)
    start = now - timedelta(seconds=seconds)
    metadata = Metadata(
        msg_id=message_id,
        engine_id=reply.engine_id,
        status="error" if reply.error else "ok",
        submitted=start,
        started=start,
        completed=now,
        received=now,
        stdout=reply.stdout,
        stderr=reply.stderr,
        outputs=[{"data": bundle, "metadata": {}} for bundle in reply.displays],
        execute_result={"data": reply.value, "metadata": {}} if reply.value else None,
    )
    future = MessageFuture(message_id)
    future.output = MessageFuture(message_id)
    future.output.metadata = metadata
    future.output.set_result(None)
    if reply.error:
        name, _, text = reply.error.partition(": ")
        engine = {"engine_id": reply.engine_id, "method": "execute"}
        future.set_result(RemoteError(name, text, reply.traceback, engine))
    else:
        future.set_result(ExecuteReply(message_id, {"execution_count": 1}, metadata))
    return future
