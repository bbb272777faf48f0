"""The rank side: run the program, and log its MPI calls. Only this package imports mpi4py.MPI.

A job passes through these, from the outside in:

    engine.py     makes the process an ipyparallel engine, which the kernel can call
    worker.py     takes one job through all the steps below
    program/      runs the program as a new Python would, on a COMM_WORLD of its own
    wrappers.py   puts a wrapper on each method of mpi4py that the call table lists
    repeats.py    takes a short cut for the blocking calls that a loop repeats
    spots.py      remembers, for each line, what its calls have had in common
    calls/        one handler for each family of calls, which describes the call
    calllog.py    logs the call, makes it, and logs how it ended
    sites.py      finds the learner's line, and logs the way to it if it is in another file
    edits.py      tells whether code that runs is older than its file
    wait_lists.py follows a long list of requests from one Waitany to the next
    dropped.py    finds the pending requests that the program has let go
    originals.py  finds the request that a copy stands for
    strict.py     makes MPI as harsh as it may be, with `failing_polls.py`
    steering.py   forces what `explore` has chosen for a request
    lookahead/    proves that a polling loop, or a thread, cannot end a deadlock
    memory/       reads buffers, and watches those that MPI owns
    touches/      finds the bytes that the learner's own lines read and write
    history/      notes how the variables change from call to call, and the start of each message
    copies.py     finds a receive into a copy that the program never reads
    refusals/     finds out from its arguments why a call has raised
    operands.py   describes the operands of an exception; `freed.py` knows which were freed
    variables/    turns the learner's variables into short texts
    snapshots.py  logs them all at an end, an exception or a `breakpoint()`
    sampler.py    says where the program is, and halts it before the rank is killed
    reuse/        looks for a reason why this rank must not run another program

session/ takes the place of worker.py on the ranks of %%px, which keep their variables.
internals/ holds the uses of private parts of CPython, mpi4py, the MPI libraries and ipyparallel.
"""
