"""Open a saved run, or the logs that `python -m mpikit.record` leaves."""

import os
from pathlib import Path

import msgspec

from mpikit.diagnose.endings import Stop
from mpikit.diagnose.finding import KINDS, Finding
from mpikit.diagnose.rules import diagnose
from mpikit.errors import BadInput
from mpikit.job import LOGS, MANIFEST, Manifest, rank_file
from mpikit.runs import storage
from mpikit.runs.deaths import read_death
from mpikit.runs.output import read_text
from mpikit.runs.result import Run
from mpikit.trace.build import trace_of
from mpikit.trace.log_reader import LogReader
from mpikit.trace.model import Trace
from mpikit.trace.packed import PackedLog, Recording
from mpikit.trace.variables import read_latest

_MOST_RANKS = 100_000
# What a damaged file raises: in decoding, or in the builder or a rule if its events make no sense.
_DAMAGE = (
    msgspec.MsgspecError,
    LookupError,
    ValueError,
    ArithmeticError,
    AssertionError,
    RecursionError,
)


def load(path: str | os.PathLike[str]) -> Run:
    """Open a file from `Run.save`, or a folder of logs, which is diagnosed now."""
    path = Path(path)
    try:
        return _load_logs(path) if path.is_dir() else _load_saved(path)
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except _DAMAGE as error:
        raise BadInput(f"{path} is damaged, or is not a run that mpikit saved ({error}).") from None


def _load_saved(path: Path) -> Run:
    saved, recording = storage.read(path)
    trace = _checked_trace(recording)
    if not len(saved.stdout) == len(saved.stderr) == len(saved.results) == trace.size:
        raise ValueError("its parts disagree on the number of ranks")
    for finding in saved.findings:
        _check_finding(finding, trace)
    return Run(recording, trace, **msgspec.structs.asdict(saved))


def _load_logs(folder: Path) -> Run:
    if not (folder / MANIFEST).exists():
        raise BadInput(f"{folder} has no {MANIFEST}: `python -m mpikit.record` did not make it.")
    manifest = LOGS.decode((folder / MANIFEST).read_bytes(), Manifest, folder)
    if not 0 < manifest.n <= _MOST_RANKS:
        raise ValueError(f"it claims {manifest.n} ranks")
    ranks = range(manifest.n)
    recording = Recording(manifest.source, [_read_log(folder, rank) for rank in ranks])
    trace = _checked_trace(recording)
    deaths = [read_death(folder, rank, manifest) for rank in ranks]
    stop = Stop("killed", deaths=tuple(death for death in deaths if death.cause))
    return Run(
        recording=recording,
        trace=trace,
        findings=diagnose(trace, stop, manifest.strict),
        # The folder of a run that was kept for debugging has the output too.
        stdout=[read_text(rank_file(folder, rank, "stdout")) for rank in ranks],
        stderr=[read_text(rank_file(folder, rank, "stderr")) for rank in ranks],
        results=[None] * manifest.n,
        library=manifest.library,
        strict=manifest.strict,
    )


def _read_log(folder: Path, rank: int) -> PackedLog:
    reader = LogReader(rank_file(folder, rank, "log"))
    reader.read()
    if variables := read_latest(rank_file(folder, rank, "variables")):
        reader.events.append(variables)
    return reader.events


def _checked_trace(recording: Recording) -> Trace:
    """Build the trace, and raise ValueError if it refers to a rank that it does not have."""
    if not recording.logs:
        raise ValueError("it has no ranks")
    trace = trace_of(recording)
    comms = trace.communicators + trace.windows + trace.open_files
    named = {rank for comm in comms for rank in comm.members}
    named |= {message.dest for message in trace.messages.one_of_each_sort()}
    collectives = trace.collectives.one_of_each_sort()
    named |= {rank for collective in collectives for rank in collective.ranks}
    if not named <= set(range(trace.size)):
        raise ValueError("it names ranks that it does not have")
    if not all(collective.ranks for collective in collectives):
        raise ValueError("it has a collective without ranks")
    return trace


def _check_finding(finding: Finding, trace: Trace) -> None:
    """Raise ValueError for a finding that could not be shown beside this trace."""
    if finding.kind not in KINDS:
        raise ValueError(f"it has a finding of the unknown kind {finding.kind!r}")
    ranks = range(trace.size)
    for rank, index in finding.calls:
        if rank not in ranks or index not in range(len(trace.lanes[rank].calls)):
            raise ValueError("a finding names a call that it does not have")
    if any(rank not in ranks for pair in finding.waits_for for rank in pair):
        raise ValueError("a finding names ranks that it does not have")
