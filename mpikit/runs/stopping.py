"""Ask the ranks for their variables, just before they are killed. record/sampler.py answers."""

import os
import time
from collections.abc import Collection
from contextlib import suppress

from mpikit.cluster.ranks import Ranks
from mpikit.diagnose.endings import Stop
from mpikit.job import STOP_REQUEST, rank_file
from mpikit.runs.reader import RankProgress
from mpikit.trace.events import Skipped, Variables
from mpikit.trace.variables import read_latest

# A rank cannot answer while C code holds Python's lock. These are the seconds without any new
# answer after which the remaining ranks are given up.
_PATIENCE = 0.5
_PATIENCE_WITH_OTHER_HOSTS = 1.0
_PATIENCE_WITH_BYSTANDERS = 0.05  # of a deadlock: its finding does not need their variables
_POLL_SECONDS = 0.0005


class StopRequest:
    """The file by which the ranks are asked. Make it before the job is submitted, and close it."""

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        path = ranks.folder / STOP_REQUEST
        if ranks.processes:
            os.mkfifo(path)
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    def close(self) -> None:
        """Release the file."""
        os.close(self._descriptor)

    def last_variables(self, progress: list[RankProgress], stop: Stop) -> dict[int, Variables]:
        """Halt the ranks that are still in the program, and return the answers that come in time.

        Those ranks must be killed afterwards.
        """
        running = {rank for rank, each in enumerate(progress) if not each.end}
        running -= {death.rank for death in stop.deaths}
        answers: dict[int, Variables] = {}
        if not running or stop.reason == "memory":
            return answers
        with suppress(KeyboardInterrupt):  # the learner will not wait
            self._send(running)
            latest_answer = time.monotonic()
            while missing := running - answers.keys():
                for rank in missing:
                    if answer := self._answer(rank, progress[rank]):
                        answers[rank] = answer
                        latest_answer = time.monotonic()
                awaited = [progress[rank] for rank in running - answers.keys()]
                if time.monotonic() - latest_answer >= self._patience(awaited, stop):
                    break
                time.sleep(_POLL_SECONDS)
        return answers

    def _send(self, ranks: Collection[int]) -> None:
        os.write(self._descriptor, b".")
        if not self._ranks.processes:
            os.fsync(self._descriptor)
            for rank in ranks:  # NFS would remember for a minute that it was missing
                rank_file(self._ranks.folder, rank, "variables").touch()

    def _answer(self, rank: int, progress: RankProgress) -> Variables | None:
        """The rank's answer; or what it wrote before its current call, which may hold the GIL."""
        event = read_latest(rank_file(self._ranks.folder, rank, "variables"))
        if event is None or event.occasion == "stopped":
            return event
        if not progress.in_call:
            return None
        log = progress.log.events
        skipped = sum(each.calls for each in log.other_events() if type(each) is Skipped)
        return event if event.call == log.calls + skipped - 1 else None

    def _patience(self, awaited: list[RankProgress], stop: Stop) -> float:
        if not any(each.log.events for each in awaited):  # none of them has begun
            return 0.0
        if not self._ranks.processes:
            return _PATIENCE_WITH_OTHER_HOSTS
        are_bystanders = not any(each.in_call or each.in_endless_loop for each in awaited)
        return _PATIENCE_WITH_BYSTANDERS if stop.reason == "stuck" and are_bystanders else _PATIENCE
