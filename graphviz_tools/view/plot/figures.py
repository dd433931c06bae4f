"""The figure that every plot starts from, and the colours that they share."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..palette import ACCENT, INK, LINE, MUTED, NAN, WARNING

__all__ = ["ACCENT", "INK", "LINE", "MUTED", "NAN", "WARNING", "add_axes", "new_figure", "plain"]

_DISPLAY_DPI = 160


class _NotebookFigure(Figure):
    """Unknown to pyplot, which would show it a second time at the end of the cell, and never free it."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=_DISPLAY_DPI)
        return buffer.getvalue(), {"width": round(self.get_figwidth() * self.dpi)}


def new_figure(width: float = 7.5, height: float = 3.2) -> Figure:
    """An empty figure, sized in inches, that a notebook shows once. It is opaque, so that it reads in a dark theme."""
    return _NotebookFigure(figsize=(width, height), dpi=100, layout="constrained", facecolor="white")


def add_axes(figure: Figure, *place: Any, **options: Any) -> Axes:
    """As `figure.add_subplot`, in the project's style."""
    axes: Axes = figure.add_subplot(*place, **options)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(LINE)
    axes.tick_params(color=LINE, labelcolor=INK, labelsize=8.5)
    axes.set_axisbelow(True)
    for label in (axes.xaxis.label, axes.yaxis.label):
        label.set(color=MUTED, fontsize=9)
    return axes


def plain(text: object) -> str:
    """A name from a file, safe from matplotlib's reading of `$...$` as mathematics."""
    return str(text).replace("$", r"\$")
