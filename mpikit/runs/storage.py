"""Write a run as versioned JSON. loading.py reads it back."""

import os
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput
from mpikit.formats import Format
from mpikit.trace.events import Recording

RUN = Format("mpikit-run", 1)


class SavedRun(msgspec.Struct):
    """The part of a run that is saved and read back. Its trace is built again from `recording`."""

    library: str
    strict: bool
    findings: list[Finding]
    stdout: list[str]
    stderr: list[str]
    results: list[Any]
    values: dict[str, list[Any]]
    recording: Recording


def save(run: SavedRun, path: str | os.PathLike[str]) -> None:
    """Write a run to a file, which is replaced whole or not at all.

    `n`, `ok`, and each finding's `severity` and `message` are added for other programs to read.
    """
    findings = [
        {"severity": finding.severity, "message": finding.message, **msgspec.to_builtins(finding)}
        for finding in run.findings
    ]
    document = {
        **RUN.header,
        "n": len(run.recording.logs),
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
            draft.write_bytes(msgspec.json.encode(document))
            draft.replace(target)
    except OSError as error:
        raise BadInput(f"Cannot write {target}: {error.strerror}.") from None


def _encode(value: Any) -> msgspec.Raw:
    """Encode any value as JSON. Arrays become lists, and what JSON has no form for its repr."""

    def simplify(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else repr(item)

    try:
        return msgspec.Raw(msgspec.json.encode(value, enc_hook=simplify))
    except (TypeError, ValueError, RecursionError):
        return msgspec.Raw(msgspec.json.encode(repr(value)))
