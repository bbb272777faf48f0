"""Watch a run, and decide when it is over or must be stopped."""

import logging
import time

from mpikit.cluster.debug import Reminders
from mpikit.cluster.ranks import Ranks
from mpikit.diagnose.endings import Death, Stop
from mpikit.diagnose.rules import root_causes
from mpikit.diagnose.stuck_calls import deadlocked
from mpikit.job import Job
from mpikit.observer import Observer
from mpikit.runs.budget import MemoryBudget
from mpikit.runs.chances import Chances
from mpikit.runs.deaths import read_death
from mpikit.runs.firm_waits import firmly_held
from mpikit.runs.reader import RankProgress, RunReader
from mpikit.trace.build import build
from mpikit.trace.events import At, Enter, Polls, Unchecked
from mpikit.trace.families import FILE_CALLS
from mpikit.trace.model import Trace
from mpikit.trace.open_work import without_bystanders

_log = logging.getLogger(__name__)

# All times here are in seconds, on the reader's stopwatch.

# A standard send or a collective may return early, which is `needs-buffering` and not `deadlock`.
# And a rank that still runs may be about to join the deadlock, or to raise. So a deadlock counts
# only after _GRACE, unless it holds every rank that is left, in a call that MPI cannot let go.
_GRACE = 0.15

# After one rank's exception, the others get time to fail alike, or to print what they had to say.
_AFTER_EXCEPTION = 1.0
_IDLE_IN_A_CALL = 0.05  # but not if they have all been in a call for this long

# A %%px cell has no time-out. This ends a deadlock that cannot be proved, as beside a thread.
_LONGEST_STANDSTILL = 120.0

# Building a trace takes a core from the ranks. So after one is built, the next has to wait for a
# multiple of the time that it took.
_PAUSE_AFTER_DEADLOCK_CHECK = 5
_PAUSE_AFTER_PROGRESS = 10
_COST_OF_AN_EVENT = 4e-7  # in a deadlock check, roughly
_FIRST_PROGRESS = 1.0
_LEAST_BETWEEN_PROGRESS = 0.5

# The sleep between two reads grows with the run, so that it delays the result by a small share.
_SHORTEST_SLEEP = 0.001
_LONGEST_SLEEP = 0.02
_SLEEP_SHARE = 0.05


