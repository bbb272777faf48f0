"""`mpikit.run`: a program goes to the ranks, and comes back as a Run."""

import math
import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from mpikit import cluster
from mpikit.diagnose.endings import Stop
from mpikit.diagnose.exceptions import with_unset_outputs
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.rules import diagnose
from mpikit.errors import BadInput, ClusterError, MpikitError
from mpikit.job import Job, rank_file
from mpikit.observer import Observer
from mpikit.runs.budget import Budget
from mpikit.runs.explore import explore_wildcards
from mpikit.runs.program import Program, make_job, pack, syntax_error
from mpikit.runs.result import Interrupted, Run
from mpikit.runs.watch import Watch
from mpikit.trace.build import build
from mpikit.trace.events import Recording

Loads = Callable[[bytes], Any]

# These leave nothing behind in MPI once every rank has finished and found no message waiting.
_HARMLESS = {"needs-buffering", "type-mismatch", "buffer-in-use"}


def run(
    program: Program,
    n: int | None = None,
    *,
    strict: bool = False,
    explore: bool = False,
    raw: bool = False,
    timeout: float | None = None,
    inputs: Mapping[str, Any] | None = None,
    rank_inputs: Sequence[Mapping[str, Any]] = (),
    outputs: Sequence[str] = (),
    setup: Sequence[str] = (),
    args: Sequence[str] = (),
    observer: Observer | None = None,
    loads: Loads = pickle.loads,
) -> Run:
    """Run a program on real MPI ranks. A faulty program gives findings, and raises nothing.

    Args:
        program: source text, a pathlib.Path, or a function that takes the communicator.
        n: how many ranks; 4 unless `%cluster -n` said otherwise.
        strict: be the harshest MPI that the standard allows.
        explore: rerun with other senders that wildcards could have matched.
        raw: record nothing, and use the real COMM_WORLD.
        timeout: seconds after which the run is stopped.
        inputs: global names for a text, keyword arguments for a function.
        rank_inputs: the same, one mapping for each rank.
        outputs: global names to bring back in `Run.values`.
        setup: texts to run first, quietly, in the same program.
        args: the program's `sys.argv[1:]`.
        observer: is told of output and progress meanwhile.
        loads: unpickles what the ranks send back; a check passes one that runs no code.
    """
    n = cluster.check_ranks(cluster.default_ranks() if n is None else n)
    _check(n, raw and (strict or explore), timeout, rank_inputs, (outputs, setup, args))
    job = make_job(program, n, inputs or {}, args)
    job = replace(job, strict=strict, raw=raw, outputs=tuple(outputs), setup=tuple(setup))
    own = [pack(mapping) for mapping in rank_inputs]
    if finding := syntax_error(job):
        result = _never_ran(job, finding)
    else:
        result = execute(job, own, timeout, observer or Observer(), loads)
    if explore and result.ok:
        # A rerun that goes astray may poll for ever.
        patience = min(timeout or math.inf, 5 + 3 * result.trace.duration)
        result = explore_wildcards(
            result,
            lambda forced: execute(replace(job, forced=forced), own, patience, Observer(), loads),
        )
    result.program = program
    result.options = dict(n=n, strict=strict, explore=explore, raw=raw, timeout=timeout, args=args)
    result.options |= dict(inputs=inputs, rank_inputs=rank_inputs, outputs=outputs, setup=setup)
    return result


def _check(
    n: int, clash: bool, timeout: object, rank_inputs: Sequence[Any], lists: tuple[Any, ...]
) -> None:
    if clash:
        raise BadInput("raw records nothing, so it cannot be combined with strict or explore.")
    if timeout is not None and not (isinstance(timeout, Real) and float(timeout) > 0):
        raise BadInput(f"The timeout must be a positive number of seconds, not {timeout!r}.")
    if rank_inputs and len(rank_inputs) != n:
        raise BadInput(f"rank_inputs has {len(rank_inputs)} entries, for {n} ranks.")
    if any(isinstance(texts, str) or not all(isinstance(t, str) for t in texts) for texts in lists):
        raise BadInput("outputs, setup and args each take a list of strings.")


def _never_ran(job: Job, finding: Finding) -> Run:
    recording = Recording(job.source, [[] for _ in range(job.n)])
    trace = build(job.source, recording.logs)
    values: dict[str, list[Any]] = {name: [None] * job.n for name in job.outputs}
    return Run(recording, trace, [finding], [""] * job.n, [""] * job.n, [None] * job.n, values)


def execute(
    job: Job, own: list[bytes], timeout: float | None, observer: Observer, loads: Loads
) -> Run:
    with (
        cluster.lease(job.n, exact=job.needs_whole_world, waiting=observer.starting) as ranks,
        closing(Watch(job, ranks, observer)) as watch,
    ):
        _deliver(replace(job, environ=ranks.environment_changes()), own, ranks.folder)
        try:
            ranks.submit()
            stop = watch.follow(timeout)
        except KeyboardInterrupt:
            stop = Stop("interrupt", watch.stopwatch.elapsed())
        until = watch.time_now()
        if stop.reason != "ended" or not watch.clean:
            ranks.kill()
        if stop.reason == "interrupt":
            watch.reread()
        else:
            ranks.check_room()
        watch.finish()
        result = _judge(job, watch, stop, until)
        result.library = ranks.library
        _collect(job, ranks.folder, result, loads, watch.budget)
        harmless = all(finding.kind in _HARMLESS for finding in result.errors)
        ranks.clean = stop.reason == "ended" and watch.clean and harmless
    if stop.reason == "interrupt":
        raise Interrupted(result)
    return result


def _deliver(job: Job, own: list[bytes], folder: Path) -> None:
    try:
        job.write(folder)
        for rank, blob in enumerate(own):
            if blob:
                rank_file(folder, rank, "inputs").write_bytes(blob)
    except OSError as error:
        raise ClusterError(f"Cannot write to {folder}: {error.strerror}.") from None


def _judge(job: Job, watch: Watch, stop: Stop, until: float) -> Run:
    recording = Recording(job.source, watch.logs, until, watch.settled)
    trace = build(job.source, recording.logs, until, recording.settled)
    stdout = [rank.streams["stdout"].text for rank in watch.ranks]
    stderr = [rank.streams["stderr"].text for rank in watch.ranks]
    findings = diagnose(trace, stop, job.strict)
    return Run(recording, trace, findings, stdout, stderr, [None] * job.n, strict=job.strict)


def _collect(job: Job, folder: Path, result: Run, loads: Loads, budget: Budget) -> None:
    """Fetch what the ranks that finished have handed back."""
    result.values = {name: [None] * job.n for name in job.outputs}
    unset = dict.fromkeys(job.outputs)
    for lane in result.trace.lanes:
        path = rank_file(folder, lane.rank, "result")
        if lane.state != "finished" or not path.exists():
            continue
        if not budget.can_hold(2 * (size := path.stat().st_size)):  # the bytes, and their object
            raise MpikitError(
                f"Rank {lane.rank} sent back {size / 1e6:,.0f} MB, and there is not enough memory"
                " to receive that. Send back less, or have the rank save it in a file."
            )
        try:
            result.results[lane.rank], outputs = loads(path.read_bytes())
        except Exception as error:
            raise MpikitError(f"Cannot read what rank {lane.rank} sent back: {error!r}") from None
        for name, value in outputs.items():
            result.values[name][lane.rank] = value
            unset.pop(name, None)
    result.findings = with_unset_outputs(result.findings, unset)
