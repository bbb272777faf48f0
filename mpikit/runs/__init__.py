"""A run from the kernel's side: make the job, watch it, have it diagnosed, and store the result."""

from functools import partial

from mpikit import submodule

__getattr__ = partial(submodule, __name__)
