"""The figures of lessons 12 and 13."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Circle, Rectangle
from numpy.typing import NDArray

Field = NDArray[np.float64]
Flow = Mapping[str, Field]
Reports = Sequence[Mapping[str, Any]]
_GHIA = Path(__file__).parents[1] / "data" / "ghia_re100.csv"


def staggered_cell() -> None:
    """Draw one cell, with the places of u, v and p."""
    _, ax = plt.subplots(figsize=(4.2, 3))
    ax.add_patch(Rectangle((0, 0), 1, 1, fill=False, color="grey"))
    ax.plot(0.5, 0.5, "ko")
    ax.text(0.5, 0.57, "p[j, i]", ha="center")
    for x in (0, 1):
        ax.arrow(x - 0.12, 0.5, 0.18, 0, width=0.015, color="C0")
    ax.text(-0.05, 0.57, "u[j, i]", ha="right", color="C0")
    ax.text(1.05, 0.57, "u[j, i+1]", ha="left", color="C0")
    for y in (0, 1):
        ax.arrow(0.5, y - 0.12, 0, 0.18, width=0.015, color="C3")
    ax.text(0.56, -0.13, "v[j, i]", color="C3")
    ax.text(0.56, 1.07, "v[j+1, i]", color="C3")
    ax.set(xlim=(-0.5, 1.5), ylim=(-0.2, 1.2), aspect="equal")
    ax.axis("off")
    plt.show()


def fields(**named: Field) -> None:
    """Draw fields of cell values side by side, with row 0 at the bottom."""
    size = (3.6 * len(named), 2.9)
    figure, axes = plt.subplots(1, len(named), figsize=size, squeeze=False, layout="constrained")
    for ax, (name, values) in zip(axes[0], named.items(), strict=True):
        most = np.abs(values).max()
        figure.colorbar(ax.imshow(values, origin="lower", cmap="RdBu_r", vmin=-most, vmax=most))
        ax.set(title=name.replace("_", " "), xlabel="column i", ylabel="row j")
        ax.locator_params(integer=True)
    plt.show()


def centre_line(flow: Flow) -> tuple[Field, Field]:
    """Return heights from floor to lid, and u at each, halfway across the cavity."""
    n = len(flow["u"])
    u = (flow["u"][:, n // 2] + flow["u"][:, (n + 1) // 2]) / 2
    return np.r_[0, (np.arange(n) + 0.5) / n, 1], np.r_[0, u, 1]


def published() -> tuple[Field, Field]:
    """Return the centre line at Re = 100, as `centre_line` does, from published values.

    They are from Ghia, Ghia and Shin, J. Comput. Phys. 48 (1982), Table I.
    """
    y, u = np.loadtxt(_GHIA, delimiter=",", skiprows=2, unpack=True)
    return y, u


def cavity(flow: Flow) -> None:
    """Draw streamlines over the pressure, and the centre line beside the published one."""
    n = len(flow["p"])
    centres = (np.arange(n) + 0.5) / n
    u = (flow["u"][:, 1:] + flow["u"][:, :-1]) / 2
    v = (flow["v"] + np.vstack([flow["v"][1:], np.zeros(n)])) / 2
    figure, (left, right) = plt.subplots(1, 2, figsize=(9.5, 4), layout="constrained")
    most = np.percentile(np.abs(flow["p"]), 98)  # the lid's corners would hide the rest
    colours: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -most, "vmax": most}
    image = left.imshow(flow["p"], origin="lower", extent=(0, 1, 0, 1), **colours)
    figure.colorbar(image, label="pressure", extend="both")
    left.streamplot(centres, centres, u, v, color="black", linewidth=0.6, arrowsize=0.7)
    left.set(title=f"The flow at t = {flow['time'][-1]:.3g}; the lid moves →", xlim=(0, 1))
    left.set(xlabel="x", ylabel="y", ylim=(0, 1))
    heights, speeds = centre_line(flow)
    right.plot(speeds, heights, label=f"this solver, {n} by {n}")
    heights, speeds = published()
    right.plot(speeds, heights, "ko", label="Ghia, Ghia and Shin (1982), Re = 100")
    right.set(title="On the line x = 0.5", xlabel="u", ylabel="y")
    right.legend()
    plt.show()


def step_costs(flow: Flow) -> None:
    """Plot CG's iterations, and the pressure's share of the time, as the flow settles."""
    _, (left, right) = plt.subplots(1, 2, figsize=(9.5, 3), layout="constrained")
    left.plot(flow["time"], flow["iterations"])
    left.set(xlabel="t", ylabel="CG iterations in a step", ylim=(0, None))
    groups = np.array_split(np.arange(len(flow["time"])), min(20, len(flow["time"])))
    push = flow["push seconds"]
    project = flow["project seconds"]
    shares = [100 * project[group].sum() / (push + project)[group].sum() for group in groups]
    right.plot([flow["time"][group].mean() for group in groups], shares, "o-")
    right.set(xlabel="t", ylabel="pressure, % of a step's time", ylim=(0, 105))
    plt.show()


def bubble(reports: Reports) -> None:
    """Draw the finest mesh's pressure, on the plane through the bubble's centre."""
    if not reports:
        return
    figure, ax = plt.subplots(figsize=(4.8, 3.8), layout="constrained")
    p = reports[-1]["slice"]
    centres = (np.arange(len(p)) + 0.5) / len(p)
    figure.colorbar(ax.contourf(centres, centres, p, 25, cmap="Blues"), label="pressure")
    ax.contour(centres, centres, p, 25, colors="black", linewidths=0.4, linestyles="solid")
    ax.add_patch(Circle((0.5, 0.5), 0.2, fill=False, color="C3", linestyle="--"))
    ax.set(xlabel="x", ylabel="z (gravity points down)", aspect="equal")
    plt.show()


def against_mesh(key: str, studies: Mapping[str, Reports], order: int | None = None) -> None:
    """Plot one entry of the reports against the mesh, on logarithmic axes."""
    if not all(studies.values()):
        return
    _, ax = plt.subplots(figsize=(5, 3.4), layout="constrained")
    for name, reports in studies.items():
        cells, values = np.array([(report["cells"], report[key]) for report in reports]).T
        ax.loglog(cells, values, "o-", label=name)
    if order:
        ax.loglog(cells, 2 * values[0] * (cells[0] / cells) ** order, "k:", label=f"order {order}")
    ax.set_xticks(cells, [f"{n:.0f}" for n in cells])
    ax.set_xticks([], minor=True)
    ax.set(xlabel="cells along each edge", ylabel=key)
    ax.legend()
    plt.show()
