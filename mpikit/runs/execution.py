"""Run one job on leased ranks: hand it over, watch it, have it diagnosed, fetch its results."""

import logging
import shutil
from contextlib import closing
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from mpikit import cluster
from mpikit.cluster.ranks import Ranks
from mpikit.cluster.reuse import Outcome
from mpikit.diagnose.endings import Stop
from mpikit.diagnose.exceptions import with_unset_outputs
from mpikit.diagnose.rules import diagnose
from mpikit.errors import ClusterError
from mpikit.job import Job
from mpikit.observer import Observer
from mpikit.runs.budget import MemoryBudget
from mpikit.runs.reader import RunReader
from mpikit.runs.result import Interrupted, Run
from mpikit.runs.slimming import drop_objects
from mpikit.runs.stopping import StopRequest
from mpikit.runs.transfer import Inputs, Load, fetch_results
from mpikit.runs.watch import Watch
from mpikit.trace.build import trace_of
from mpikit.trace.packed import Recording

_log = logging.getLogger(__name__)

# For one file of each rank's log. A run of MAX_CALLS plain calls fits, and is read only at its end.
_LOG_BYTES = 128_000_000


class Followed(NamedTuple):
    """All that is known of a job when it is over, before it is diagnosed."""

    recording: Recording
    stdout: list[str]
    stderr: list[str]
    stop: Stop
    outcome: Outcome
    budget: MemoryBudget


def execute(job: Job, inputs: Inputs, timeout: float | None, observer: Observer, load: Load) -> Run:
    """Run the job once. After an interrupt, raise `Interrupted`, which has the Run so far.

    The last three arguments are those of `mpikit.run`.
    """
    with cluster.lease(job.n, exact=job.needs_whole_world, waiting=observer.starting) as ranks:
        recording, stdout, stderr, stop, outcome, budget = follow(
            job, inputs, ranks, timeout, observer
        )
        trace = trace_of(recording)
        run = Run(
            recording,
            trace,
            findings=diagnose(trace, stop, job.strict),
            stdout=stdout,
            stderr=stderr,
            results=[None] * job.n,
            values={name: [None] * job.n for name in job.outputs},
            library=ranks.library,
            strict=job.strict,
        )
        unset = fetch_results(ranks.folder, run, load, budget)
        run.findings = with_unset_outputs(run.findings, unset)
        ranks.report(replace(outcome, errors=tuple(error.kind for error in run.errors)))
    del trace
    drop_objects(run)
    if stop.reason == "interrupt":
        raise Interrupted(run)
    return run


def follow(
    job: Job, inputs: Inputs, ranks: Ranks, timeout: float | None, observer: Observer
) -> Followed:
    """Give the job to leased ranks, and read their files until it ends or must be stopped."""
    _write_job(job, inputs, ranks)
    budget = MemoryBudget(ranks.processes)
    with (
        closing(RunReader(ranks, observer, budget, job.max_calls)) as reader,
        closing(StopRequest(ranks)) as stop_request,
    ):
        watch = Watch(job, ranks, reader, observer, budget)
        try:
            ranks.submit()
            stop = watch.follow(timeout)
        except KeyboardInterrupt:
            stop = Stop("interrupt", reader.stopwatch.elapsed())
        stop_time = reader.time_now()
        _log.debug("stopped watching (%s): %s", stop.reason, watch.whereabouts())

        outcome = Outcome(stop.reason, tuple(progress.sweep for progress in reader.progress))
        last_variables = stop_request.last_variables(reader.progress, stop)
        ranks.kill_unless_reusable(outcome)

        _log.debug("reading the rest of the logs, and diagnosing the run")
        if stop.reason != "interrupt":
            ranks.check_disk()
        reader.finish()
    for rank, event in last_variables.items():
        reader.logs[rank].append(event)
    recording = Recording(job.source, reader.logs, stop_time, watch.settled)
    return Followed(
        recording, reader.texts("stdout"), reader.texts("stderr"), stop, outcome, budget
    )


def _write_job(job: Job, inputs: Inputs, ranks: Ranks) -> None:
    """Put all that the ranks need into the run's folder."""
    folder = ranks.folder
    try:
        if not ranks.keeps_folder:  # the ranks log every call, and the kernel drops some
            job = replace(job, max_calls=inf, log_size=_log_bytes(folder) / job.n)
        replace(job, environ=ranks.environment_changes()).write(folder)
        inputs.write(folder)
        if ranks.keeps_folder:  # then `mpikit.load` can open it
            job.manifest(ranks.library).write(folder)
    except OSError as error:
        raise ClusterError(f"Cannot write to {folder}: {error.strerror}.") from None


def _log_bytes(folder: Path) -> float:
    """The size at which the logs' files are full, together. There are two, and they overshoot."""
    return min(_LOG_BYTES, shutil.disk_usage(folder).free / 8)
