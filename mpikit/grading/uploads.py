"""List the files that were handed in, in a folder or a zip, and divide them among learners."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mpikit.grading import file_names, zips
from mpikit.grading.file_names import learner_of

_DEEPEST_ZIP = 2  # a learner's, within the class's


@dataclass(frozen=True)
class Upload:
    """A file that was handed in. At most one of the last three fields is set.

    Attributes:
        parts: Its path, from the name that the teacher gave. A zip counts as a folder.
        notebook: Where it lies now, if it is a notebook.
        support_file: Where it lies now, if it is any other regular file.
        error: Why it could not be opened, written to follow its name.
    """

    parts: tuple[str, ...]
    notebook: Path | None = None
    support_file: Path | None = None
    error: str = ""

    @property
    def name(self) -> str:
        """The last part of its path."""
        return self.parts[-1]

    def is_below(self, folder: tuple[str, ...]) -> bool:
        """Whether its path starts with these parts."""
        return self.parts[: len(folder)] == folder


def list_files(path: Path, scratch: Path) -> list[Upload]:
    """List the files of a folder or a zip. Any other path is one notebook, whatever its name.

    Zips are unpacked into `scratch`.
    """
    if os.path.isdir(path) or (file_names.is_zip(path.name) and os.path.isfile(path)):
        return list(_walk(path, (path.name,), scratch))
    return [_notebook(path, (path.name,))]


def _notebook(path: Path, parts: tuple[str, ...]) -> Upload:
    if os.path.exists(path) and not os.access(path, os.R_OK):
        return Upload(parts, error="cannot be read (Permission denied)")
    return Upload(parts, notebook=path)


def _walk(
    path: Path, parts: tuple[str, ...], scratch: Path, zip_folders: tuple[Path, ...] = ()
) -> Iterator[Upload]:
    """Yield the files at a path. `zip_folders` are of the zips around it, the outermost first."""
    try:
        if path.is_dir():
            for entry in sorted(path.iterdir()):
                if file_names.is_ignored(entry.name):
                    continue
                if not (entry.is_symlink() and entry.is_dir()):
                    yield from _walk(entry, (*parts, entry.name), scratch, zip_folders)
        elif file_names.is_zip(path.name) and path.is_file():
            if len(zip_folders) == _DEEPEST_ZIP:
                raise zips.ZipRefused("lies within too many other zips")
            # An inner zip goes into the outer one's folder, to count towards its limits. The dot
            # keeps it from being walked twice.
            parent = zip_folders[0] if zip_folders else scratch
            folder = Path(tempfile.mkdtemp(prefix=".", dir=parent))
            zip_folders = (*zip_folders, folder)
            zips.unpack(path, folder, outermost=zip_folders[0])
            yield from _walk(folder, parts, scratch, zip_folders)
        elif file_names.is_notebook(path.name):
            yield _notebook(path, parts)
        elif os.path.isfile(path):
            yield Upload(parts, support_file=path)
        else:
            yield Upload(parts)
    except zips.ZipRefused as reason:
        yield Upload(parts, error=str(reason))
    except OSError as error:
        yield Upload(parts, error=f"cannot be read ({error.strerror or error})")
    except zips.DAMAGE as error:
        yield Upload(parts, error=f"cannot be unpacked ({error})")


class Division(NamedTuple):
    """How some files would be divided, if they were a whole class's."""

    by_learner: dict[str, list[Upload]]
    named_by_platform: bool  # the names that Moodle or Canvas gave say that they are a class's


def divide(files: Sequence[Upload]) -> Division:
    """Divide files among learners.

    Go down to the first folder that has several entries with somebody's work. Each of those is a
    learner, but entries that a platform has named after one learner go together.
    """
    work = [file for file in files if _is_somebodys_work(file)]
    if not work:
        return Division({}, named_by_platform=False)
    folder = Path(os.path.commonpath([Path(*file.parts[:-1]) for file in work])).parts
    depth = len(folder)
    learners = {file.parts[depth]: learner_of(file.parts[depth]) for file in work}  # by entry
    by_learner: dict[str, list[Upload]] = {}
    for file in files:
        if file.is_below(folder) and file.parts[depth] in learners:
            entry = file.parts[depth]
            by_learner.setdefault(learners[entry] or entry, []).append(file)
    names_several = len(set(learners.values()) - {""}) > 1
    return Division(by_learner, named_by_platform=names_several or all(learners.values()))


def _is_somebodys_work(file: Upload) -> bool:
    """Whether it is or may hold a notebook, or a platform has named it after a learner."""
    return bool(file.notebook or file.error) or any(map(learner_of, file.parts[1:]))
