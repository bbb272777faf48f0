"""The arithmetic on bytes. It needs MPI's datatypes, so it runs on a rank."""

import pytest

import mpikit

pytestmark = pytest.mark.mpi


def disagreements_with_brute_force(comm, seed):
    import random

    import numpy as np
    from mpi4py import MPI

    from mpikit.record.memory import holds, specs

    rng, memory, held, known, wrong = random.Random(seed), np.zeros(400), holds.HoldIndex(), {}, []
    for step in range(300):
        start, rows, width = rng.randrange(300), rng.randint(1, 4), rng.randint(1, 3)
        stride = width + rng.randrange(4)
        cells = {start + row * stride + i for row in range(rows) for i in range(width)}
        datatype = MPI.DOUBLE.Create_vector(rows, width, stride).Commit()
        spec = (
            memory[start : start + len(cells)] if stride == width else [memory[start:], 1, datatype]
        )
        hold = holds.Hold(specs.simple(spec), written=False)
        datatype.Free()
        found = held.sharing(hold.buffer)
        if (found is None) != all(cells.isdisjoint(other) for other in known.values()):
            wrong.append(("sharing", step))
        hold.begin(0)
        memory[touched := rng.randrange(start, start + 20)] += 1
        if hold.inspect() != (touched in cells):
            wrong.append(("changed", step))
        held.add(hold)
        known[hold] = cells
        if len(known) > 20:
            held.remove(gone := rng.choice(list(known)))
            del known[gone]
    return wrong


@pytest.mark.parametrize("seed", range(3))
def test_sharing_and_change_are_judged_byte_by_byte(seed):
    run = mpikit.run(disagreements_with_brute_force, 1, inputs={"seed": seed})
    assert run.results == [[]], run.findings
