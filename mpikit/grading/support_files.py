"""The modules and data that lay beside a notebook, which its answers may import or read."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from mpikit.exercises.given_files import Files
from mpikit.grading import file_names
from mpikit.grading.uploads import Upload

# Of one learner's. They are copied for each answer.
MOST_BYTES = 100_000_000
MOST_FILES = 2000


def of_lessons(folder: Path) -> Files:
    """Find the course's modules and data. Its notebooks and progress files may hold answers."""
    files: Files = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.suffix in (".py", ".csv") and not any(map(file_names.is_ignored, name.parts)):
            files[name] = path
    return files


def of_learner(uploads: Sequence[Upload], private: Collection[Path]) -> Files:
    """Find what one learner handed in beside their notebooks, or below them.

    `private` has the teacher's files and folders, which may lie among the learner's.
    """
    files: Files = {}
    for upload in uploads:
        if upload.notebook:
            files |= _beside(upload, upload.notebook.parent.resolve(), uploads, private)
    return files


def _beside(
    notebook: Upload, folder: Path, uploads: Sequence[Upload], private: Collection[Path]
) -> Files:
    """Find the files for one notebook, which lies in `folder`."""
    private_here = [path for path in private if path.is_relative_to(folder)]
    learner = file_names.learner_of(notebook.name)
    folder_parts = notebook.parts[:-1]
    files: Files = {}
    under_first_names: Files = {}  # Canvas may have added the "-1" of "a-1.py", or the learner
    for upload in uploads:
        source = upload.support_file
        if not (source and upload.is_below(folder_parts) and os.access(source, os.R_OK)):
            continue
        real = Path(os.path.realpath(source))
        if source.is_symlink() and not real.is_relative_to(folder):
            continue
        entry, *rest = upload.parts[len(folder_parts) :]
        if learner and learner == file_names.learner_of(entry):
            files[Path(file_names.as_uploaded(entry), *rest)] = source
            under_first_names[Path(file_names.as_first_uploaded(entry), *rest)] = source
        elif not any(map(real.is_relative_to, private_here)):
            files[Path(entry, *rest)] = source
    return under_first_names | files


def within_limits(files: Files) -> Files:
    """Keep as many as the limits allow: the nearest to the notebook, and of these the smallest."""
    sizes = {name: source.stat().st_size for name, source in files.items()}
    kept: Files = {}
    room = MOST_BYTES
    for name in sorted(files, key=lambda name: (len(name.parts), sizes[name])):
        if sizes[name] <= room and len(kept) < MOST_FILES:
            kept[name] = files[name]
            room -= sizes[name]
    return kept
