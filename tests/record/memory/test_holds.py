"""The arithmetic on bytes. It needs MPI's datatypes, so it runs on a rank."""

import pytest

import mpikit

pytestmark = pytest.mark.mpi


def disagreements_with_brute_force(comm, seed):
    import random

    import numpy as np
    from mpi4py import MPI

    from mpikit.record.memory import hold_index, holds, specs

    rng = random.Random(seed)
    memory = np.zeros(400)
    held = hold_index.HoldIndex()
    known = {}
    wrong = []
    for step in range(300):
        start = rng.randrange(300)
        rows = rng.randint(1, 6)
        width = rng.randint(1, 3)
        stride = rng.choice([width, width + 1, 6, 12])
        cells = {start + row * stride + i for row in range(rows) for i in range(width)}
        datatype = MPI.DOUBLE.Create_vector(rows, width, stride).Commit()
        spec = (
            memory[start : start + len(cells)] if stride == width else [memory[start:], 1, datatype]
        )
        hold = holds.Hold(specs.simple(spec), written=False)
        hold.buffer.form.find_runs()
        datatype.Free()
        found = set(held.sharing(hold.buffer, written=False))
        if found != {other for other in known if cells & known[other]}:
            wrong.append(("sharing", step))
        hold.begin()
        memory[touched := rng.randrange(start, start + 20)] += 1
        hold.inspect()
        if hold.has_changed != (touched in cells):
            wrong.append(("changed", step))
        held.unsorted[hold] = hold.buffer.bounds
        known[hold] = cells
        if not step % 5:
            held.sort()
        if len(known) > 40:
            gone = rng.choice(list(known))
            del known[gone]
            if not held.unsorted.pop(gone, None):
                held.remove_sorted(gone)
    return wrong


@pytest.mark.parametrize("seed", range(3))
def test_sharing_and_change_are_judged_byte_by_byte(seed):
    run = mpikit.run(disagreements_with_brute_force, 1, inputs={"seed": seed})
    assert run.results == [[]], run.findings
