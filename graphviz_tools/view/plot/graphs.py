"""The graph as a matplotlib figure."""

import functools
import math
from pathlib import Path as FilePath
from typing import Any

from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from ...analysis.cells import row_position
from ...core.errors import InputError
from ...engine.trace import Trace
from .. import palette
from ..graph.drawing import Drawing, Shape, Words
from ..graph.still import program_or_trace, still_drawing
from ..graph.text import FONT_SIZE, printable
from .figures import new_figure

_PIXELS_PER_INCH = 100
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH
_FONT_SCALE = 0.92
"""Matplotlib's font is wider than most."""
_LONGEST_SIDE = 30_000
_MOST_PIXELS = 40e6


def graph(source: Any, *, row: Any = 0, expand: bool = False) -> Figure:
    """The graph of a Program or a path, or of a Trace with the values of one candidate. `expand` opens every box."""
    subject = program_or_trace(source)
    position = row_position(subject, row) if isinstance(subject, Trace) else 0
    return _figure(still_drawing(subject, position, expand))


def write_png(drawing: Drawing, path: FilePath) -> None:
    scale = min(2, _largest_scale(drawing))
    _figure(drawing).savefig(path, format="png", dpi=scale * _PIXELS_PER_INCH)


def _largest_scale(drawing: Drawing) -> float:
    by_area = math.sqrt(_MOST_PIXELS / (drawing.width * drawing.height))
    return min(by_area, _LONGEST_SIDE / max(drawing.width, drawing.height))


def _figure(drawing: Drawing) -> Figure:
    if _largest_scale(drawing) < 1:
        extent = f"{drawing.width:,.0f} × {drawing.height:,.0f} pixels"
        raise InputError(f"The picture would be {extent}, too large for an image. Export it as .svg instead.")
    figure = new_figure(drawing.width / _PIXELS_PER_INCH, drawing.height / _PIXELS_PER_INCH)
    figure.set(layout_engine="none", facecolor=palette.CANVAS)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(drawing.left, drawing.left + drawing.width), ylim=(drawing.top + drawing.height, drawing.top))
    axes.set_axis_off()
    shapes = [part for part in drawing.parts if isinstance(part, Shape)]
    outlines = PathCollection(
        [_path(shape) for shape in shapes],
        facecolors=[shape.fill for shape in shapes],
        edgecolors=[shape.stroke for shape in shapes],
        linewidths=[shape.width * _POINTS_PER_PIXEL for shape in shapes],
        linestyles=[(0, (3, 2.5)) if shape.dashed else "solid" for shape in shapes] or "solid",
    )
    axes.add_collection(outlines, autolim=False)
    for words in (part for part in drawing.parts if isinstance(part, Words)):
        text = printable(words.text)
        font = _font(words.mono).copy()
        size = min(FONT_SIZE * (1 if words.mono else _FONT_SCALE), words.room / (_ems(text, words.mono) or 1))
        font.set_size(size * _POINTS_PER_PIXEL)
        alignment = "right" if words.right else "left"
        axes.text(words.x, words.y, text, color=words.colour, font=font, ha=alignment, parse_math=False)
    return figure


def _path(shape: Shape) -> Path:
    start, *steps = shape.steps()
    codes = [Path.MOVETO, *(Path.LINETO if len(step) == 1 else Path.CURVE3 for step in steps for _ in step)]
    return Path([point for step in (start, *steps) for point in step], codes)


@functools.cache
def _font(mono: bool) -> FontProperties:
    return FontProperties(family=["DejaVu Sans Mono" if mono else "DejaVu Sans"], size=1)


@functools.lru_cache(maxsize=4096)
def _ems(text: str, mono: bool) -> float:
    return float(text_to_path.get_text_width_height_descent(text, _font(mono), ismath=False)[0])
