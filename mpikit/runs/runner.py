"""`mpikit.run`: a program goes to the ranks, and comes back as a Run.

Whatever needs a trace is imported late, because a trace needs NumPy. That slow import is then made
while the first ranks start.
"""

from __future__ import annotations

import math
import pickle
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

from mpikit import cluster
from mpikit.errors import BadInput
from mpikit.job import Job
from mpikit.modules import Module
from mpikit.runs.program import Program, make_job
from mpikit.runs.transfer import Inputs, Load

if TYPE_CHECKING:
    from mpikit.diagnose.choices import Steering
    from mpikit.diagnose.finding import Finding
    from mpikit.observer import Observer
    from mpikit.runs.result import Run

# A rerun with other senders may poll for ever. It is stopped after some seconds, plus a multiple
# of the time that the first run took.
_RERUN_SECONDS = 5
_RERUN_MULTIPLE = 3


def run(
    program: Program | Module,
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
    load: Load = pickle.load,
    main_only: bool = False,
    after: str = "",
    history: bool = True,
) -> Run:
    """Run a program on real MPI ranks. A faulty program gives findings, and raises nothing.

    Args:
        program: source text, a pathlib.Path, or a function that takes the communicator.
        n: how many ranks; 4 unless `%cluster -n` said otherwise.
        strict: be the harshest MPI that the standard allows.
        explore: rerun with other matches of wildcards, other orders of Waitany, and failing polls.
        raw: record nothing, and use the real COMM_WORLD.
        timeout: seconds after which the run is stopped.
        inputs: global names for a text, keyword arguments for a function.
        rank_inputs: the same, one mapping for each rank.
        outputs: global names to bring back in `Run.values`.
        setup: texts to run first, quietly, in the same program.
        args: the program's `sys.argv[1:]`.
        observer: is told of output and progress meanwhile.
        load: unpickles what the ranks send back; a check passes one that runs no code.
        main_only: show no line outside the program's own text; a check hides its code so.
        after: a text to run last, in the same program; a check's own code.
        history: note the variables and messages at the first calls, for stepping through them.
    """
    n = cluster.check_ranks(cluster.default_ranks() if n is None else n)
    if raw and (strict or explore):
        raise BadInput("raw records nothing, so it cannot be combined with strict or explore.")
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise BadInput(f"The timeout must be a positive number of seconds, not {timeout!r}.")
    if rank_inputs and len(rank_inputs) != n:
        raise BadInput(f"rank_inputs has {len(rank_inputs)} entries, for {n} ranks.")
    if not all(map(_is_list_of_strings, (outputs, setup, args))):
        raise BadInput("outputs, setup and args each take a list of strings.")

    packed_inputs = Inputs(inputs, rank_inputs)
    job = make_job(program, n, packed_inputs.filenames, args)
    job = replace(job, strict=strict, raw=raw, outputs=tuple(outputs), setup=tuple(setup))
    job = replace(job, after=after, history=history)
    if main_only:  # the cell that defines a function among the inputs may have the solution too
        job = replace(job, main_only=True, texts={})
    if "numpy" not in sys.modules:
        cluster.start(n if job.needs_whole_world else max(n, cluster.default_ranks()))
    result = _run_job(job, packed_inputs, explore, timeout, observer, load)
    result.program = None if isinstance(program, Module) else program  # only `mpikit run` has one
    result.options = {
        "n": n,
        "strict": strict,
        "explore": explore,
        "raw": raw,
        "timeout": timeout,
        "args": args,
        "inputs": inputs,
        "rank_inputs": rank_inputs,
        "outputs": outputs,
        "setup": setup,
        "main_only": main_only,
        "after": after,
    }
    return result


def _run_job(
    job: Job,
    inputs: Inputs,
    explore: bool,
    timeout: float | None,
    observer: Observer | None,
    load: Load,
) -> Run:
    """Run the job if its text can be compiled, and again as often as `explore` asks."""
    from mpikit.diagnose.exceptions import syntax_error
    from mpikit.diagnose.races import after_exploring
    from mpikit.observer import Observer
    from mpikit.runs.execution import execute
    from mpikit.runs.explore import explore_choices

    is_text = job.kind != "function"  # a function is compiled already
    if is_text and (finding := syntax_error(job.source, job.filename, (*job.setup, job.after))):
        return never_started(job, finding)
    result = execute(job, inputs, timeout, observer or Observer(), load)
    if explore and result.ok:
        seconds = min(timeout or math.inf, _RERUN_SECONDS + _RERUN_MULTIPLE * result.trace.duration)

        def rerun(steering: Steering) -> Run:
            return execute(replace(job, **vars(steering)), inputs, seconds, Observer(), load)

        result = explore_choices(result, rerun)
        result.findings[:] = after_exploring(result.findings)
    return result


def _is_list_of_strings(value: Sequence[object]) -> bool:
    return not isinstance(value, str) and all(isinstance(item, str) for item in value)


def never_started(job: Job, finding: Finding) -> Run:
    """Make the Run of a program that could not be compiled."""
    from mpikit.runs.result import Run
    from mpikit.trace.build import build
    from mpikit.trace.packed import PackedLog, Recording

    recording = Recording(job.source, [PackedLog() for _ in range(job.n)])
    return Run(
        recording,
        build(job.source, recording.logs),
        [finding],
        stdout=[""] * job.n,
        stderr=[""] * job.n,
        results=[None] * job.n,
        values={name: [None] * job.n for name in job.outputs},
    )
