"""A run as versioned JSON. loading.py reads it back."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput
from mpikit.formats import Format
from mpikit.trace.events import Recording

if TYPE_CHECKING:
    from mpikit.runs.result import Run

RUN = Format("mpikit-run", 1)


class Saved(msgspec.Struct):
    """What is read back. `save` adds a little, for other programs."""

    library: str
    strict: bool
    findings: list[Finding]
    stdout: list[str]
    stderr: list[str]
    results: list[Any]
    values: dict[str, list[Any]]
    recording: Recording


def save(run: Run, path: str | os.PathLike[str]) -> None:
    """Replace the file whole or not at all."""
    findings = [
        {"severity": f.severity, "message": f.message, **msgspec.to_builtins(f)}
        for f in run.findings
    ]
    document = {
        **RUN.header,
        "n": run.n,
        "ok": run.ok,
        "library": run.library,
        "strict": run.strict,
        "findings": findings,
        "stdout": run.stdout,
        "stderr": run.stderr,
        "results": [_json(result) for result in run.results],
        "values": {name: [_json(v) for v in values] for name, values in run.values.items()},
        "recording": run.recording,
    }
    target = Path(path)
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".mpikit-") as folder:
            draft = Path(folder, "run")
            draft.write_bytes(msgspec.json.encode(document))
            draft.replace(target)
    except OSError as error:
        raise BadInput(f"Cannot write {target}: {error.strerror}.") from None


def _json(value: Any) -> msgspec.Raw:
    """Arrays become lists; what JSON has no form for becomes its repr."""

    def plain(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else repr(item)

    try:
        return msgspec.Raw(msgspec.json.encode(value, enc_hook=plain))
    except (TypeError, ValueError, RecursionError):
        return msgspec.Raw(msgspec.json.encode(repr(value)))
