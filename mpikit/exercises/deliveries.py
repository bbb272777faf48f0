"""Find the notebooks in a folder or a zip, and whose they are, as Moodle and Canvas name them."""

import contextlib
import lzma
import os
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path, PurePosixPath

LARGEST_ZIP = 1_000_000_000  # bytes of notebooks, modules and inner zips, once unpacked
MOST_IN_A_ZIP = 20_000  # files
_DEEPEST_ZIP = 2  # a learner's, within the class's

_PLATFORMS = (
    # Moodle: "Ann Lee_4711_assignsubmission_file_", as a folder, or before the file's own name.
    re.compile(r"(?P<name>.+?)_assignsubmission_"),
    # Canvas, marking anonymously: "LATE_anon_x7Kq2_90210_quiz.ipynb".
    re.compile(r"(LATE_)?(?P<name>anon_[^\W_]{5})_(\d+_|(text|link)\.html)"),
    # Canvas: "leeann_LATE_4711_90210_quiz.ipynb", with the ids of the learner and of the file.
    re.compile(r"(?P<name>\w+?)(?i:_LATE)?(?P<id>_\d+)_(\d{3,}_|(text|link)\.html)"),
)
# What Jupyter, a browser or a file manager adds to the name of a copy.
_COPY = re.compile(r"(-Copy\d+| ?\(\d+\)|( -)? copy( \d+)?|\.ipynb|\.txt|\.json)+$", re.IGNORECASE)
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)


@dataclass(frozen=True)
class File:
    """Something that was handed in."""

    parts: tuple[str, ...]  # its place in the delivery, where a zip counts as a folder
    path: Path | None = None  # if it is a notebook
    trouble: str = ""  # why it could not be opened
    in_own_folder: bool = True  # the files beside it are the same learner's

    @property
    def name(self) -> str:
        return self.parts[-1]


class _Refused(Exception):
    """This zip is not unpacked."""


def receive(path: Path, scratch: Path) -> list[File]:
    """The files of a folder or a zip, or the one notebook. Zips are unpacked into `scratch`."""
    if os.path.isdir(path) or (_is_zip(path.name) and os.path.isfile(path)):
        return list(_files(path, (path.name,), scratch))
    return [replace(_notebook(path, (path.name,)), in_own_folder=False)]


def split(files: Sequence[File]) -> tuple[dict[str, list[File]], bool]:
    """The files by learner, were this a class; and whether a platform's names say that it is.

    Each entry of the outermost folder that has several is a learner, unless its name tells whose
    it is.
    """
    files = [f for f in files if f.path or f.trouble or any(map(_learner, f.parts[1:]))]
    levels = zip(*(file.parts[:-1] for file in files), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    entries = {file.parts[depth] for file in files}
    parts: dict[str, list[File]] = {}
    for file in files:
        entry, in_folder = file.parts[depth], len(file.parts) > depth + 1
        own = replace(file, in_own_folder=in_folder)
        parts.setdefault(_learner(entry) or entry, []).append(own)
    named = [learner for learner in map(_learner, entries) if learner]
    return parts, len(set(named)) > 1 or (0 < len(named) == len(entries))


def original_name(name: str) -> str:
    """The same for a notebook and for its copies."""
    return _COPY.sub("", name)


def _learner(entry: str) -> str:
    for pattern in _PLATFORMS:
        if match := pattern.match(entry):
            return match["name"] + match.groupdict().get("id", "")
    return ""


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _is_notebook(name: str) -> bool:
    """Also "a.ipynb.txt", as browsers save it."""
    return ".ipynb" in name.lower()


def _is_litter(name: str) -> bool:
    """Such as Jupyter's checkpoints, or what macOS adds to a zip."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def _notebook(path: Path, parts: tuple[str, ...]) -> File:
    if os.path.exists(path) and not os.access(path, os.R_OK):
        return File(parts, trouble="cannot be read (Permission denied)")
    return File(parts, path)


def _files(
    path: Path, parts: tuple[str, ...], scratch: Path, within: tuple[Path, ...] = ()
) -> Iterator[File]:
    """`within` has the folders of the zips that this path came out of, outermost first."""
    try:
        if path.is_dir():
            for entry in sorted(path.iterdir()):
                if not (_is_litter(entry.name) or (entry.is_symlink() and entry.is_dir())):
                    yield from _files(entry, (*parts, entry.name), scratch, within)
        elif _is_zip(path.name) and path.is_file():
            if len(within) == _DEEPEST_ZIP:
                raise _Refused("lies within too many other zips")
            folder = Path(tempfile.mkdtemp(prefix=".", dir=within[0] if within else scratch))
            _unpack(path, folder, _size(within[0]) if within else 0)
            yield from _files(folder, parts, scratch, (*within, folder))
        else:
            yield _notebook(path, parts) if _is_notebook(path.name) else File(parts)
    except _Refused as reason:
        yield File(parts, trouble=str(reason))
    except OSError as error:
        yield File(parts, trouble=f"cannot be read ({error.strerror or error})")
    except _BAD_ZIP as error:
        yield File(parts, trouble=f"cannot be unpacked ({error})")


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _unpack(path: Path, folder: Path, used: int) -> None:
    """Write what grading needs of the zip. Other files are left empty: only their names count.

    `used` is how many bytes of the limit the zip around this one has taken.
    """
    with zipfile.ZipFile(path) as archive:
        members = {
            place: member
            for member in archive.infolist()
            if not member.is_dir() and not any(map(_is_litter, (place := _place(member)).parts))
        }
        needed = {place for place, member in members.items() if _is_needed(place.name, member)}
        # zipfile gives no more of a member than its stated size.
        if used + sum(members[place].file_size for place in needed) > LARGEST_ZIP:
            raise _Refused(f"unpacks to more than {LARGEST_ZIP:,} bytes{' in all' * bool(used)}")
        if len(members) > MOST_IN_A_ZIP:
            raise _Refused(f"holds more than {MOST_IN_A_ZIP:,} files")
        for place, member in members.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            with (folder / place).open("wb") as copy:
                if place in needed:
                    with archive.open(member) as original:
                        shutil.copyfileobj(original, copy)


def _is_needed(name: str, member: zipfile.ZipInfo) -> bool:
    is_link = stat.S_ISLNK(member.external_attr >> 16)
    return not is_link and (_is_notebook(name) or _is_zip(name) or name.endswith(".py"))


def _place(member: zipfile.ZipInfo) -> PurePosixPath:
    """Where the member goes. Some programs on Windows write backslashes."""
    name = member.filename
    if not member.flag_bits & 0x800:  # not marked as UTF-8, which it often is all the same
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    place = PurePosixPath(name.replace("\\", "/"))
    if place.is_absolute() or ".." in place.parts:
        raise _Refused(f"has a path that leaves its folder ({name[:80]!r})")
    return place
