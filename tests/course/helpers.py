"""Read a lesson's runs, and run its programs again with changes."""

import tempfile

import mpikit
from mpikit.trace.order import vector_clocks

# A lesson sleeps to make a rank late. A test has that rank wait for another's flag instead, so
# that no clock decides the order. A flag is a file, because a message would make MPI progress.
FLAGS = """
import os, time

def set_flag(name):
    open(os.path.join(flag_folder, name), "w").close()

def has_flag(name):
    return os.path.exists(os.path.join(flag_folder, name))

def wait_for_flag(name):
    while not has_flag(name):
        time.sleep(0.005)
"""


def rerun(run, changes=None, **options):
    """Run a cell's program again, with each text of `changes` replaced, and with other options."""
    program = run.program
    for old, new in (changes or {}).items():
        assert program.count(old) == 1, old
        program = program.replace(old, new)
    return mpikit.run(program, **(run.options | {"timeout": 60} | options))


def rerun_with_flags(run, changes):
    """Do as `rerun`, where the changes may use the functions of FLAGS. The run must succeed."""
    with tempfile.TemporaryDirectory() as folder:
        inputs = {**run.options["inputs"], "flag_folder": folder}
        changed = rerun(run, changes, inputs=inputs, setup=[FLAGS, *run.options["setup"]])
    assert changed.ok, changed.errors[0].message
    return changed


def final_values(run, name):
    """Return each rank's value of a variable, at the end of another run of the same program."""
    return rerun(run, outputs=[name]).values[name]


def kinds(findings):
    """Return the kind of each finding."""
    return [finding.kind for finding in findings]


def printed(run):
    """Return what each rank printed, without the last newline."""
    return [text.strip() for text in run.stdout]


def only_call(run, rank, name):
    """Return the one call of this name that a rank made."""
    (found,) = (call for call in run.trace.lanes[rank].calls if call.name == name)
    return found


def known_index(trace, call, rank):
    """Return the index of the last call that `rank` must have entered before `call`, or -1."""
    return vector_clocks(trace)[call.rank][call.index][rank]


def ends_before(trace, first, second):
    """Say whether messages prove that `first` had returned when another rank entered `second`."""
    return known_index(trace, second, first.rank) > first.index
