"""The rule that an all-to-all gives each rank no more than its own part."""

from mpikit.exercises import Attempt, rules

_EXTRA_BYTES = 400  # from one rank to another, for counts and a pickle's own
_GROWTH = 1.25  # allows for a pickled list, which takes 9 bytes for a double


@rules.rule
def only_what_is_needed(attempt: Attempt) -> str | None:
    """Check each pair of ranks against the bytes in the problem's note `needed[giver][taker]`."""
    for (giver, taker), nbytes in sorted(rules.traffic(attempt).items()):
        needed = attempt.problem.notes["needed"][giver][taker]
        if nbytes > _GROWTH * needed + _EXTRA_BYTES:
            return (
                f"rank {giver} sends {nbytes:,} bytes to rank {taker}, which needs only"
                f" {needed:,} of them. Give each rank its own part and no more."
            )
    return None
