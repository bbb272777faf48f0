"""The number of steps that a tree may take."""

from mpikit.exercises import Attempt


def log_steps(attempt: Attempt) -> int:
    """Return the logarithm of the number of ranks to base 2, rounded up."""
    return (attempt.n - 1).bit_length()
