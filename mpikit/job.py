"""What the kernel hands to the ranks, and where they leave their answers. Needs no MPI."""

import pickle
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mpikit.formats import Format

MAX_CALLS = 1_200_000  # logged over all ranks; the kernel needs about 1.4 KB for each
MAX_OUTPUT = 4_000_000  # bytes kept of each stream of each rank
WHOLE_OUTPUT = "whole-output"  # a file in the run's folder: the kernel passes on more than it keeps

# A folder of logs from `python -m mpikit.record` is described by this file in it.
MANIFEST, LOGS = "run.json", Format("mpikit-logs", 1)

_USES_REAL_WORLD = re.compile(r"\b(Psend_init|Precv_init|Session\.Init)\b")

RankFile = Literal["log", "stdout", "stderr", "fault", "result", "inputs"]


@dataclass(frozen=True)
class Manifest:
    n: int
    source: str
    filename: str
    strict: bool
    library: str


def rank_file(folder: Path, rank: int, what: RankFile) -> Path:
    return folder / f"{rank}.{what}"


@dataclass(frozen=True)
class Job:
    n: int
    source: str
    filename: str  # the frames with this name are the learner's own text
    kind: Literal["cell", "script", "function"]
    function: bytes = b""  # pickled
    inputs: bytes = b""  # a pickled dict; a rank may have more in its "inputs" file
    outputs: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    texts: dict[str, str] = field(default_factory=dict)  # cells that define functions passed in
    argv: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    cwd: str = "."
    environ: dict[str, str | None] = field(default_factory=dict)  # changes; None unsets
    strict: bool = False
    raw: bool = False
    forced: dict[int, dict[int, int]] = field(default_factory=dict)  # rank: n-th wildcard: sender
    max_calls: int = MAX_CALLS

    @property
    def needs_whole_world(self) -> bool:
        """Whether the real COMM_WORLD must have exactly `n` ranks, with none to spare.

        Sessions name the real world, and Open MPI duplicates it for partitioned messages.
        """
        texts = (self.source, *self.setup, *self.texts.values())
        return self.raw or any(_USES_REAL_WORLD.search(text) for text in texts)

    def write(self, folder: Path) -> None:
        (folder / "job").write_bytes(pickle.dumps(self))

    @staticmethod
    def read(folder: Path) -> "Job":
        job: Job = pickle.loads((folder / "job").read_bytes())
        return job
