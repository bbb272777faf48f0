"""What a timeline shows of a deadlock."""

from collections import defaultdict
from collections.abc import Sequence

from mpikit.diagnose.deadlock import core_ranks
from mpikit.diagnose.finding import Finding
from mpikit.prose import name_ranks, verb
from mpikit.trace.model import Trace


class Deadlock:
    """Who waits for whom. It is empty if the run has no deadlock.

    Attributes:
        awaited: by blocked rank, those that it waits for.
        behind: the blocked ranks that are no cause of it: they only wait for those that are.
    """

    def __init__(self, trace: Trace, errors: Sequence[Finding]) -> None:
        self._trace = trace
        pairs = [pair for error in errors for pair in error.waits_for]
        self.awaited: dict[int, list[int]] = {}
        for waiter, rank in pairs:
            if trace.lanes[waiter].waiting_in and 0 <= rank < trace.size:
                self.awaited.setdefault(waiter, []).append(rank)
        self.behind = self.awaited.keys() - core_ranks(self.awaited, pairs)

    @property
    def sentence(self) -> str:
        """Say it: "Deadlock: rank 0 waits for rank 2, rank 2 for rank 1, rank 1 for rank 0."."""
        waiters = defaultdict(list)  # by the words for those that they wait for
        for rank in self._along_the_cycle():
            awaited = self.awaited[rank]
            finished = all(self._trace.lanes[other].state == "finished" for other in awaited)
            waiters[name_ranks(awaited) + (" (finished)" if finished else "")].append(rank)
        if not waiters:
            return ""
        (whom, first), *rest = waiters.items()
        clauses = [f"{name_ranks(first)} {verb(first, 'waits', 'wait')} for {whom}"]
        clauses += [f"{name_ranks(ranks)} for {whom}" for whom, ranks in rest]
        sentence = f"Deadlock: {', '.join(clauses)}."
        if self.behind:
            are = verb(self.behind, "is", "are")
            sentence += f" That is why {name_ranks(self.behind)} {are} blocked too."
        return sentence

    def _along_the_cycle(self) -> list[int]:
        """List the ranks that cause it, each followed by one that it waits for, if one is left."""
        left = sorted(self.awaited.keys() - self.behind)
        ranks: list[int] = []
        while left:
            following = self.awaited[ranks[-1]] if ranks else []
            ranks.append(next((rank for rank in following if rank in left), left[0]))
            left.remove(ranks[-1])
        return ranks
