"""Read the ranks' logs and output while they are written, and pass the news to an observer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from math import inf

from mpikit.cluster import interrupts
from mpikit.cluster.ranks import Ranks
from mpikit.job import WHOLE_OUTPUT, RankFile, rank_file
from mpikit.observer import Observer
from mpikit.runs.budget import MemoryBudget
from mpikit.runs.logs import RankLog, Thinner
from mpikit.runs.ordering import OutputOrder, Piece
from mpikit.runs.output import Output, PipedOutput, Stamped, WholeOutput
from mpikit.stopwatch import Stopwatch
from mpikit.trace.events import (
    At,
    Display,
    End,
    EndlessLoop,
    Enter,
    Event,
    Fault,
    HarmlessThreads,
    Misuse,
    Polls,
    Steered,
    Swept,
)
from mpikit.trace.log_reader import time_now
from mpikit.trace.logfile import both_files
from mpikit.trace.packed import PackedLog

_STREAMS: tuple[RankFile, ...] = ("stdout", "stderr")
_BATCH = 20_000  # events of one rank at a time, so that output and interrupts are not kept waiting
_FLOOD_CHARACTERS = 1_000  # in one read: a rank may soon fill its pipe, and have to wait


@dataclass
class RankProgress:
    """What has been read from one rank.

    Attributes:
        step: Its latest event, other than a sampled line or a fault. None before the first, and
            while its log grows too fast to be decoded.
        step_seen: When that was read, on the run's stopwatch.
        end: How its program ended, once it has.
        displays: Its `Display` events.
        displays_passed: How many of those the observer has been given.
    """

    log: RankLog
    streams: dict[RankFile, Output]
    step: Event | None = None
    step_seen: float = 0.0
    end: End | None = None
    displays: list[Display] = field(default_factory=list)
    displays_passed: int = 0

    @property
    def in_call(self) -> bool:
        """Whether it is known to be inside an MPI call."""
        return isinstance(self.step, Enter) and not self.log.is_cut

    @property
    def in_endless_loop(self) -> bool:
        """Whether it is known to be in a loop that only a successful poll can end."""
        if not isinstance(self.step, Polls | EndlessLoop) or self.log.is_cut:
            return False
        steps = (each for each in reversed(self.log.events) if not isinstance(each, At | Polls))
        return isinstance(next(steps), EndlessLoop)

    @property
    def sweep(self) -> Swept | None:
        """Its last event, which says what it left behind. None unless all ranks have finished."""
        return self.step if isinstance(self.step, Swept) else None


class RunReader:
    """Reads the files of all the ranks of one run. Make it before the job is submitted.

    Attributes:
        progress: What has been read, by rank.
        stopwatch: Measures the time since the run began.
        behind: Whether the latest `read` left events that it could have taken.
        flooded: Whether the latest `read` found much output.
    """

    def __init__(
        self, ranks: Ranks, observer: Observer, budget: MemoryBudget, most_calls: float
    ) -> None:
        """Of a run with more than `most_calls`, it keeps only an excerpt."""
        self._observer = observer
        self._order = OutputOrder()
        self.stopwatch = Stopwatch()
        self.behind = False
        self.flooded = False
        self.progress: list[RankProgress] = []
        output_class = Output
        if observer.whole_output:
            (ranks.folder / WHOLE_OUTPUT).touch()
            # A pipe does not reach another host, and leaves nothing in a folder that is kept.
            output_class = WholeOutput if ranks.keeps_folder or not ranks.processes else PipedOutput
        for rank in range(ranks.n):
            log = rank_file(ranks.folder, rank, "log")
            for file in both_files(log):
                file.touch()  # NFS would remember for a minute that it was missing
            streams = {name: output_class(rank_file(ranks.folder, rank, name)) for name in _STREAMS}
            self.progress.append(RankProgress(RankLog(log), streams))
        self._thinner = Thinner([progress.log for progress in self.progress], most_calls, budget)

    def close(self) -> None:
        """Close the pipes, if output comes through them."""
        for progress in self.progress:
            for output in progress.streams.values():
                output.close()

    @property
    def logs(self) -> list[PackedLog]:
        """The events that have been read and kept, by rank."""
        return [progress.log.events for progress in self.progress]

    @property
    def bytes_written(self) -> int:
        """The known size of all the logs, decoded or not."""
        return sum(progress.log.file.written for progress in self.progress)

    @property
    def _bytes_decoded(self) -> int:
        return sum(progress.log.file.decoded for progress in self.progress)

    def texts(self, stream: RankFile) -> list[str]:
        """Return what is kept of "stdout" or "stderr", by rank."""
        return [progress.streams[stream].text for progress in self.progress]

    def time_now(self) -> float:
        """Return the present time on the ranks' clock."""
        return time_now([progress.log.file for progress in self.progress])

    def read(self, even_if_racing: bool = False) -> None:
        """Take in new output, and a batch of each rank's new events.

        A log that grows fast is usually left alone. Its rank is in a tight loop, and so is not
        stuck, and on a small machine the decoding would take a core from it.
        """
        self._read_logs(even_if_racing or any(each.log.file.is_full() for each in self.progress))
        new = [
            piece
            for rank, stream, output in self._outputs()
            for piece in _pieces(rank, stream, output.read())
        ]
        self.flooded = sum(len(piece.text) for piece in new) > _FLOOD_CHARACTERS
        self._pass_on(self._order.after_round(new))
        self._observer.caught_up()

    def catch_up(self, size: float = inf) -> None:
        """Read the logs to their ends, or until this many bytes are decoded."""
        self.read(even_if_racing=True)
        while self.behind and self._bytes_decoded < size:
            self.read(even_if_racing=True)

    def finish(self) -> None:
        """Take in all that is left, once the ranks have ended or been killed."""
        remainders = [
            _pieces(rank, stream, output.remainder()) for rank, stream, output in self._outputs()
        ]
        self._pass_on(self._order.at_the_end(remainders))
        while self._read_logs(even_if_racing=True):
            pass
        for rank, progress in enumerate(self.progress):
            self._pass_on_displays(rank, len(progress.displays))  # its result and last figures

    def _outputs(self) -> Iterator[tuple[int, RankFile, Output]]:
        for rank, progress in enumerate(self.progress):
            for stream, output in progress.streams.items():
                yield rank, stream, output

    def _pass_on(self, pieces: Iterable[Piece]) -> None:
        for stamp, rank, stream, text in pieces:
            self._pass_on_displays(rank, stamp.displays)
            if text:
                self._observer.output(rank, stream, text)

    def _pass_on_displays(self, rank: int, count: int) -> None:
        """Pass on those of the rank's first `count` displays that the observer has not had."""
        progress = self.progress[rank]
        while len(progress.displays) < count and self._read_logs(even_if_racing=True):
            pass
        for event in progress.displays[progress.displays_passed : count]:
            progress.displays_passed += 1
            self._observer.display_event(rank, event)

    @interrupts.deferred()
    def _read_logs(self, even_if_racing: bool) -> int:
        """Decode a batch of each log, and return the number of events.

        A log that is ahead of a longer one waits for it. Its messages would all seem to be open.
        """
        self.behind = False
        count = 0
        horizon = inf
        is_too_long = self._thinner.is_due()
        even_if_racing = even_if_racing or is_too_long
        for progress in sorted(self.progress, key=_time_reached):
            if not even_if_racing and progress.log.file.racing():
                progress.step = None
            elif _time_reached(progress) <= horizon:
                new = self._take_events(progress)
                count += new
                if new >= _BATCH:
                    self.behind = True
                    horizon = min(horizon, _time_reached(progress))
        if is_too_long:
            self._thinner.thin_out()
        return count

    def _take_events(self, progress: RankProgress) -> int:
        """Decode a batch of a rank's events, note how far it has come, and return their number."""
        log = progress.log
        before = log.file.count
        for event in log.read(_BATCH):
            if type(event) is Display:
                progress.displays.append(event)
            elif type(event) is End:
                progress.end = event
        count = log.file.count - before
        # If the step was forgotten while the log raced, it may be among the older events.
        for event in islice(reversed(log.events), max(count, 0) if progress.step else None):
            if not isinstance(event, At | Fault | Misuse | HarmlessThreads | Steered):
                progress.step = event
                progress.step_seen = self.stopwatch.elapsed()
                break
        return count


def _time_reached(progress: RankProgress) -> float:
    """The seconds from the start of a rank's program to the latest call that has been read."""
    file = progress.log.file
    return max(0.0, file.events.latest_time - (file.began or 0.0))


def _pieces(rank: int, stream: str, stamped: Iterable[Stamped]) -> Iterator[Piece]:
    return (Piece(stamp, rank, stream, text) for stamp, text in stamped)
