"""Run the learner's program as `mpiexec python` would, in a process that outlives it."""
