"""Read stored files: each is a JSON object that names its format, and the version of that."""

from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from mpikit.errors import BadInput

T = TypeVar("T")


class _Header(msgspec.Struct):
    format: str
    version: int


@dataclass(frozen=True)
class Format:
    """A format in which mpikit stores something, such as a saved run."""

    name: str
    version: int  # the one that is written

    @property
    def header(self) -> dict[str, object]:
        """The members that every file of this format begins with."""
        return {"format": self.name, "version": self.version}

    def decode(self, data: bytes, contents: type[T], source: Path) -> T:
        """Decode the bytes of the file `source` into an object of the type `contents`.

        Raises BadInput for a later version, and ValueError or msgspec's errors for damage.
        """
        text = data.removeprefix(BOM_UTF8)  # a saved run may be too large to copy
        header = msgspec.json.decode(text, type=_Header)
        if header.format != self.name or header.version < 1:
            raise ValueError(f"its format is {header.format!r}, version {header.version}")
        if header.version > self.version:
            raise BadInput(
                f"{source} comes from a later mpikit: it has format version {header.version}, and"
                f" this one reads up to {self.version}. Upgrade mpikit to open it."
            )
        return msgspec.json.decode(text, type=contents)
