"""Run %%px cells, each as the next part of one long program on the client's ranks."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mpikit.cluster.client_pool import PartRanks
from mpikit.diagnose import unchecked
from mpikit.diagnose.exceptions import syntax_error
from mpikit.diagnose.rules import diagnose
from mpikit.errors import working_folder
from mpikit.job import Job
from mpikit.observer import Observer
from mpikit.runs.execution import follow
from mpikit.runs.result import Interrupted, Run
from mpikit.runs.runner import never_started
from mpikit.runs.slimming import drop_objects
from mpikit.runs.transfer import Inputs
from mpikit.source_files import remember_text
from mpikit.trace.build import trace_of
from mpikit.trace.open_work import OpenWork, open_operations, open_work, without_bystanders
from mpikit.trace.packed import Recording

_SECONDS_FOR_EARLIER_CALLS = 0.5  # such as a `push` that did not block
_POLL_SECONDS = 0.002


class PartRunner:
    """Runs %%px cells, and remembers what each leaves open for the next."""

    def __init__(self) -> None:
        self._launch_name = ""
        self._open: OpenWork | None = {}  # None while that is unknown
        self._uses_of_name: Counter[str] = Counter()

    def forget_if_replaced(self, ranks: PartRanks) -> bool:
        """If these are new ranks, forget what was open, and return whether anything was."""
        if ranks.launch_name == self._launch_name:
            return False
        was_open = bool(self._open and any(self._open.values()))
        self._launch_name = ranks.launch_name
        self._open = {}
        return was_open

    def run(
        self, ranks: PartRanks, source: str, name: str, targets: Sequence[int], observer: Observer
    ) -> Run:
        """Run a cell on the target ranks. After an interrupt, raise `Interrupted`.

        Args:
            ranks: They have been given to `forget_if_replaced`.
            source: The cell's text.
            name: What later findings call the cell, such as "cell [7]".
            targets: The other ranks only wait.
            observer: As for `mpikit.run`.
        """
        idle = tuple(rank for rank in range(ranks.n) if rank not in targets)
        job = Job(
            ranks.n, source, self._new_filename(name), "part", cwd=working_folder(), idle=idle
        )
        if finding := syntax_error(source, job.filename, ()):
            return never_started(job, finding)
        # A later cell may crash in one of this cell's functions, and then quotes it from here.
        remember_text(job.filename, source)
        return self._run_job(job, ranks, observer)

    def look_for_unrecorded_work(self, ranks: PartRanks) -> None:
        """Run an empty cell, which learns whether calls through the client left anything open."""
        ranks.client.has_sent_code = False
        self._run_job(Job(ranks.n, "", "<no cell>", "part"), ranks, Observer())

    def _new_filename(self, name: str) -> str:
        """Make a file name that no earlier part has. A cell may have many %px lines."""
        self._uses_of_name[name] += 1
        uses = self._uses_of_name[name]
        return f"<{name}>" if uses == 1 else f"<{name}, part {uses}>"

    def _run_job(self, job: Job, ranks: PartRanks, observer: Observer) -> Run:
        followed = follow(replace(job, earlier=self._open), Inputs(), ranks, None, observer)
        recording = followed.recording
        trace = trace_of(recording)
        now_open: OpenWork | None
        if unchecked.coverage(trace) >= unchecked.Coverage.EACH_SORT:
            left_open = any(not op.start.earlier for op in open_operations(trace))
            now_open = open_work(trace, job.filename.strip("<>"))
        else:  # only the ranks can tell, and only whether there is anything
            left_open = not all(sweep and sweep.clean for sweep in followed.outcome.sweeps)
            now_open = None if left_open else {}

        if logs := without_bystanders(trace):
            recording = Recording(job.source, logs, recording.until, recording.settled)
            trace = trace_of(recording)
        findings = diagnose(trace, followed.stop)
        if not trace.calls:  # then nothing was left unchecked
            findings = [finding for finding in findings if finding.kind != "unchecked"]
        run = Run(
            recording,
            trace,
            findings,
            stdout=followed.stdout,
            stderr=followed.stderr,
            results=[None] * job.n,
            library=ranks.library,
        )
        errors = tuple(error.kind for error in run.errors)
        failed_half_way = left_open and not trace.finished
        ranks.report(replace(followed.outcome, errors=errors, failed_half_way=failed_half_way))
        if not ranks.must_be_replaced():
            self._open = now_open
        del trace
        drop_objects(run)
        if followed.stop.reason == "interrupt":
            raise Interrupted(run)
        return run


def wait_briefly_for_earlier_calls(ranks: PartRanks) -> list[int]:
    """Give the client's calls a moment to finish, and return the ranks that are still busy."""
    deadline = time.monotonic() + _SECONDS_FOR_EARLIER_CALLS
    while (busy := ranks.client.busy_ranks()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return busy
