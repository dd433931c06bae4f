"""One value of a run as a figure: how its cells are spread, and where they lie."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...analysis.cells import as_trace, numbers, row_position
from ...core.errors import InputError
from ...core.numbers import is_numeric
from ...core.types import Array
from ...engine.trace import Trace
from ..grids import Grid, cell_text, cut_end, grid_of, row_part
from .figures import ACCENT, INK, MUTED, NAN, WARNING, add_axes, new_figure, plain

BAR = "#9aa5b3"
_MOST_BINS = 40
_MOST_NAMED = 24
_MOST_MARKS = 2000


def value(trace: Trace, name: str, *, row: Any = None) -> Figure:
    """A histogram of a value, beside a heatmap if it has two axes or more. `row` marks one candidate."""
    trace = as_trace(trace, "gt.plot.value")
    program, position = trace.program, None if row is None else row_position(trace, row)
    name = program.resolve(name)
    grid = grid_of(trace.value(name), trace.inputs, position or 0, trace.inputs.features.get(name, ()))
    if not is_numeric(grid.cells) or not grid.cells.size:
        raise InputError(f"{name} has no numbers to plot. Read it with trace[{name!r}].")
    cells = grid.cells
    has_plane = sum(size > 1 for size in cells.shape) > 1
    figure = new_figure(9 if has_plane else 6, 3.4 if has_plane else 2.8)
    figure.suptitle(plain(f"{program.shown[name]}   {program.types[name]}"), x=0.01, ha="left", fontsize=10, color=INK)
    spread = add_axes(figure, 1, 1 + has_plane, 1)
    draw_histogram(spread, cells)
    spread.set_ylabel("cells")
    spread.set_title(oddities(cells), loc="right", fontsize=8.5, color=NAN)
    if position is not None and (own := row_part(cells, trace.inputs, position)).size == 1:
        label = plain(f"{trace.inputs.row_name(position)}: {cell_text(own.flat[0])}")
        spread.set_title(label, loc="left", fontsize=8.5, color=ACCENT)
        spread.axvline(numbers(own).item(), color=ACCENT)
    if has_plane:
        _draw_heatmap(figure, add_axes(figure, 1, 2, 2), grid)
    return figure


def oddities(cells: Array) -> str:
    """The cells that no bar can show."""
    reals, unknown = numbers(cells), np.ma.getmaskarray(cells).sum()
    counts = {"✕ {:,} NaN": np.isnan(reals).sum() - unknown, "▲ {:,} inf": np.isinf(reals).sum()}
    return "  ".join(text.format(count) for text, count in (counts | {"{:,} unknown": unknown}).items() if count)


def draw_histogram(axes: Axes, cells: Array) -> None:
    reals = numbers(cells)
    finite = reals[np.isfinite(reals)]
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    if cells.dtype == bool:
        axes.bar([0, 1], np.bincount(finite.astype(int), minlength=2), 0.6, color=BAR, tick_label=["false", "true"])
    elif finite.size:
        low, high = finite.min(), finite.max()
        is_few = high - low < _MOST_BINS and (low == high or cells.dtype.kind in "iu")
        margin = max(0.5, abs(low) * 1e-6) * is_few
        bins = int(high - low) + 1 if is_few else min(round(2 * finite.size**0.5), _MOST_BINS)
        counts, edges = np.histogram(finite, bins, (low - margin, high + margin))
        axes.stairs(counts, edges, fill=True, color=BAR)


def _draw_heatmap(figure: Figure, axes: Axes, grid: Grid) -> None:
    """The last axis runs across, and all the others down."""
    *down, across = (axis for axis, size in enumerate(grid.cells.shape) if size > 1)
    plane = numbers(grid.cells).reshape(-1, grid.cells.shape[across])
    finite = np.ma.masked_invalid(plane)
    low, high = (finite.min(), finite.max()) if finite.count() else (0, 1)
    reach = max(-low, high)
    scale = {"cmap": "PuOr_r", "vmin": -reach, "vmax": reach} if low < 0 < high else {"cmap": "Blues"}
    bar = figure.colorbar(axes.imshow(finite, aspect="auto", interpolation="nearest", **scale), ax=axes)
    bar.ax.tick_params(labelsize=8.5, color=MUTED)
    is_nan = np.isnan(plane) & ~np.ma.getmaskarray(grid.cells).reshape(plane.shape)
    for odd, marker, colour in ((np.isinf(plane), "^", WARNING), (is_nan, "x", NAN)):
        rows, columns = np.nonzero(odd)
        every = 1 + len(rows) // _MOST_MARKS
        axes.scatter(columns[::every], rows[::every], s=14, marker=marker, color=colour, linewidths=1)
    names = grid.axis_names or [f"axis {axis}" for axis in range(grid.cells.ndim)]
    axes.set(xlabel=plain(names[across]), ylabel=plain(" × ".join(names[axis] for axis in down)))
    for line, along, turn in ((axes.xaxis, [across], 90), (axes.yaxis, down, 0)):
        labels = grid.labels.get(along[0], ()) if len(along) == 1 else ()
        line.set_major_locator(MaxNLocator(6, integer=True))
        if 0 < len(labels) <= _MOST_NAMED:
            texts = [plain(cut_end(str(label), 18)) for label in labels]
            line.set_label_text("")
            line.set_ticks(range(len(labels)), texts, rotation=turn, fontsize=7)
