"""The questions that lesson 14 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

NO_LAUNCHER = Question(
    "no_launcher",
    "Your Slurm job asks for 64 tasks, and its last line is `python pi.py`. What runs?",
    (
        Choice("64 ranks", "Slurm reserves the cores. Only `srun` or `mpiexec` starts ranks."),
        Choice(
            "One rank, while you pay for 64",
            "The job's script runs once, and an MPI program started alone is a world of size 1.",
            right=True,
        ),
        Choice("Nothing: MPI refuses to start", "MPICH and Open MPI start a world of size 1."),
    ),
)

TIMING_A_BCAST = Question(
    "timing_a_bcast",
    "Rank 0 is 0.3 s late for a tiny `bcast`, and every rank times the call. What do they report?",
    (
        Choice("All report microseconds", "The others cannot have the data before it is sent."),
        Choice("All report 0.3 s", "Rank 0 starts its stopwatch late, and waits for nobody."),
        Choice(
            "Rank 0 next to nothing, the others 0.3 s",
            "Time in a call includes waiting for whoever comes late. The `bcast` is not to blame.",
            right=True,
        ),
    ),
)

WEAK_IDEAL = Question(
    "weak_ideal",
    "You double both the ranks and the grid. What would a perfect result be?",
    (
        Choice("The same time", "Each rank has as much to do as before: weak scaling.", right=True),
        Choice("Half the time", "That is perfect strong scaling, where the grid stays the same."),
        Choice("Twice the time", "Then the new ranks would have been of no use."),
    ),
)
