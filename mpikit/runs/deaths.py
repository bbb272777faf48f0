"""Work out how a rank died, and where, from the report that Python's faulthandler wrote."""

import codecs
import linecache
import re
import signal
from pathlib import Path

from mpikit.diagnose.endings import Death
from mpikit.job import Job, Manifest, rank_file
from mpikit.runs.output import read_text
from mpikit.trace.events import Step
from mpikit.trace.places import shortened

_CAUSE = re.compile(r"Fatal Python error: (.*)")
_FRAME = re.compile(r'^  File "(.{1,600})", line (\d{1,9}) in (.*)', re.MULTILINE)
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})")  # of what is not ASCII
# Parts of mpikit's own paths, which hold on the machine that wrote the report too.
_RECORDER = "/mpikit/record/"
_RUNS_THE_PROGRAM = "/mpikit/record/program/execute.py"


def read_death(
    folder: Path, rank: int, program: Job | Manifest, status: int | None = None
) -> Death:
    """Read a rank's report.

    Args:
        folder: The run's folder.
        rank: The rank that died.
        program: The job that has just run, or the manifest of stored logs. For a job, the files
            on the way are read now, since the rank may have died before it logged their text.
        status: The exit code, or minus the signal's number. None if unknown.
    """
    files = program.files
    report = read_text(rank_file(folder, rank, "fault"))
    line = 0
    way = []
    texts = {}
    for filename, frame_line, function in _frames(report):
        if filename == files.main:
            line = frame_line
            way.append(Step("", frame_line, function))
        elif name := files.name(filename):
            way.append(Step(name, frame_line, function))
            if isinstance(program, Job) and name not in texts:
                texts[name] = _text(program, filename)
    cause = _cause(report, status)
    if not way or not way[-1].file:
        return Death(rank, cause, line)
    return Death(rank, cause, line, shortened(way), texts, files.main_name())


def _cause(report: str, status: int | None) -> str:
    if fatal := _CAUSE.search(report):
        return fatal[1]
    if status is None:
        return ""
    if status >= 0:
        return f"exit status {status}"
    return signal.strsignal(-status) or ""


def _frames(report: str) -> list[tuple[str, int, str]]:
    """The program's frames from the outermost, each as file name, line and function."""
    program, _, _ = report.rpartition(_RUNS_THE_PROGRAM)
    frames = []
    for filename, line, function in _FRAME.findall(program or report):
        if _RECORDER not in filename:
            name = "" if function == "<module>" else _unescaped(function)
            frames.append((_unescaped(filename), int(line), name))
    return frames[::-1]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text)


def _text(job: Job, filename: str) -> str:
    """The text of one of the job's cells, of an earlier %%px cell, or of a file."""
    if text := (job.texts | job.setup_by_filename).get(filename):
        return text
    linecache.checkcache(filename)
    return "".join(linecache.getlines(filename))
