"""What the supervisor and the examiner send each other, over a socket.

| Request | Replies |
|---|---|
| `BatchSettings`, which comes first | `Ready`, once an empty program has run |
| `CheckCase` | `Ready`, once the inputs and the ranks are; then a `CaseResult` |
| `ExplainFailure` | the latest failure in full, as HTML |
| `Renew`, between two submissions | `Ready`, if nothing is left of the earlier one |

If a request cannot be carried out, its last reply is a `MpikitError` or a `MemoryError`.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mpikit.errors import MpikitError


@dataclass(frozen=True)
class BatchSettings:
    """What is the same for all submissions."""

    exercise_files: tuple[Path, ...]  # the teacher's own
    seed: int
    seconds: float  # for all the cases of one answer
    megabytes: int  # for all the processes of one submission

    @property
    def memory_bytes(self) -> int:
        """The limit on memory, in bytes."""
        return self.megabytes * 2**20


@dataclass(frozen=True)
class CheckCase:
    """A request to try an answer on one case."""

    exercise: str  # its id
    answer: str | None  # None for the exercise's solution, or for `before` alone if it has none
    case: int  # an index
    folder: Path  # in which the answer runs


@dataclass(frozen=True)
class ExplainFailure:
    """A request for the latest failure in full. It is separate because drawing takes time."""


@dataclass(frozen=True)
class Renew:
    """A request to become as good as a new examiner."""

    has_own_shared_memory: bool  # then that must be empty


@dataclass(frozen=True)
class Ready:
    """Preparation is over. In a `CheckCase`, time and memory are the answer's from now on."""


@dataclass(frozen=True)
class CaseResult:
    """How an answer did in one case. The supervisor fills in the last two fields.

    Attributes:
        reason: Why it failed, or "" if it passed.
        message: The same at more length.
        access_error: Its error, if that may come from a file or a right that grading withholds.
        seconds: How long it took.
        broken_limit: The limit of the batch that it broke, if any.
    """

    reason: str = ""
    message: str = ""
    access_error: str = ""
    seconds: float = 0
    broken_limit: Literal["time", "memory"] | None = None


Request = BatchSettings | CheckCase | ExplainFailure | Renew
Reply = Ready | CaseResult | str | MpikitError | MemoryError
