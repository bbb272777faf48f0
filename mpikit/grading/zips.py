"""Unpack a zip that a learner or a platform made: only into its folder, and within limits."""

import contextlib
import lzma
import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from mpikit.grading import file_names

MOST_BYTES = 1_000_000_000  # unpacked, of notebooks, modules and zips; as many again of data
MOST_FILES = 20_000

# What zipfile raises for a zip that is damaged, encrypted, or compressed in an unknown way.
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)
_UTF8_FLAG = 0x800
_UNIX_MODE_SHIFT = 16  # the upper half of `external_attr` is the file's mode
_LONGEST_QUOTE = 80  # characters


class ZipRefused(Exception):
    """A zip is not unpacked. The message says why, and is written to follow the zip's name."""


def unpack(path: Path, folder: Path, outermost: Path) -> None:
    """Write a zip's notebooks, modules and zips into the folder, and as much of its data as fits.

    One learner's large or damaged data file must not cost the class its marks. So such a file
    becomes a link to nothing, and only its name counts.

    Args:
        path: The zip.
        folder: An empty folder for its contents.
        outermost: `folder`, or that of the zip around this one. The limits are for all in it.

    Raises:
        ZipRefused: It is past a limit, or has a path that leaves its folder. A damaged zip raises
            one of `DAMAGE`.
    """
    with zipfile.ZipFile(path) as archive:
        _unpack(archive, folder, outermost)


def _unpack(archive: zipfile.ZipFile, folder: Path, outermost: Path) -> None:
    members = _members(archive)
    regular = {place for place, member in members.items() if not _is_link(member)}
    needed = {place for place in regular if _is_needed(place.name)}
    needed_bytes, data_bytes = _bytes_in(outermost)
    # zipfile gives no more of a member than its stated size.
    if needed_bytes + sum(members[place].file_size for place in needed) > MOST_BYTES:
        in_all = " in all" if needed_bytes else ""
        raise ZipRefused(f"unpacks to more than {MOST_BYTES:,} bytes{in_all}")
    if len(members) > MOST_FILES:
        raise ZipRefused(f"holds more than {MOST_FILES:,} files")
    for place in sorted(members, key=lambda place: members[place].file_size):
        member = members[place]
        target = folder / place
        target.parent.mkdir(parents=True, exist_ok=True)
        if place in needed:
            _extract(archive, member, target)
            continue
        if place in regular and data_bytes + member.file_size <= MOST_BYTES:
            with contextlib.suppress(*DAMAGE):
                _extract(archive, member, target)
                data_bytes += member.file_size
                continue
        target.unlink(missing_ok=True)
        target.symlink_to(".absent/file")  # no member's name starts with a dot


def _members(archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """List the files that are not ignored, by their path in the folder."""
    files = {_place(member): member for member in archive.infolist() if not member.is_dir()}
    return {
        place: member
        for place, member in files.items()
        if not any(map(file_names.is_ignored, place.parts))
    }


def _place(member: zipfile.ZipInfo) -> PurePosixPath:
    """Return the member's path in the folder. Refuse the zip if that leaves the folder."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:  # it is often UTF-8 all the same
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    place = PurePosixPath(name.replace("\\", "/"))  # some programs on Windows write backslashes
    if place.is_absolute() or ".." in place.parts:
        raise ZipRefused(f"has a path that leaves its folder ({name[:_LONGEST_QUOTE]!r})")
    return place


def _is_link(member: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(member.external_attr >> _UNIX_MODE_SHIFT)


def _is_needed(name: str) -> bool:
    """Whether marks would be lost without this file. Any other file is called data."""
    return file_names.is_notebook(name) or file_names.is_zip(name) or name.endswith(".py")


def _bytes_in(folder: Path) -> tuple[int, int]:
    """Count the bytes of the folder's needed files, and of its data."""
    sizes = {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}
    needed = sum(size for path, size in sizes.items() if _is_needed(path.name))
    return needed, sum(sizes.values()) - needed


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    with archive.open(member) as original, target.open("wb") as copy:
        shutil.copyfileobj(original, copy)
