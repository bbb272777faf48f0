"""Code that makes one rank late, for the exercises that must see who waits."""

# A loop of tests shows in the trace only if the partner keeps it waiting.
RANK_1_IS_LATE = """
        from time import sleep as _sleep

        if rank == 1:
            _sleep(0.15)
"""
