"""Decide how long a rank's variables are followed."""

import re
from time import monotonic

_CALLS_OF_A_RUN = 4_000  # which the ranks share
_CALLS_OF_A_RANK = 400  # at least
_CHARACTERS_OF_A_CALL = 1_000  # on average
_MOST_SECONDS = 0.25  # of processor time; 400 calls with twenty variables take a tenth of it

# The times that a program measures must not be those of noting its variables.
_READS_A_CLOCK = re.compile(r"Wtime|perf_counter|monotonic|_time\b|timer\b|\btime(_ns)?\(|%time\b")
_CALLS_IF_TIMED = 100
_WEIGHT_OF_A_REPEAT = 5  # in those calls, since repeats.py would make it so cheap
_SHARE_IF_TIMED = 0.05  # of the time since the first call, once those calls are over


class Budget:
    """What following one rank's variables may still cost, in one run or %%px cell."""

    def __init__(self, ranks: int) -> None:
        self._calls = max(_CALLS_OF_A_RANK, _CALLS_OF_A_RUN // ranks)
        self._characters = self._calls * _CHARACTERS_OF_A_CALL
        self._calls_if_timed = _CALLS_IF_TIMED
        self._seconds_spent = 0.0
        self._first_call = 0.0
        self._is_timed = False

    def look_for_clock(self, text: str) -> None:
        """Take in a text of the program."""
        self._is_timed = self._is_timed or bool(_READS_A_CLOCK.search(text))

    def allows_a_call(self) -> bool:
        """Count a call, and say whether it may be followed."""
        self._first_call = self._first_call or monotonic()
        self._calls -= 1
        self._calls_if_timed -= 1
        if self._calls < 0 or self._characters < 0 or self._seconds_spent > _MOST_SECONDS:
            return False
        if self._is_timed and self._calls_if_timed < 0:
            return self._seconds_spent < _SHARE_IF_TIMED * (monotonic() - self._first_call)
        return True

    def count_repeat(self) -> None:
        """Note that the next call could have taken the short cut."""
        self._calls_if_timed -= _WEIGHT_OF_A_REPEAT - 1

    def spend(self, seconds: float, characters: int) -> None:
        """Count the processor time of one note, and the length of its texts."""
        self._seconds_spent += seconds
        self._characters -= characters
