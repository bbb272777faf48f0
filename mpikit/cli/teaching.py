"""`mpikit verify` and `mpikit grade`."""

import argparse
import secrets
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import TYPE_CHECKING, Any

from mpikit.cli import lab
from mpikit.cli.common import FAULT, OK, term_interrupts, writing
from mpikit.errors import BadInput, ClusterError, MpikitError
from mpikit.settings import settings

if TYPE_CHECKING:
    from mpikit.exercises.model import Exercise
    from mpikit.grading.sandbox import Sandbox


def add_commands(commands: Any) -> None:
    """The handlers import what they need: every other command passes through here."""
    for add in (_add_verify, _add_grade):
        add(commands)


def _add_only(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only",
        type=lambda text: text.split(","),
        action="extend",
        default=[],
        metavar="NAME,...",
        help="only these exercises or lessons, such as 02,ping_pong",
    )


def _add_verify(commands: Any) -> None:
    parser = commands.add_parser(
        "verify",
        help="prove exercises",
        description="Prove that starters fail, right answers pass and wrong answers are caught.",
        epilog="Exit status: 0 if all are sound, 1 if one is not, 2 if they could not be tried.",
    )
    add = parser.add_argument
    add("path", nargs="?", type=Path, metavar="PATH", help="your exercises (default: the course's)")
    _add_only(parser)
    add("--seed", type=int, help="draw the inputs of an earlier run again")
    parser.set_defaults(handler=_verify)


def _verify(args: argparse.Namespace) -> int:
    from mpikit.exercises import catalog
    from mpikit.exercises.verify import flaws

    chosen = catalog.select(catalog.load(args.path) if args.path else catalog.course(), args.only)
    _allow_ranks(chosen.values())
    seed = _seed(args)
    untried = [exercise for exercise in chosen.values() if exercise.obstacle]
    chosen = {name: exercise for name, exercise in chosen.items() if not exercise.obstacle}
    unsound = 0
    for exercise in chosen.values():
        began, found = time.monotonic(), list(flaws(exercise, seed))
        unsound += bool(found)
        answers = f"{1 + len(exercise.also_right)} right, {len(exercise.wrong)} wrong"
        verdict, seconds = "FLAWED" if found else "ok", time.monotonic() - began
        print(f"{verdict:6} {exercise.id} ({answers}, {seconds:.1f} s)", flush=True)
        for flaw in found:
            print(indent(flaw, " " * 7), flush=True)
    for exercise in untried:
        print(f"Not proved here: {exercise.id}. {exercise.obstacle}")
    print(f"{len(chosen) - unsound} of {len(chosen)} exercises are sound (--seed {seed}).")
    return FAULT if unsound else OK


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise argparse.ArgumentTypeError(f"must be a whole number, 1 or more, not {text!r}")
    return int(text)


def _add_grade(commands: Any) -> None:
    parser = commands.add_parser(
        "grade",
        help="grade submitted notebooks",
        description="Check the answers in each PATH again, on new inputs. The ranks are confined:"
        " docs/grading.md says what they can use.",
        epilog="Exit status: 0 if every answer has its mark, 1 if a mark is blank or no submission"
        " holds the exercises, 2 if nothing could be graded.",
    )
    add = parser.add_argument
    what = "a notebook; or a folder or zip, of one learner or of a class"
    add("paths", nargs="+", type=Path, metavar="PATH", help=what)
    add("--csv", type=Path, required=True, metavar="OUT", help="a row for each learner")
    add("--feedback", type=Path, metavar="DIR", help="a page for each (default: beside OUT)")
    many: dict[str, Any] = {"action": "append", "default": [], "type": Path}
    add("--exercises", **many, metavar="FILE", help="your own exercises, besides the course's")
    _add_only(parser)
    add("--timeout", type=_positive, default=120, metavar="SECONDS", help="for an answer (120)")
    add("--memory", type=_positive, default=2048, metavar="MB", help="for a submission (2048)")
    add("--jobs", type=_positive, default=1, help="submissions at a time; allow each 4 cores (1)")
    add("--seed", type=int, help="draw the inputs of an earlier run again")
    add("--row-per-path", action="store_true", help="never read a PATH as a class")
    add("--readable", **many, metavar="PATH", help="let the ranks read this too, such as a library")
    add("--unconfined", action="store_true", help="run the answers with all your rights")
    parser.set_defaults(handler=_grade)


