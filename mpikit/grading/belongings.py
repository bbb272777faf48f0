"""The files that lay beside a notebook, which its answers may import or read."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from mpikit.grading import deliveries
from mpikit.grading.deliveries import File

MOST_BYTES = 100_000_000  # of one learner's; they are copied for each answer
MOST_FILES = 2000

Files = dict[Path, Path]  # by its path beside the notebook: where each file lies now


def of_learner(files: Sequence[File], private: Collection[Path]) -> tuple[Files, list[Path]]:
    """What one learner handed in beside their notebooks, and the names that are past the limits.

    `private` has the teacher's files and folders, which may lie among the learner's.
    """
    found: Files = {}
    for notebook in files:
        if notebook.path:
            found |= _beside(notebook, notebook.path.parent.resolve(), files, private)
    return _within_limits(found)


def of_lessons(folder: Path) -> Files:
    """The course's modules and data. Its notebooks and progress files may hold answers."""
    paths = (path for path in folder.rglob("*") if path.suffix in (".py", ".csv"))
    named = {path.relative_to(folder): path for path in paths}
    return {name: path for name, path in named.items() if not _is_litter(name)}


def _is_litter(name: Path) -> bool:
    return any(map(deliveries.is_litter, name.parts))


def _beside(
    notebook: File, folder: Path, files: Sequence[File], private: Collection[Path]
) -> Files:
    within = [path for path in private if path.is_relative_to(folder)]
    learner = deliveries.learner(notebook.name)
    exact: Files = {}
    resubmitted: Files = {}
    for parts, source in _below(notebook, files):
        real = Path(os.path.realpath(source))
        if source.is_symlink() and not real.is_relative_to(folder):
            continue
        if learner and learner == deliveries.learner(parts[0]):
            name, first_name = deliveries.uploaded_names(parts[0])
            exact[Path(name, *parts[1:])] = resubmitted[Path(first_name, *parts[1:])] = source
        elif not any(map(real.is_relative_to, within)):
            exact[Path(*parts)] = source
    return resubmitted | exact


def _below(notebook: File, files: Sequence[File]) -> Iterator[tuple[tuple[str, ...], Path]]:
    """The readable files in the notebook's folder or below it, with their paths from there."""
    depth = len(notebook.parts) - 1
    for file in files:
        is_below = file.parts[:depth] == notebook.parts[:depth]
        if is_below and file.other and os.access(file.other, os.R_OK):
            yield file.parts[depth:], file.other


def _within_limits(files: Mapping[Path, Path]) -> tuple[Files, list[Path]]:
    """Those nearest to the notebook come first, and of these the smallest."""
    sizes = {name: source.stat().st_size for name, source in files.items()}
    kept: Files = {}
    room = MOST_BYTES
    for name in sorted(files, key=lambda name: (len(name.parts), sizes[name])):
        if sizes[name] <= room and len(kept) < MOST_FILES:
            kept[name] = files[name]
            room -= sizes[name]
    return kept, [name for name in files if name not in kept]
