"""The matplotlib back end on ranks: `plt.show()` sends the open figures to the notebook."""

from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas

from mpikit.record.program.displays import show_figures

__all__ = ["FigureCanvas", "show"]


def show(*, block: bool | None = None) -> None:
    """Send the figures. Nothing waits for a window, so `block` makes no difference."""
    show_figures()
