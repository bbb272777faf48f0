"""Numbers, lists and ranks as a person would write them."""

from collections.abc import Hashable, Iterable
from difflib import get_close_matches


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def verb(subjects: Iterable[Hashable], one: str, many: str) -> str:
    return one if len(set(subjects)) == 1 else many


def listing(words: Iterable[str]) -> str:
    """Join words: "a, b and c"."""
    *most, last = list(words) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def name_ranks(ranks: Iterable[int]) -> str:
    """Such as "rank 1", "ranks 0 and 2", "ranks 0 to 5 and 7"."""
    ordered = sorted(set(ranks))
    runs: list[list[int]] = []
    for rank in ordered:
        if runs and runs[-1][-1] == rank - 1:
            runs[-1].append(rank)
        else:
            runs.append([rank])
    words = [w for r in runs for w in ([f"{r[0]} to {r[-1]}"] if len(r) > 3 else map(str, r))]
    return ("rank " if len(ordered) == 1 else "ranks ") + listing(words)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to append, if `word` looks like a slip for something known."""
    close = get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
