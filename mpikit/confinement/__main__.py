"""Give up files, then become the launcher, which reads and removes files when a rank asks it to."""

import os
import sys

from mpikit import confinement

if __name__ == "__main__":
    confinement.give_up_files()
    os.execve(sys.argv[1], sys.argv[1:], os.environ | {confinement.LAUNCHER: str(os.getpid())})
