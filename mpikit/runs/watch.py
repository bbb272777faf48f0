"""Follow a job's logs and output, and decide when the run is over."""

import gc
import re
import signal
import time
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Protocol

import psutil

from mpikit.diagnose.endings import Death, Stop
from mpikit.diagnose.rules import causes
from mpikit.diagnose.stuck_calls import deadlocked
from mpikit.job import WHOLE_OUTPUT, Job, RankFile, rank_file
from mpikit.observer import Observer
from mpikit.runs.budget import Budget
from mpikit.runs.logs import RankLog
from mpikit.runs.output import Output, PipedOutput, WholeOutput
from mpikit.stopwatch import Stopwatch
from mpikit.trace.build import build
from mpikit.trace.events import At, Display, End, Enter, Event, Fault, Swept
from mpikit.trace.logfile import time_now
from mpikit.trace.model import Trace

# A standard send or a collective may return early, which is `needs-buffering` and not `deadlock`.
# So a call counts as stuck only after this long, and once its rank has been given a processor.
_GRACE = 0.15
_LONGEST_GRACE = 1.5
_JUDGING = 2e-6  # seconds for each event, roughly
_AFTER_EXCEPTION = 1.0  # for the other ranks to fail alike, or to print what they had to say
_BATCH = 20_000  # events of one rank at a time, so that output and interrupts are not kept waiting
_UNMEASURED = 250_000  # bytes of log that are decoded between two looks at the free memory
_KEPT_IF_SHORT = 40_000  # events of a run that was stopped for memory: the next run needs some too
_STREAMS: tuple[RankFile, ...] = ("stdout", "stderr")
_FLOOD = 1_000  # characters in one read, from which a rank may soon fill its pipe and have to wait


class Processes(Protocol):
    """What is needed here of the cluster's ranks."""

    @property
    def folder(self) -> Path: ...
    @property
    def processes(self) -> list[psutil.Process]: ...
    def dead(self) -> list[int]: ...
    def exit_status(self, rank: int) -> int | None: ...
    def cpu_seconds(self, rank: int) -> float | None: ...


@dataclass
class _Rank:
    log: RankLog
    streams: dict[RankFile, Output]
    last: Event | None = None  # its latest step, and when we saw that
    since: float = 0.0
    cpu: float | None = None  # its processor time, soon after that
    end: End | None = None

    @property
    def blocked(self) -> bool:
        return isinstance(self.last, Enter) and not self.log.is_cut


