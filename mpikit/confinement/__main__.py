"""Give up files, and then become the MPI launcher that the arguments name.

The launcher must be confined too, because it reads and removes files when a rank asks it to.
"""

import os
import sys

from mpikit import confinement

if __name__ == "__main__":
    confinement.give_up_files()
    command = sys.argv[1:]
    os.execve(command[0], command, os.environ | {confinement.LAUNCHER_VARIABLE: str(os.getpid())})
