"""Advice for what was not recorded."""

from mpikit.diagnose.advice.model import Advice

UNCHECKED = Advice("This part ran normally, but mpikit cannot say whether it is right.")
NOTHING_CHECKED = Advice(
    f"{UNCHECKED.why} It may have sent or received messages. So mpikit could not match sends with"
    " receives in the rest of the program either."
)
TOO_LONG = Advice(
    "In a run this long, mpikit keeps only some rounds of each loop. It still finds a deadlock, and"
    " mistakes in single calls and messages. It cannot look for races, or for sends that work only"
    " because MPI buffers them.",
    "To check those too, run it once with fewer rounds.",
)
