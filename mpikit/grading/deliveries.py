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
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath

LARGEST_ZIP = 1_000_000_000  # unpacked bytes of notebooks, modules and zips; as many again of data
MOST_IN_A_ZIP = 20_000  # files
_DEEPEST_ZIP = 2  # a learner's, within the class's

# "Ann Lee_4711_assignsubmission_file_", as a folder, or before the file's own name.
_MOODLE = re.compile(r"(?P<name>.+?)_assignsubmission_(file_)?")
_PLATFORMS = (
    _MOODLE,
    # Canvas, marking anonymously: "LATE_anon_x7Kq2_90210_quiz.ipynb".
    re.compile(r"(LATE_)?(?P<name>anon_[^\W_]{5})_(\d+_|(text|link)\.html)"),
    # Canvas: "leeann_LATE_4711_90210_quiz.ipynb", with the ids of the learner and of the file.
    re.compile(r"(?P<name>\w+?)(?i:_LATE)?(?P<id>_\d+)_(\d{3,}_|(text|link)\.html)"),
)
# What Canvas adds to the name of a file that is handed in again.
_RESUBMITTED = re.compile(r"(?<=[^.])-\d+(?=\.\w+$|$)")
# What Jupyter, a browser or a file manager adds to the name of a copy.
_COPY = re.compile(r"(-Copy\d+| ?\(\d+\)|( -)? copy( \d+)?|\.ipynb|\.txt|\.json)+$", re.IGNORECASE)
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)


@dataclass(frozen=True)
class File:
    """Something that was handed in."""

    parts: tuple[str, ...]  # its place in the delivery, where a zip counts as a folder
    path: Path | None = None  # if it is a notebook
    trouble: str = ""  # why it could not be opened
    other: Path | None = None  # if it is any other regular file

    @property
    def name(self) -> str:
        return self.parts[-1]


class _Refused(Exception):
    """This zip is not unpacked."""


def receive(path: Path, scratch: Path) -> list[File]:
    """The files of a folder or a zip, or the one notebook. Zips are unpacked into `scratch`."""
    if os.path.isdir(path) or (_is_zip(path.name) and os.path.isfile(path)):
        return list(_files(path, (path.name,), scratch))
    return [_notebook(path, (path.name,))]


def split(files: Sequence[File]) -> tuple[dict[str, list[File]], bool]:
    """The files by learner, were this a class; and whether a platform's names say that it is.

    Each entry of the outermost folder that has several is a learner, unless its name tells whose
    it is.
    """
    telling = [f for f in files if f.path or f.trouble or any(map(learner, f.parts[1:]))]
    levels = zip(*(file.parts[:-1] for file in telling), strict=False)
    shared = takewhile(lambda names: len(set(names)) == 1, levels)
    outermost = tuple(names[0] for names in shared)
    depth = len(outermost)
    entries = {file.parts[depth]: learner(file.parts[depth]) for file in telling}
    parts: dict[str, list[File]] = {}
    for file in files:
        if file.parts[:depth] == outermost and (entry := file.parts[depth]) in entries:
            parts.setdefault(entries[entry] or entry, []).append(file)
    named = [name for name in entries.values() if name]
    return parts, len(set(named)) > 1 or (0 < len(named) == len(entries))


def original_name(name: str) -> str:
    """The same for a notebook and for its copies."""
    return _COPY.sub("", name)


def uploaded_names(entry: str) -> tuple[str, str]:
    """The name without what a platform put before it; and also without Canvas's "-1"."""
    match = next(filter(None, (pattern.match(entry) for pattern in _PLATFORMS)))
    name = entry[match.end() :]
    if not name or is_litter(name):  # ".." too
        return entry, entry
    return name, name if match.re is _MOODLE else _RESUBMITTED.sub("", name)


def learner(entry: str) -> str:
    """Whose a file or folder is, if a platform has named it."""
    for pattern in _PLATFORMS:
        if match := pattern.match(entry):
            return match["name"] + match.groupdict().get("id", "")
    return ""


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _is_notebook(name: str) -> bool:
    """Also "a.ipynb.txt", as browsers save it."""
    return ".ipynb" in name.lower()


def is_litter(name: str) -> bool:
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
                if not (is_litter(entry.name) or (entry.is_symlink() and entry.is_dir())):
                    yield from _files(entry, (*parts, entry.name), scratch, within)
        elif _is_zip(path.name) and path.is_file():
            if len(within) == _DEEPEST_ZIP:
                raise _Refused("lies within too many other zips")
            folder = Path(tempfile.mkdtemp(prefix=".", dir=within[0] if within else scratch))
            _unpack(path, folder, within[0] if within else folder)
            yield from _files(folder, parts, scratch, (*within, folder))
        elif _is_notebook(path.name):
            yield _notebook(path, parts)
        else:
            yield File(parts, other=path if os.path.isfile(path) else None)
    except _Refused as reason:
        yield File(parts, trouble=str(reason))
    except OSError as error:
        yield File(parts, trouble=f"cannot be read ({error.strerror or error})")
    except _BAD_ZIP as error:
        yield File(parts, trouble=f"cannot be unpacked ({error})")


def _sizes(folder: Path) -> tuple[int, int]:
    """The bytes of the files that grading needs, and of the others."""
    sizes = {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}
    needed = sum(size for path, size in sizes.items() if _is_needed(path.name))
    return needed, sum(sizes.values()) - needed


def _unpack(path: Path, folder: Path, outermost: Path) -> None:
    """Write what grading needs of the zip, and as much of its data as fits, smallest first.

    The limits are for all that is in `outermost`. One learner's large or damaged data file must
    not cost the class its marks, so it becomes a link to nothing: only its name counts.
    """
    used, used_by_data = _sizes(outermost)
    with zipfile.ZipFile(path) as archive:
        members = {
            place: member
            for member in archive.infolist()
            if not member.is_dir() and not any(map(is_litter, (place := _place(member)).parts))
        }
        regular = {place for place in members if not _is_link(members[place])}
        needed = {place for place in regular if _is_needed(place.name)}
        # zipfile gives no more of a member than its stated size.
        if used + sum(members[place].file_size for place in needed) > LARGEST_ZIP:
            raise _Refused(f"unpacks to more than {LARGEST_ZIP:,} bytes{' in all' * bool(used)}")
        if len(members) > MOST_IN_A_ZIP:
            raise _Refused(f"holds more than {MOST_IN_A_ZIP:,} files")
        for place, member in sorted(members.items(), key=lambda item: item[1].file_size):
            (target := folder / place).parent.mkdir(parents=True, exist_ok=True)
            if place in needed:
                _extract(archive, member, target)
                continue
            if place in regular and used_by_data + member.file_size <= LARGEST_ZIP:
                with contextlib.suppress(*_BAD_ZIP):
                    _extract(archive, member, target)
                    used_by_data += member.file_size
                    continue
            target.unlink(missing_ok=True)
            target.symlink_to(".absent/file")  # no member's name starts with a dot


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    with archive.open(member) as original, target.open("wb") as copy:
        shutil.copyfileobj(original, copy)


def _is_link(member: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(member.external_attr >> 16)


def _is_needed(name: str) -> bool:
    return _is_notebook(name) or _is_zip(name) or name.endswith(".py")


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
