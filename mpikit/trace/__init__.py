"""From logs to a trace: the events, the matcher, the order of calls."""

from functools import partial

from mpikit import submodule

__getattr__ = partial(submodule, __name__)  # the manual shows mpikit.trace.clocks
