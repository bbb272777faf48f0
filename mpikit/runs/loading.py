"""Open a saved run, or the logs that `python -m mpikit.record` leaves."""

import os
from pathlib import Path

import msgspec

from mpikit.diagnose.endings import Stop
from mpikit.diagnose.rules import diagnose
from mpikit.errors import BadInput
from mpikit.job import LOGS, MANIFEST, Manifest, rank_file
from mpikit.runs.result import Run
from mpikit.runs.storage import RUN, Saved
from mpikit.runs.watch import read_death
from mpikit.trace.build import build
from mpikit.trace.events import Recording
from mpikit.trace.logfile import LogReader
from mpikit.trace.model import Trace

_MOST_RANKS = 100_000
# What nonsense in well-formed events makes the builder or a rule raise.
_NONSENSE = (LookupError, ValueError, ArithmeticError, AssertionError, RecursionError)


def load(path: str | os.PathLike[str]) -> Run:
    """Open a saved run, or a folder of logs, which is diagnosed now."""
    path = Path(path)
    try:
        return _load_logs(path) if path.is_dir() else _load_saved(path)
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except (msgspec.MsgspecError, *_NONSENSE) as error:
        raise BadInput(f"{path} is damaged, or is not a run that mpikit saved ({error}).") from None


def _load_saved(path: Path) -> Run:
    saved = RUN.decode(path.read_bytes(), Saved, path)
    recording = saved.recording
    trace = _checked_trace(recording)
    if not len(saved.stdout) == len(saved.stderr) == len(saved.results) == trace.size:
        raise ValueError("its parts disagree on the number of ranks")
    for finding in saved.findings:
        _ = finding.severity, [trace.lanes[rank].calls[index] for rank, index in finding.calls]
        _ = [trace.lanes[rank] for pair in finding.waits_for for rank in pair]
    return Run(
        recording,
        trace,
        saved.findings,
        saved.stdout,
        saved.stderr,
        saved.results,
        saved.values,
        saved.library,
        saved.strict,
    )


def _checked_trace(recording: Recording) -> Trace:
    if not recording.logs:
        raise ValueError("it has no ranks")
    trace = build(recording.source, recording.logs, recording.until, recording.settled)
    named = {rank for comm in trace.communicators + trace.windows for rank in comm.members}
    named |= {message.dest for message in trace.messages}
    named |= {rank for collective in trace.collectives for rank in collective.ranks}
    if not named <= set(range(trace.size)):
        raise ValueError("it names ranks that it does not have")
    return trace


def _load_logs(folder: Path) -> Run:
    if not (folder / MANIFEST).exists():
        raise BadInput(f"{folder} has no {MANIFEST}: `python -m mpikit.record` did not make it.")
    manifest = LOGS.decode((folder / MANIFEST).read_bytes(), Manifest, folder)
    if not 0 < manifest.n <= _MOST_RANKS:
        raise ValueError(f"it claims {manifest.n} ranks")
    ranks = range(manifest.n)
    logs = [LogReader(rank_file(folder, rank, "log")).read() for rank in ranks]
    recording = Recording(manifest.source, logs)
    trace = _checked_trace(recording)
    reports = {rank: rank_file(folder, rank, "fault") for rank in ranks}
    deaths = [
        read_death(rank, path.read_text(errors="replace"), manifest.filename, None)
        for rank, path in reports.items()
        if path.exists()
    ]
    stop = Stop("killed", deaths=tuple(death for death in deaths if death.cause))
    findings, n = diagnose(trace, stop, manifest.strict), manifest.n
    nothing = [""] * n, [""] * n, [None] * n  # the job's output went where it always goes
    return Run(recording, trace, findings, *nothing, {}, manifest.library, manifest.strict)
