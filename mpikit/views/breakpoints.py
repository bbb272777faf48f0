"""The times that ranks came to a `breakpoint()`, and what a cell or a terminal says of them."""

from collections import Counter, defaultdict
from typing import NamedTuple

from mpikit.diagnose.quoted_values import value_lines
from mpikit.prose import listing, name_ranks
from mpikit.trace.model import Trace
from mpikit.trace.places import place_name
from mpikit.trace.secret_values import without_secrets
from mpikit.trace.variables import MOST_STOPS, Snapshot

_MOST_PLACES = 3  # that a cell names


class Visit(NamedTuple):
    """The first time that each of some ranks came to one breakpoint, or the second, and so on."""

    place: str
    number: int  # from 1
    of: int  # how many were kept at this place
    snapshots: dict[int, Snapshot]  # by rank

    @property
    def title(self) -> str:
        """Words such as "Breakpoint at line 4, visit 2 of 3"."""
        title = f"Breakpoint at {self.place}"
        if self.of >= MOST_STOPS:
            return f"{title}, visit {self.number} (only the first {MOST_STOPS} are kept)"
        return f"{title}, visit {self.number} of {self.of}" if self.of > 1 else title


def visits(trace: Trace) -> list[Visit]:
    """List the visits to all breakpoints, in the order in which the ranks made them."""
    snapshots: defaultdict[tuple[str, int], dict[int, Snapshot]] = defaultdict(dict)
    latest: Counter[tuple[str, int]] = Counter()  # its place among any one rank's visits
    for lane in trace.lanes:
        counts: Counter[str] = Counter()
        for index, snapshot in enumerate(lane.breakpoints):
            place = place_name(snapshot.line, snapshot.frames)
            counts[place] += 1
            key = (place, counts[place])
            snapshots[key][lane.rank] = snapshot
            latest[key] = max(latest[key], index)
    kept = Counter(place for place, _ in snapshots)
    in_order = sorted(snapshots, key=latest.__getitem__)
    return [Visit(place, n, kept[place], snapshots[place, n]) for place, n in in_order]


def notice(trace: Trace) -> str:
    """Say which breakpoints the run passed, or return ""."""
    places = list(dict.fromkeys(visit.place for visit in visits(trace)))
    if not places:
        return ""
    if len(places) > _MOST_PLACES:
        places[_MOST_PLACES - 1 :] = [f"{len(places) - _MOST_PLACES + 1} more places"]
    return f"breakpoint() kept the variables at {listing(places)}, and the program went on."


def as_text(trace: Trace) -> str:
    """Return the variables at each visit, for a terminal."""
    blocks = []
    for visit in visits(without_secrets(trace)):
        by_rank = {rank: snapshot.values for rank, snapshot in visit.snapshots.items()}
        lines = [f"  {line}" for line in value_lines(by_rank, whole=True)]
        blocks.append("\n".join([f"{visit.title}, on {name_ranks(by_rank)}", *lines]))
    return "\n\n".join(blocks)
