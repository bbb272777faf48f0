"""The lid-driven cavity: a unit square of fluid whose top wall slides right at speed 1.

Staggered finite volumes, central differences, explicit Euler steps, and a projection after each.
"""

from dataclasses import dataclass

import numpy as np
from mpi4py import MPI

from flow.poisson import Field, cg, halo, laplacian, my_rows


@dataclass
class Slab:
    """One rank's rows of the flow."""

    u: Field  # (rows, n + 1): to the right, on each cell's left face, and on the right wall
    v: Field  # (rows, n): upwards, on each cell's bottom face
    phi: Field  # (rows, n): pressure times dt, at each cell's centre


def divergence(comm: MPI.Intracomm, u: Field, v: Field, h: float) -> Field:
    """Return what flows out of each cell, for each unit of its area."""
    top = halo(comm, v)[2:]
    if comm.rank == comm.size - 1:
        top[-1] = 0  # nothing crosses the lid
    return (u[:, 1:] - u[:, :-1] + top - v) / h


def push(comm: MPI.Intracomm, slab: Slab, h: float, dt: float, viscosity: float) -> None:
    """Advance the velocity by convection and friction alone, as if there were no pressure."""
    u = halo(comm, slab.u)
    v = halo(comm, slab.v)
    # A wall lies halfway between a ghost value and a real one, so their mean is its speed.
    if comm.rank == 0:
        u[0] = -u[1]
    if comm.rank == comm.size - 1:
        u[-1] = 2 - u[-2]  # the lid moves at speed 1
        v[-1] = 0
    v = np.hstack([-v[:, :1], v, -v[:, -1:]])

    # Momentum crosses the cells' centres and corners: carried by the flow, less the friction.
    friction = viscosity / h
    uv = (u[1:] + u[:-1]) * (v[1:, 1:] + v[1:, :-1]) / 4
    u_right = (u[1:-1, 1:] + u[1:-1, :-1]) ** 2 / 4 - friction * np.diff(u[1:-1], axis=1)
    u_up = uv - friction * np.diff(u, axis=0)
    v_right = uv[:-1] - friction * np.diff(v[1:-1], axis=1)
    v_up = (v[1:, 1:-1] + v[:-1, 1:-1]) ** 2 / 4 - friction * np.diff(v[:, 1:-1], axis=0)

    slab.u[:, 1:-1] -= dt / h * (np.diff(u_right, axis=1) + np.diff(u_up[:, 1:-1], axis=0))
    slab.v -= dt / h * (np.diff(v_right, axis=1) + np.diff(v_up, axis=0))
    if comm.rank == 0:
        slab.v[0] = 0  # nothing crosses the floor


def project(comm: MPI.Intracomm, slab: Slab, h: float, tol: float) -> int:
    """Take the divergence out of the velocity, down to tol. Return CG's iterations."""
    b = -divergence(comm, slab.u, slab.v, h)
    # The last step's phi is the first guess.
    iterations = cg(comm, lambda x: -laplacian(comm, x, h), b, slab.phi, tol)
    phi = halo(comm, slab.phi)
    slab.u[:, 1:-1] -= (slab.phi[:, 1:] - slab.phi[:, :-1]) / h
    slab.v -= (phi[1:-1] - phi[:-2]) / h
    return iterations


def simulate(
    comm: MPI.Intracomm, n: int = 32, steps: int = 800, reynolds: float = 100, tol: float = 1e-3
) -> dict[str, Field] | None:
    """Run the flow from rest. Rank 0 prints the steps as they pass, and returns the whole flow."""
    h = 1 / n
    viscosity = 1 / reynolds
    rows = len(my_rows(comm, n))
    dt = min(0.48 * h, 0.2 * h**2 / viscosity, 1.5 * viscosity)  # longer steps are unstable
    slab = Slab(np.zeros((rows, n + 1)), np.zeros((rows, n)), np.zeros((rows, n)))
    iterations = np.zeros(steps)
    push_seconds = np.zeros(steps)
    project_seconds = np.zeros(steps)
    for step in range(steps):
        start = MPI.Wtime()
        push(comm, slab, h, dt, viscosity)
        middle = MPI.Wtime()
        iterations[step] = project(comm, slab, h, tol)
        project_seconds[step] = MPI.Wtime() - middle
        push_seconds[step] = middle - start
        if comm.rank == 0:
            print(f"step {step + 1}", flush=True)

    remaining = divergence(comm, slab.u, slab.v, h)
    mine = {"u": slab.u, "v": slab.v, "p": slab.phi / dt, "divergence": remaining}
    parts = comm.gather(mine)
    if parts is None:
        return None
    whole = {name: np.vstack([part[name] for part in parts]) for name in mine}
    whole["iterations"] = iterations
    whole["time"] = np.linspace(dt, steps * dt, steps)
    whole["push seconds"] = push_seconds
    whole["project seconds"] = project_seconds
    return whole
