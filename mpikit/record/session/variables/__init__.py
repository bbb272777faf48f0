"""Copy a rank's variables to a file before the rank is killed, and put them back in a new rank.

    saving.py      the order in which variables are copied, and the limits on size and time
    restoring.py   the steps in the new rank
    file.py        what the file holds
    pickles.py     one pickle for each variable, and the objects that they share
    arrays.py      NumPy's arrays, and the memory that views share
    definitions.py functions and classes from cells
    resources.py   MPI's objects, files, threads and the like
    modules.py     importing the old rank's modules again
    process.py     the folder, the environment, random states and other settings
    reasons.py     why a variable is not back, in a learner's words
    isolation.py   keeping the learner's code from communicating meanwhile

Import this package before the first cell runs: process.py notes the environment as it is imported.
"""

from mpikit.record.session.variables.reasons import MOST_BYTES
from mpikit.record.session.variables.restoring import restore
from mpikit.record.session.variables.saving import save

__all__ = ["MOST_BYTES", "restore", "save"]