@dataclass
class Watch:
    job: Job
    processes: Processes
    observer: Observer
    settled: bool = False  # when it stopped, no rank was doing anything
    stopwatch: Stopwatch = field(default_factory=Stopwatch)  # every time kept here is read from it

    def __post_init__(self) -> None:
        if self.observer.whole_output:
            (self.processes.folder / WHOLE_OUTPUT).touch()
        self.ranks = [self._prepare(rank) for rank in range(self.job.n)]
        self.budget = Budget(self.processes.processes)
        self._measured = 0  # how much had been decoded at the last look at the free memory
        self._flooded = False
        self._judged: object = None
        self._judge_after = 0.0
        self._report_after = 1.0

    def _prepare(self, rank: int) -> _Rank:
        """Make the rank's files before it starts: NFS would remember that they were missing."""
        folder = self.processes.folder
        log = rank_file(folder, rank, "log")
        log.touch()
        whole = PipedOutput if self.processes.processes else WholeOutput
        output = whole if self.observer.whole_output else Output
        streams = {name: output(rank_file(folder, rank, name)) for name in _STREAMS}
        return _Rank(RankLog(log), streams)

    def close(self) -> None:
        for rank in self.ranks:
            for output in rank.streams.values():
                output.close()

    def time_now(self) -> float:
        """The present on the ranks' clock."""
        return time_now([rank.log for rank in self.ranks])

    @property
    def logs(self) -> list[list[Event]]:
        return [rank.log.events for rank in self.ranks]

    @property
    def clean(self) -> bool:
        return all(isinstance(rank.last, Swept) and rank.last.clean for rank in self.ranks)

    def follow(self, timeout: float | None) -> Stop:
        """Return when the run is over, or should be stopped."""
        with self.budget.guarding():
            stop = self._follow(timeout)
        if self.budget.shortage and not self._swept:  # perhaps why the ranks seem to have died
            self.settled = False
            for rank in self.ranks:
                rank.log.cut(_KEPT_IF_SHORT // self.job.n)
            gc.collect()  # the traces that were built meanwhile
            return Stop("memory", self.stopwatch.elapsed(), shortage=self.budget.shortage)
        return stop

    @property
    def _swept(self) -> bool:
        return all(isinstance(rank.last, Swept) for rank in self.ranks)

    def _follow(self, timeout: float | None) -> Stop:
        while True:
            behind = self.read()
            now = self.stopwatch.elapsed()
            if self._swept:
                return Stop("ended")
            self.budget.check_logs(written := sum(rank.log.written for rank in self.ranks))
            if self.budget.shortage:
                return Stop("memory")
            if (dead := self.processes.dead()) or self._failed(now):
                self.settled = True
                return Stop("ended", deaths=tuple(map(self._death, dead)))
            if not behind and self._stuck(now):
                return Stop("stuck")
            if timeout is not None and now > timeout:
                return Stop("timeout", timeout)
            if now > self._report_after and type(self.observer).progress != Observer.progress:
                self._catch_up(written)
                self.observer.progress(self._trace())
                self._report_after = now + max(0.5, 10 * (self.stopwatch.elapsed() - now))
            if not behind:  # the ranks need the processors more than we do
                time.sleep(0.001 if self._flooded else min(0.001 + now / 20, 0.02))

    def read(self, eager: bool = False) -> bool:
        """Take in what is new, and say whether there is more."""
        behind = self._flooded = False
        for number, rank in enumerate(self.ranks):
            # Decoding would take a core from a rank in a tight loop, which is plainly not stuck.
            racing = not eager and rank.log.racing()
            events = [] if racing else self._decode(rank.log)
            if racing:
                rank.last = None
            behind |= len(events) == _BATCH
            for stream, output in rank.streams.items():
                if text := output.read():
                    self._flooded |= len(text) > _FLOOD
                    self.observer.output(number, stream, text)
            for event in events:
                if type(event) is Display:
                    self.observer.display(number, event.bundle)
                elif type(event) is End:
                    rank.end = event
            news = events if rank.last or racing else rank.log.events
            step = next((e for e in reversed(news) if not isinstance(e, At | Fault)), None)
            if step:
                rank.last, rank.since, rank.cpu = step, self.stopwatch.elapsed(), None
        return behind

    def finish(self) -> None:
        """Take in all that is left, once the ranks have ended or been killed."""
        for number, rank in enumerate(self.ranks):
            for stream, output in rank.streams.items():
                for text in output.remainder():
                    self.observer.output(number, stream, text)
        self._catch_up()

    def reread(self) -> None:
        """Read every log again from its start, since an interrupt may have cut an event."""
        for rank in self.ranks:
            rank.log = RankLog(rank.log.path)
        self._measured = 0
        while sum(len(self._decode(rank.log)) for rank in self.ranks):
            pass

    @property
    def _decoded(self) -> int:
        return sum(rank.log.decoded for rank in self.ranks)

    def _catch_up(self, size: float = inf) -> None:
        """Read the logs to their ends, or until this many bytes are decoded."""
        while self.read(eager=True) and self._decoded < size:
            pass

    def _decode(self, log: RankLog) -> list[Event]:
        """The log's next events. If their trace would not fit in memory, it keeps no more calls."""
        known = len(log.events)
        events = log.read(_BATCH)
        if events and log.limit is None and self._decoded > self._measured + _UNMEASURED:
            self._measured = self._decoded
            if not self.budget.can_analyse(self._decoded):
                for rank in self.ranks:
                    rank.log.cut(known if rank.log is log else len(rank.log.events))
        return events

    def _trace(self, settled: bool = False) -> Trace:
        return build(self.job.source, self.logs, self.time_now(), settled)

    def _failed(self, now: float) -> bool:
        failures = [rank.since for rank in self.ranks if rank.end and rank.end.how != "finished"]
        if not failures:
            return False
        idle = all(rank.end or (rank.blocked and now - rank.since > 0.05) for rank in self.ranks)
        return idle or now - min(failures) > _AFTER_EXCEPTION

    def _ripe(self, number: int, now: float) -> bool:
        """Whether the rank has had every chance to leave the call that it is in."""
        rank = self.ranks[number]
        if not rank.blocked or now - rank.since < _GRACE / 5:
            return False
        if now - rank.since > _LONGEST_GRACE:
            return True
        cpu = self.processes.cpu_seconds(number)
        if rank.cpu is None or cpu is None:
            rank.cpu = cpu
            return False
        return now - rank.since > _GRACE and cpu > rank.cpu

    def _stuck(self, now: float) -> bool:
        ripe = {number for number in range(self.job.n) if self._ripe(number, now)}
        state = (
            ripe,
            [(rank.since, bool(rank.end)) for rank in self.ranks if rank.end or rank.blocked],
        )
        if not ripe or state == self._judged or now < self._judge_after:
            return False
        # Judging takes a core from the ranks, so first give them as long as it would take.
        cost = _JUDGING * sum(map(len, self.logs))
        if all(now - self.ranks[number].since < cost for number in ripe):
            return False
        settled = all(rank.end or number in ripe for number, rank in enumerate(self.ranks))
        trace = self._trace(settled)
        knot = deadlocked(trace)
        stuck = bool(knot) and all(call.rank in ripe for call in knot)
        self.settled = settled and (stuck or bool(causes(trace)))
        # Judging takes time in proportion to the logs: keep it to a small share of the run.
        self._judged, self._judge_after = state, now + 5 * (self.stopwatch.elapsed() - now)
        return stuck or self.settled

    def _death(self, rank: int) -> Death:
        report = rank_file(self.processes.folder, rank, "fault")
        text = report.read_text(errors="replace") if report.exists() else ""
        return read_death(rank, text, self.job.filename, self.processes.exit_status(rank))


def read_death(rank: int, report: str, filename: str, status: int | None) -> Death:
    """What faulthandler's report and the exit status say."""
    escaped = filename.encode("ascii", "backslashreplace").decode()
    frame = re.search(rf'File "{re.escape(escaped)}", line (\d+)', report)
    if fatal := re.search(r"Fatal Python error: (.*)", report):
        cause = fatal[1]
    elif status is None:
        cause = ""
    else:
        cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status) or ""
    return Death(rank, cause, int(frame[1]) if frame else 0)
