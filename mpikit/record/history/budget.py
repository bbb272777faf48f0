"""Decide how long a rank's variables are followed."""

import re
from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from time import monotonic

_CALLS_OF_A_RUN = 4_000  # which the ranks share
_CALLS_OF_A_RANK = 400  # at least
_CHARACTERS_OF_A_CALL = 1_000  # on average
# Processor time. A 2-D halo exchange takes 0.1 s for the calls of a rank, so load cannot end those.
_SECONDS_FOR_THOSE = 0.5
_SECONDS_FOR_MORE = 0.15

# The times that a program measures must not be those of noting its variables.
_READS_A_CLOCK = re.compile(
    r"Wtime|perf_counter|monotonic|(process|thread)_time|\btime(_ns)?\(|\.now\(|%time|timeit"
)
_CALLS_IF_TIMED = 250  # which is ten steps of any halo exchange
_REPEATS_IF_TIMED = 20  # of one call, which would be far cheaper without its notes
_SHARE_IF_TIMED = 0.05  # of the time, beyond either of those
_CALLS_OF_A_STRETCH = 10  # over which that share is taken


class Budget:
    """What following one rank's variables may still cost, in one run or %%px cell."""

    def __init__(self, ranks: int) -> None:
        self._most_calls = max(_CALLS_OF_A_RANK, _CALLS_OF_A_RUN // ranks)
        self._calls = 0
        self._repeats: Counter[Hashable] = Counter()
        self._has_long_loop = False
        self._characters = 0
        self._seconds_spent = 0.0
        self._stretch_began = monotonic()
        self._spent_before_stretch = 0.0
        self._is_noticeable = False  # in the latest stretch of calls
        self._is_timed = False

    def look_for_clock(self, text: str) -> None:
        """Take in a text of the program."""
        self._is_timed = self._is_timed or _reads_a_clock(text)

    def allows_a_call(self) -> bool:
        """Count a call, and say whether it may be followed."""
        self._calls += 1
        if not self._calls % _CALLS_OF_A_STRETCH:
            self._end_stretch()
        is_past_the_start = self._calls > _CALLS_IF_TIMED or self._has_long_loop
        if self._is_timed and self._is_noticeable and is_past_the_start:
            return False
        seconds = _SECONDS_FOR_THOSE if self._calls <= _CALLS_OF_A_RANK else _SECONDS_FOR_MORE
        return (
            self._calls <= self._most_calls
            and self._characters <= self._most_calls * _CHARACTERS_OF_A_CALL
            and self._seconds_spent <= seconds
        )

    def _end_stretch(self) -> None:
        """Judge the latest calls alone, since a long wait may come before a timed loop."""
        now = monotonic()
        spent = self._seconds_spent - self._spent_before_stretch
        self._is_noticeable = spent > _SHARE_IF_TIMED * (now - self._stretch_began)
        self._stretch_began = now
        self._spent_before_stretch = self._seconds_spent

    def count_repeat(self, key: Hashable) -> None:
        """Note that the next call repeats an earlier one, which had this key."""
        self._repeats[key] += 1
        self._has_long_loop |= self._repeats[key] > _REPEATS_IF_TIMED

    def spend(self, seconds: float, characters: int) -> None:
        """Count the processor time of one note, and the length of its texts."""
        self._seconds_spent += seconds
        self._characters += characters


@lru_cache(maxsize=16)
def _reads_a_clock(text: str) -> bool:
    return bool(_READS_A_CLOCK.search(text))
