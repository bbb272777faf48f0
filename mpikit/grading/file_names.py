"""What a file's name tells: its kind, and whose it is if Moodle or Canvas has named it."""

import re

# "Ann Lee_4711_assignsubmission_file_", as a folder, or before the file's own name.
_MOODLE = re.compile(r"(?P<name>.+?)_assignsubmission_(file_)?")
# When marking anonymously: "LATE_anon_x7Kq2_90210_quiz.ipynb".
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?(?P<name>anon_[^\W_]{5})_(\d+_|(text|link)\.html)")
# "leeann_LATE_4711_90210_quiz.ipynb", with the ids of the learner and of the file.
_CANVAS = re.compile(r"(?P<name>\w+?)(?i:_LATE)?(?P<id>_\d+)_(\d{3,}_|(text|link)\.html)")
# What Canvas adds to the name of a file that is handed in again: the "-1" of "helper-1.py".
_RESUBMITTED = re.compile(r"(?<=[^.])-\d+(?=\.\w+$|$)")
# What Jupyter, a browser or a file manager adds to the name of a copy.
_COPY = re.compile(r"(-Copy\d+| ?\(\d+\)|( -)? copy( \d+)?|\.ipynb|\.txt|\.json)+$", re.IGNORECASE)


def is_zip(name: str) -> bool:
    """Whether it ends in ".zip", in any case."""
    return name.lower().endswith(".zip")


def is_notebook(name: str) -> bool:
    """Whether it contains ".ipynb". A browser may save a notebook as "a.ipynb.txt"."""
    return ".ipynb" in name.lower()


def is_ignored(name: str) -> bool:
    """Whether it is hidden or made by a tool, as Jupyter's checkpoints are. ".." counts too."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def without_copy_suffix(name: str) -> str:
    """Shorten a notebook's name to what its copies share: "02" for "02-Copy1.ipynb"."""
    return _COPY.sub("", name)


def learner_of(name: str) -> str:
    """Return the learner that a platform has put in this name, or "" if none has."""
    match = _platform_prefix(name)
    return match["name"] + match.groupdict().get("id", "") if match else ""


def as_uploaded(name: str) -> str:
    """Remove what a platform has put before a file's name, unless no usable name is left."""
    match = _platform_prefix(name)
    rest = name[match.end() :] if match else ""
    return rest if rest and not is_ignored(rest) else name


def as_first_uploaded(name: str) -> str:
    """As `as_uploaded`, but also remove the number that Canvas gives a file handed in again."""
    uploaded = as_uploaded(name)
    if uploaded == name or _MOODLE.match(name):
        return uploaded
    return _RESUBMITTED.sub("", uploaded)


def _platform_prefix(name: str) -> re.Match[str] | None:
    return _MOODLE.match(name) or _CANVAS_ANONYMOUS.match(name) or _CANVAS.match(name)
