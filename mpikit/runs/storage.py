"""Write a run as versioned JSON, and read it back. loading.py checks what was read."""

import os
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput
from mpikit.formats import Format
from mpikit.trace.events import Event
from mpikit.trace.packed import PackedLog, Recording

RUN = Format("mpikit-run", 1)

_BATCH = 10_000  # events that are encoded at a time
_decode_event = msgspec.json.Decoder(Event).decode
_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


class SavedRun(msgspec.Struct):
    """The part of a run that is saved and read back as it is."""

    library: str
    strict: bool
    findings: list[Finding]
    stdout: list[str]
    stderr: list[str]
    results: list[Any]
    values: dict[str, list[Any]]


class _SavedRecording(msgspec.Struct):
    """A `Recording` whose logs are still JSON. As events, all of them would take a gigabyte."""

    source: str
    logs: list[msgspec.Raw]
    until: float = 0.0
    settled: bool = False


class _Document(SavedRun):
    recording: _SavedRecording


def read(path: Path) -> tuple[SavedRun, Recording]:
    """Read a file that `save` wrote. Raises as `Format.decode` does."""
    *fields, saved = msgspec.structs.astuple(RUN.decode(path.read_bytes(), _Document, path))
    logs = [PackedLog(map(_decode_event, _split(log))) for log in saved.logs]
    return SavedRun(*fields), Recording(saved.source, logs, saved.until, saved.settled)


def save(run: SavedRun, recording: Recording, path: str | os.PathLike[str]) -> None:
    """Write a run to a file, which is replaced whole or not at all.

    `n`, `ok`, and each finding's `severity` and `message` are added for other programs to read.
    """
    findings = [
        {"severity": finding.severity, "message": finding.message, **msgspec.to_builtins(finding)}
        for finding in run.findings
    ]
    document = {
        **RUN.header,
        "n": len(recording.logs),
        "ok": not any(finding.severity == "error" for finding in run.findings),
        **msgspec.structs.asdict(run),
        "findings": findings,
        "results": [_encode(result) for result in run.results],
        "values": {name: list(map(_encode, values)) for name, values in run.values.items()},
    }
    target = Path(path)
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".mpikit-") as folder:
            draft = Path(folder, "run")
            with draft.open("wb") as file:
                file.writelines(_pieces(document, recording))
            draft.replace(target)
    except OSError as error:
        raise BadInput(f"Cannot write {target}: {error.strerror}.") from None


def _pieces(document: dict[str, Any], recording: Recording) -> Iterator[bytes]:
    """The document's JSON with the recording at its end, in pieces of a bounded size."""
    without_logs = {
        "source": recording.source,
        "until": recording.until,
        "settled": recording.settled,
        "logs": [],
    }
    yield msgspec.json.encode(document | {"recording": without_logs}).removesuffix(b"]}}")
    for rank, log in enumerate(recording.logs):
        yield b",[" if rank else b"["
        events = iter(log)
        separator = b""
        while batch := list(islice(events, _BATCH)):
            yield separator + msgspec.json.encode(batch)[1:-1]
            separator = b","
        yield b"]"
    yield b"]}}"


def _encode(value: Any) -> msgspec.Raw:
    """Encode any value as JSON. Arrays become lists, and what JSON has no form for its repr."""

    def simplify(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else repr(item)

    try:
        return msgspec.Raw(msgspec.json.encode(value, enc_hook=simplify))
    except (TypeError, ValueError, RecursionError):
        return msgspec.Raw(msgspec.json.encode(repr(value)))