def _grade(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from mpikit.exercises import catalog
    from mpikit.grading import batch, belongings, gradebook, submissions
    from mpikit.grading.examiner import Terms

    known = catalog.combined(args.exercises)
    chosen = catalog.select(known, args.only)
    _allow_ranks(chosen.values())
    pages = args.feedback or args.csv.parent / f"{args.csv.stem}-feedback"
    own_kind = args.csv.suffix in (".ipynb", ".py", ".zip")
    if args.csv.is_dir() or own_kind or _among(args.csv, args.paths):
        raise BadInput(f"--csv {args.csv} would overwrite your own files. Name a .csv file.")
    files = tuple(str(path.absolute()) for path in args.exercises)
    terms = Terms(files, _seed(args), args.timeout, args.memory)
    outputs = [args.csv, pages, *gradebook.drafts(args.csv)]
    sandbox = _sandbox(args, outputs)
    lesson_files = belongings.of_lessons(lab.course())
    with writing(args.csv), term_interrupts(), ExitStack() as stack:
        unzipped = Path(stack.enter_context(TemporaryDirectory(prefix="mpikit-zips-")))
        found = submissions.collect(args.paths, known, unzipped, _say, args.row_per_path, outputs)
        count = sum(len(batch.to_check(submission, chosen)) for submission in found)
        bar = stack.enter_context(tqdm(total=count, desc="Grading", unit="answer"))
        rows = batch.grade(found, chosen, terms, sandbox, lesson_files, args.jobs, bar.update)
        graded = gradebook.write(stack.enter_context(closing(rows)), chosen, args.csv, pages)
    if limited := [
        each.submission.name
        for each in graded
        if any(mark.out_of_reach for _, mark in each.marks.values())
    ]:
        _say(f"A limit of grading may have cost points: read the notes for {_some(limited)}.")
    faults = [
        f"Left blank for {_some(names)}:\n{indent(cause, '  ')}"
        for cause, names in gradebook.blanks(graded, chosen).items()
    ]
    if not (held := {name for each in found for name in each.exercises}) & chosen.keys():
        others = f" They hold {_some(sorted(held))}: check --only and --exercises." * bool(held)
        faults.append(f"No submission holds any of the exercises asked for.{others}")
    for fault in faults:
        _say(fault)
    print(f"Grades: {args.csv}. Feedback: {pages}. For the same inputs again: --seed {terms.seed}")
    return FAULT if faults else OK


def _sandbox(args: argparse.Namespace, outputs: list[Path]) -> "Sandbox | None":
    from mpikit.grading import sandbox

    if args.unconfined:
        return None
    if obstacle := sandbox.obstacle():
        raise MpikitError(
            f"Cannot confine the answers on this machine: {obstacle}. They could read and delete"
            " your files, and use the network. To grade all the same, add --unconfined, best in a"
            " container or an account that holds nothing else."
        )
    for path in args.readable:
        if not path.exists():
            raise BadInput(f"--readable {path}: there is no such file or folder.")
    try:
        plan = sandbox.plan(args.exercises, [*args.paths, *outputs], args.readable, args.memory)
    except ClusterError as error:
        raise ClusterError(f"Cannot grade. {error}") from None
    if not plan.prefix:
        _say("This system lets `unshare` make no namespace, so answers can use your /dev/shm.")
    return plan


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _some(names: list[str]) -> str:
    """The first few, as text that cannot steer a terminal."""
    shown = ["".join(filter(str.isprintable, name[:80])) for name in names[:5]]
    return ", ".join(shown) + f" and {len(names) - 5} more" * (len(names) > 5)


def _among(path: Path, others: Iterable[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def _seed(args: argparse.Namespace) -> int:
    return secrets.randbits(32) if args.seed is None else abs(args.seed) % 2**63


def _allow_ranks(exercises: Iterable["Exercise"]) -> None:
    """A proof or a grade must rest on every case."""
    for exercise in exercises:
        if not exercise.obstacle and exercise.cases[-1].n > settings().max_ranks:
            n = exercise.cases[-1].n
            raise BadInput(f"{exercise.id} needs {n} ranks: set MPIKIT_MAX_RANKS={n} or more.")