class Watch:
    """Decides, from what a `RunReader` reads, when and why a run stops.

    Attributes:
        settled: Whether, when the run stopped, no rank was doing anything.
    """

    def __init__(
        self, job: Job, ranks: Ranks, reader: RunReader, observer: Observer, budget: MemoryBudget
    ) -> None:
        self.settled = False
        self._job = job
        self._ranks = ranks
        self._reader = reader
        self._observer = observer
        self._budget = budget
        self._progress = reader.progress
        self._stopwatch = reader.stopwatch
        self._chances = Chances(ranks.processes, reader.progress)
        self._last_state_checked: object = None
        self._next_deadlock_check = 0.0
        self._next_progress = _FIRST_PROGRESS

    def follow(self, timeout: float | None) -> Stop:
        """Read until the run is over or should be stopped, and return why."""
        with self._budget.guarding():
            stop = self._follow(timeout)
        # The budget may have killed the ranks, which would otherwise look like a crash.
        if self._budget.shortage and not self._all_finished():
            self.settled = False
            return Stop("memory", self._stopwatch.elapsed(), shortage=self._budget.shortage)
        return stop

    def _follow(self, timeout: float | None) -> Stop:
        _log.debug("waiting for the program to end")
        reminders = Reminders()
        while True:
            self._chances.look(self._stopwatch.elapsed())
            self._reader.read()
            now = self._stopwatch.elapsed()
            if stop := self._why_stop(now, timeout):
                return stop
            self._report_progress(now)
            if reminders.due():
                _log.debug("still waiting for the program to end: %s", self.whereabouts())
            if self._reader.behind:
                continue
            # The ranks need the processors more than we do, unless they wait for us to read.
            extra = 0 if self._reader.flooded else _SLEEP_SHARE * now
            time.sleep(min(_SHORTEST_SLEEP + extra, _LONGEST_SLEEP))

    def whereabouts(self) -> str:
        """Say where each rank is, for the log."""
        ranks = enumerate(self._progress)
        return "; ".join(f"rank {rank} {_whereabouts(progress)}" for rank, progress in ranks)

    def _why_stop(self, now: float, timeout: float | None) -> Stop | None:
        if self._all_finished():
            return Stop("ended")
        if self._budget.shortage:
            return Stop("memory")
        dead = self._ranks.dead()
        if dead or self._has_failed(now):
            self.settled = True
            return Stop("ended", deaths=tuple(map(self._death, dead)))
        if not self._reader.behind and self._is_stuck(now):
            return Stop("stuck")
        if timeout is not None and now > timeout:
            return Stop("timeout", timeout)
        if self._job.kind == "part" and self._stands_still(now):
            return Stop("timeout", round(now))
        return None

    def _report_progress(self, now: float) -> None:
        """Give the observer the trace so far, if that is due and it overrides `progress`."""
        if now <= self._next_progress or type(self._observer).progress == Observer.progress:
            return
        self._reader.catch_up(self._reader.bytes_written)
        trace = self._trace(settled=False)
        if logs := without_bystanders(trace):
            trace = build(self._job.source, logs, self._reader.time_now())
        self._observer.progress(trace)
        took = self._stopwatch.elapsed() - now
        self._next_progress = now + max(_LEAST_BETWEEN_PROGRESS, _PAUSE_AFTER_PROGRESS * took)

    def _trace(self, settled: bool) -> Trace:
        return build(self._job.source, self._reader.logs, self._reader.time_now(), settled)

    def _all_finished(self) -> bool:
        return all(progress.sweep for progress in self._progress)

    def _has_failed(self, now: float) -> bool:
        """Whether a rank has raised or aborted, and the others have had time to do the same."""
        failures = [
            progress.step_seen
            for progress in self._progress
            if progress.end and progress.end.how != "finished"
        ]
        if not failures:
            return False
        if self._job.kind == "part":
            return self._part_cannot_end(now, now - min(failures))
        all_idle = all(
            progress.end or (progress.in_call and now - progress.step_seen > _IDLE_IN_A_CALL)
            for progress in self._progress
        )
        return all_idle or now - min(failures) > _AFTER_EXCEPTION

    def _part_cannot_end(self, now: float, since_failure: float) -> bool:
        """Whether a %%px cell in which a rank has failed waits in vain for the others.

        Stopping it costs the ranks, so those that compute may take as long as they need.
        """
        if all(progress.end for progress in self._progress):  # they are about to sweep
            return now - max(progress.step_seen for progress in self._progress) > _AFTER_EXCEPTION
        is_overdue = since_failure > _AFTER_EXCEPTION  # for a rank that polls, or is not recorded
        still = [
            (progress.end and now - progress.step_seen > _GRACE)  # it may just have freed others
            or self._blocked_long_enough(rank, now)
            or (is_overdue and isinstance(progress.step, Polls | Unchecked))
            for rank, progress in enumerate(self._progress)
        ]
        return all(still)

    def _stands_still(self, now: float) -> bool:
        """Whether each rank has ended or waits for another, and nothing has happened for long."""
        return all(
            now - progress.step_seen > _LONGEST_STANDSTILL and (progress.end or _waits(progress))
            for progress in self._progress
        )

    def _is_stuck(self, now: float) -> bool:
        """Whether a deadlock is proved, or all ranks stand still and an error explains why."""
        waiting = {rank for rank in range(self._job.n) if self._has_had_its_chance(rank)}
        blocked = {rank for rank in waiting if self._blocked_long_enough(rank, now)}
        suspects = waiting if self._others_have_ended(waiting) else blocked
        state = self._state(suspects, blocked)
        if not self._deadlock_check_is_due(suspects, state, now):
            return False
        all_still = self._others_have_ended(blocked)
        trace = self._trace(settled=all_still)
        calls = deadlocked(trace)
        proved = bool(calls) and all(call.rank in blocked for call in calls)
        is_final = self._others_have_ended(firmly_held(calls) & waiting)
        self.settled = is_final or (all_still and (proved or bool(root_causes(trace))))
        self._last_state_checked = state
        took = self._stopwatch.elapsed() - now
        self._next_deadlock_check = now + _PAUSE_AFTER_DEADLOCK_CHECK * took
        return proved or self.settled

    def _others_have_ended(self, ranks: set[int]) -> bool:
        return all(rank in ranks or each.end for rank, each in enumerate(self._progress))

    def _has_had_its_chance(self, rank: int) -> bool:
        """Whether the rank is known to wait inside MPI, and not for a processor."""
        return self._progress[rank].in_endless_loop or self._chances.has_had(rank)

    def _blocked_long_enough(self, rank: int, now: float) -> bool:
        """Whether the rank has had time, too, to leave a call that MPI may end early."""
        progress = self._progress[rank]
        if progress.in_endless_loop:  # its own proof has taken that time
            return True
        return now - progress.step_seen > _GRACE and self._chances.has_had(rank)

    def _deadlock_check_is_due(self, suspects: set[int], state: object, now: float) -> bool:
        """Whether a check could say something new, and a rank has waited as long as it takes."""
        if not suspects or now < self._next_deadlock_check or state == self._last_state_checked:
            return False
        cost = _COST_OF_AN_EVENT * sum(map(len, self._reader.logs))
        waiting = (self._progress[rank] for rank in suspects)
        return any(each.in_endless_loop or now - each.step_seen >= cost for each in waiting)

    def _state(self, suspects: set[int], blocked: set[int]) -> object:
        """Return a value that changes whenever the answer of a deadlock check could."""
        still = [progress for progress in self._progress if progress.end or progress.in_call]
        lengths = [self._progress[rank].log.file.count for rank in suspects]
        steps = [(progress.step_seen, bool(progress.end)) for progress in still]
        return suspects, blocked, lengths, steps

    def _death(self, rank: int) -> Death:
        status = self._ranks.exit_status(rank)
        death = read_death(self._ranks.folder, rank, self._job, status)
        _log.debug("rank %d died: %s", rank, death.cause or "cause unknown")
        return death


def _waits(progress: RankProgress) -> bool:
    """Whether the rank is in a call that waits for other ranks, and not, say, for a disk."""
    step = progress.step
    if not (progress.in_call and isinstance(step, Enter)):
        return False
    return step.kind != "opaque" and step.family not in FILE_CALLS


def _whereabouts(progress: RankProgress) -> str:
    if progress.end:
        return f"has {progress.end.how}"
    if progress.in_call and isinstance(progress.step, Enter):
        return f"is in {progress.step.name} at line {progress.step.line}"
    if not progress.log.events:
        return "has not begun"
    latest = progress.log.events[-1]
    return f"is at line {latest.line}" if isinstance(latest, At) else "is running"
