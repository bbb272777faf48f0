"""Look for an obstacle: a reason why this rank must not run another program.

leftovers.py looks in MPI, and newness.py in the Python process. The rank logs the first obstacle
that it finds, and the kernel's pool decides.
"""
