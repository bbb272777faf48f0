"""What the kernel hands to the ranks, and the files of a run's folder. Both sides import this."""

import json
import os
import pickle
import re
from dataclasses import asdict, dataclass, field
from math import inf
from pathlib import Path
from typing import Literal

from mpikit.formats import Format
from mpikit.origins import ProgramFiles
from mpikit.trace.events import EarlierCall

AFTER_FILENAME = "<after>"  # that of `Job.after`
MAX_CALLS = 1_200_000  # over all ranks: of a longer run, the trace has only a part
MAX_OUTPUT = 4_000_000  # bytes kept of each stream of each rank
WHOLE_OUTPUT = "whole-output"  # a file in the run's folder: the kernel passes on more than it keeps
STOP_REQUEST = "stop"  # a file in the run's folder: once it has a byte, the ranks are to be killed
SHARED_INPUTS = "inputs"  # a file in the run's folder: a pickle of the inputs for every rank
MANIFEST = "run.json"  # a file in a folder that `mpikit.load` can open
UNANNOUNCED = "mpikit"  # in the metadata of a call to an engine: only its reply is awaited
LOGS = Format("mpikit-logs", 1)

_JOB_FILE = "job"
_USES_REAL_WORLD = re.compile(r"\b(Psend_init|Precv_init|Session\.Init)\b")
# A magic's line, as a comment.
_NAMED_CELL = re.compile(r"\s*# %%(?:mpi [^#\n]*--name[ =]+|exercise )(\w+)")

RankFile = Literal[
    "log",  # its events
    "stdout",
    "stderr",
    "fault",  # Python's report of where it was, if a signal killed it
    "variables",  # its variables, if it was stopped or waited in a call
    "result",  # a pickle of its function's result and of its outputs
    "inputs",  # a pickle of the inputs that are for it alone
]


def rank_file(folder: Path, rank: int, what: RankFile) -> Path:
    """The path of one of a rank's files in a run's folder."""
    return folder / f"{rank}.{what}"


@dataclass(frozen=True)
class Manifest:
    """What `mpikit.load` must know about a folder of logs. This is a stored format."""

    n: int
    source: str
    filename: str
    strict: bool
    library: str
    root: str = ""  # as in `ProgramFiles`
    package: str = ""

    @property
    def files(self) -> ProgramFiles:
        """Which of the program's files are the learner's."""
        root = self.root or os.path.dirname(self.filename)
        return ProgramFiles(self.filename, root, self.package)

    def write(self, folder: Path) -> None:
        """Write it into the folder that it describes."""
        (folder / MANIFEST).write_text(json.dumps(LOGS.header | asdict(self)))


@dataclass(frozen=True)
class Job:
    """One program, and how the ranks are to run it.

    Attributes:
        n: The number of ranks.
        source: The learner's text. For a function, that of its file or cell.
        filename: The frames with this file name are in `source`.
        kind: What the learner passed. A "part" is a %%px cell: the next part of one long program.
        function: The function, pickled.
        outputs: The global names to send back.
        setup: Texts to run first, with their output dropped.
        texts: The notebook's cells that define the pickled functions, by file name.
        argv: For `sys.argv`.
        path: For `sys.path`.
        cwd: The working folder.
        environ: Changes to the environment, where None removes a variable.
        strict: As in `mpikit.run`.
        raw: As in `mpikit.run`.
        forced: For `explore`: `forced[rank][i]` is the sender for that rank's i-th wildcard.
        forced_requests: For `explore`: `forced_requests[rank][i]` says what that rank's i-th
            Waitany, or a relative, completes, by the places among the operations that it waits for.
        failing_poll: For `explore`: the line and the name of a poll that is to fail for a while.
        max_calls: After this many calls on all ranks together, none is logged.
        log_size: The bytes after which a rank's log goes on in its other file: see logfile.py.
        idle: The ranks that do not run a part's text, since they are not among its targets.
        earlier: For a part: by rank, what the parts before it left open. None if that is unknown.
        cells: The names of those `texts`, such as "cell [3]", by file name.
        module: For a script that is run as by `python -m`, its full name: "solver.__main__".
        main_only: Show no text but `source`, because the others may be an exercise's.
        after: A text to run when `source` has run, with the same variables: an exercise's `after`.
        history: As in `mpikit.run`.
    """

    n: int
    source: str
    filename: str
    kind: Literal["cell", "script", "function", "part"]
    function: bytes = b""
    outputs: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    texts: dict[str, str] = field(default_factory=dict)
    argv: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    cwd: str = "."
    environ: dict[str, str | None] = field(default_factory=dict)
    strict: bool = False
    raw: bool = False
    forced: dict[int, dict[int, int]] = field(default_factory=dict)
    forced_requests: dict[int, dict[int, tuple[int, ...]]] = field(default_factory=dict)
    failing_poll: tuple[int, str] | None = None
    max_calls: float = MAX_CALLS
    log_size: float = inf
    idle: tuple[int, ...] = ()
    earlier: dict[int, tuple[EarlierCall, ...]] | None = None
    cells: dict[str, str] = field(default_factory=dict)
    module: str = ""
    main_only: bool = False
    after: str = ""
    history: bool = True

    @property
    def files(self) -> ProgramFiles:
        """Which of the program's files and cells are the learner's."""
        is_run_by_path = self.kind == "script" and not self.module
        root = os.path.dirname(os.path.realpath(self.filename)) if is_run_by_path else self.cwd
        depth = self.module.count(".")
        package = os.fspath(Path(self.filename).parents[depth - 1]) if depth else ""
        return ProgramFiles(self.filename, root, package, self.cells, self.main_only)

    @property
    def setup_by_filename(self) -> dict[str, str]:
        """The `setup` texts in order. That of a cell with `--name grid` is "<cell grid>"."""
        texts: dict[str, str] = {}
        for number, text in enumerate(self.setup, 1):
            named = _NAMED_CELL.match(text)
            filename = f"<cell {named[1]}>" if named else ""
            is_usable = filename and filename not in texts  # an edited cell may come twice
            texts[filename if is_usable else f"<set-up {number}>"] = text
        return texts

    @property
    def needs_whole_world(self) -> bool:
        """Whether the real COMM_WORLD must have exactly `n` ranks, with none to spare.

        Sessions name the real world, and Open MPI duplicates it for partitioned messages.
        """
        texts = (self.source, *self.setup, self.after, *self.texts.values())
        return self.raw or any(_USES_REAL_WORLD.search(text) for text in texts)

    def manifest(self, library: str) -> Manifest:
        """What `mpikit.load` needs beside the logs. `library` is the MPI's name and version."""
        files = self.files
        return Manifest(
            self.n, self.source, self.filename, self.strict, library, files.root, files.package
        )

    def write(self, folder: Path) -> None:
        """Write it into the run's folder, for the ranks."""
        (folder / _JOB_FILE).write_bytes(pickle.dumps(self))

    @staticmethod
    def read(folder: Path) -> "Job":
        """Read the job that the kernel wrote into this folder."""
        job: Job = pickle.loads((folder / _JOB_FILE).read_bytes())
        return job
