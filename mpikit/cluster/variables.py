"""Carry the variables of the client's ranks from one launch to the next, and say what is lost."""

import logging
import math
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from mpikit.cluster import cores, folders, interrupts, processes
from mpikit.cluster.launch import Launch
from mpikit.errors import ClusterError, working_folder
from mpikit.job import Job
from mpikit.prose import listing, name_ranks, verb
from mpikit.stopwatch import Stopwatch

_log = logging.getLogger(__name__)

_BEGIN = "mpikit.record.engine.begin_long_program"
_SECONDS_TO_HALT = 3  # a rank that takes longer is in C code that holds Python's lock
_SECONDS_TO_SAVE = 20
_SECONDS_BEFORE_A_HINT = 8
_SLOW_TO_RESTORE = (
    "The new ranks are still taking in the variables and importing the modules of earlier cells."
    " To go on without those, press the stop button and run %cluster restart."
)
_POLL_SECONDS = 0.002
_MOST_NAMES = 20  # in one line of the notice


class Loss(NamedTuple):
    """A variable that a rank did not get back."""

    rank: int
    name: str
    reason: str  # "a communicator"
    made_in: str  # "cell [3]"; empty if it was made through the client


class Variables:
    """The variables of all ranks: in the ranks of one launch, or in a folder between two.

    Attributes:
        size: How many ranks have them. 0 until the client's first use, and after `forget`.
        losses: All that replacements of the ranks have lost, the latest last.
        why_replaced: For the next notice, if no cell has said why.
    """

    def __init__(self) -> None:
        self.size = 0
        self.losses: list[Loss] = []
        self.why_replaced = ""
        self._folder: Path | None = None
        self._launch: Launch | None = None
        self._beginning: list[Any] = []  # by rank, a future for its losses
        self._halting: dict[int, Any] = {}  # futures, by rank
        self._saved_nothing: dict[int, str] = {}  # by rank: why

    def forget(self) -> None:
        """Let the variables go with the present ranks."""
        if self._launch:
            self._launch.before_kill = None
        if self._folder:
            folders.remove(self._folder, keep_evidence=False)
        self.size = 0
        self.losses = []
        self._folder = None
        self._launch = None

    def forget_because(self, reason: str) -> str:
        """Forget the variables, and return a notice for the learner."""
        self.forget()
        return f"The variables of earlier %%px cells are gone, because {reason}."

    def move_to(self, launch: Launch) -> str:
        """Have these ranks take the variables, unless they have them. Return what was lost."""
        notice = ""
        if launch is not self._launch:
            if self._folder and not self._folder.exists():
                notice = self.forget_because("the cluster's controller stopped")
            self._begin(launch)
        if not self._beginning:
            return notice
        losses = self._wait_for_losses(launch)
        self.losses += losses
        because = f", because {self.why_replaced}" if self.why_replaced else ""
        self.why_replaced = ""
        if notice or not losses:
            return notice
        return f"The ranks were replaced{because}. {_describe(losses, launch.size)}"

    def halt(self) -> None:
        """Ask the ranks to stand still, without waiting for them."""
        launch = self._launch
        if launch and not self._halting:
            self._halting = {rank: launch.ask(rank, "mpikit_halt") for rank in range(launch.size)}

    @interrupts.deferred()
    def _begin(self, launch: Launch) -> None:
        if not self._folder:
            self._folder = Path(tempfile.mkdtemp(prefix="variables-", dir=launch.services.folder))
        cwd = working_folder()
        path = (cwd, *map(os.path.abspath, sys.path))
        environ = launch.environment_changes()
        Job(launch.size, "", "", "part", path=path, cwd=cwd, environ=environ).write(self._folder)
        self.size = launch.size
        self._launch = launch
        self._halting = {}
        self._beginning = [
            launch.call(rank, _BEGIN, str(self._folder)) for rank in range(self.size)
        ]

    def _wait_for_losses(self, launch: Launch) -> list[Loss]:
        """Wait until every rank has begun. After an interrupt, the next call goes on waiting."""
        stopwatch = Stopwatch()
        patience: float = _SECONDS_BEFORE_A_HINT
        while True:
            if stopwatch.elapsed() > patience:
                print(_SLOW_TO_RESTORE, file=sys.stderr, flush=True)
                patience = math.inf
            with interrupts.deferred():
                answers = [call.result() for call in self._beginning if call.done()]
                errors = [str(answer) for answer in answers if isinstance(answer, Exception)]
                problem = errors[0] if errors else launch.lost_process()
            if problem:
                self.forget()
                launch.kill()
                raise ClusterError(
                    f"The ranks for %%px could not be made ready: {problem}.\n"
                    "Run the cell again. It gets new ranks, without the earlier variables."
                )
            if len(answers) == launch.size:
                break
            time.sleep(_POLL_SECONDS)
        self._beginning = []
        launch.before_kill = lambda: self._save(launch)
        return [
            Loss(rank, name, self._saved_nothing.get(rank) or reason, made_in)
            for rank, answer in enumerate(answers)
            for name, reason, made_in in answer
        ]

    def _save(self, launch: Launch) -> None:
        """Have each rank that can copy its variables to the folder, and wait for that."""
        _log.debug("copying the variables out of %s", launch.folder.name)

        def wait_for(calls: dict[int, Any], seconds: float) -> None:
            def all_answered() -> bool:
                silent = {rank for rank, call in calls.items() if not call.done()}
                return silent <= set(launch.gone_ranks())

            launch.wait_briefly("the ranks to copy their variables", all_answered, seconds)

        self.halt()
        halting = self._halting
        wait_for(halting, _SECONDS_TO_HALT)
        halted = [rank for rank, call in halting.items() if call.done()]
        gone = launch.gone_ranks()
        # A copy needs as much memory again. In turns, each takes what the one before gave up.
        can_take_turns = launch.services.forks  # otherwise mpiexec kills all when one dies
        at_once = len(cores.usable_cores()) if can_take_turns else launch.size
        for start in range(0, len(halted), at_once):
            turn = halted[start : start + at_once]
            wait_for({rank: launch.ask(rank, "mpikit_save") for rank in turn}, _SECONDS_TO_SAVE)
            _log.debug("copied those of %s", name_ranks(turn))
            if can_take_turns:
                processes.kill(launch.processes[rank] for rank in turn)
        self._saved_nothing = {
            rank: "its process died" if rank in gone else "it did not answer"
            for rank in range(launch.size)
            if rank not in halted
        }


def _describe(losses: list[Loss], size: int) -> str:
    """List the variables that new ranks did not get, for the learner."""
    ranks_of: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for rank, name, reason, made_in in losses:
        ranks_of[name, reason, made_in].append(rank)
    names_of: dict[tuple[str, str, tuple[int, ...]], list[str]] = defaultdict(list)
    for (name, reason, made_in), ranks in ranks_of.items():
        names_of[reason, made_in, tuple(ranks)].append(name)
    lines = ["Their variables are back, except for these:"]
    for (reason, made_in, losers), names in names_of.items():
        if len(names) > _MOST_NAMES:
            names[_MOST_NAMES:] = [f"{len(names) - _MOST_NAMES:,} more"]
        where = "" if len(losers) == size else f" on {name_ranks(losers)}"
        why = f" ({reason})" if reason else ""
        origin = f"made in {made_in}" if made_in else "not made in a recorded %%px cell"
        lines.append(f"  {listing(names)}{where}{why}, {origin}")
    lines.append(f"To have {verb(ranks_of, 'it', 'them')} again, run that code again.")
    return "\n".join(lines)
