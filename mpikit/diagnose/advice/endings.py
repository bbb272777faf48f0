"""Advice for crashes and time-outs."""

from mpikit.diagnose.advice.model import Advice
from mpikit.diagnose.advice.sections import Section

ABORTED = Advice(
    "Abort ends every rank at once, wherever it is.",
    "Look at the condition that leads to this line.",
)
DIED = Advice(
    "The process ended without a Python exception: by a bad memory access, a signal, os._exit, or"
    " because the machine ran out of memory.",
    "Check the counts, datatypes and array sizes at and before this line.",
)
MORE_TIME = "If a %%mpi cell only needs more time, give it --timeout."
STILL_RUNNING = Advice(
    "mpikit found no deadlock. With more time, the program might have ended.",
    f"Look for a loop that never ends: can its condition become false? {MORE_TIME}",
)
ALL_WAIT = Advice(
    "Every rank that has not finished is waiting. This is a deadlock, unless the missing call"
    " comes from code that mpikit does not record, such as another thread.",
    section=Section.SWAP,
)
POLLS_IN_VAIN = (
    "No poll can succeed while every rank stays where it is. This is a deadlock, unless a loop has"
    " another way out, such as a deadline."
)
STILL_RUNNING_UNRECORDED = Advice(
    "Its later calls were not recorded, so a deadlock among those would not be found.",
    f"Try it with fewer rounds. {MORE_TIME}",
)
RECORD_ALL_LOOPS = "%%mpi --strict records every loop of %timeit, and explains a mistake in any."
STILL_RUNNING_IN_TIMEIT = Advice(
    "%timeit records only its first loop, so a deadlock in a later one would not be found.",
    "It repeats its code for each of its runs, 7 by default, and the other ranks must match every"
    f" call. {RECORD_ALL_LOOPS} {MORE_TIME}",
)
RANKS_FILL_MEMORY = Advice(
    "The ranks had taken {size}, and almost nothing was left of the {limit} that {place} has.",
    "Look for a loop that never ends, a list that only grows, or messages that are sent and never"
    " received. Otherwise use smaller arrays or fewer ranks. Large variables and runs that a"
    " notebook keeps use the same memory.",
)
