"""The sub-score table as a figure."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...analysis.cells import as_trace, numbers, row_position
from ...analysis.scores import candidate_count, score_columns
from ...core.errors import InputError
from ...core.findings import counted
from ...core.numbers import is_numeric
from ...core.types import Array
from ...engine.trace import Trace
from ..graph.text import cut_all, wrapped
from ..grids import cell_text
from .figures import ACCENT, INK, MUTED, NAN, WARNING, add_axes, new_figure, plain
from .values import BAR, draw_histogram, oddities

_ROWS = 15
_MOST_COLUMNS = 24
_ROW_INCHES, _COLUMN_INCHES, _HISTOGRAM_INCHES = 0.21, 0.92, 0.55


def scores(trace: Trace, *, rows: Iterable[Any] | int | None = None, pins: Iterable[str] = ()) -> Figure:
    """A column for each sub-score, with a bar for each of `rows`, which are by default the best few.

    Where that leaves candidates out, a histogram of them all stands above each column.
    """
    trace = as_trace(trace, "gt.plot.scores")
    every = score_columns(trace, pins, most=_MOST_COLUMNS)
    columns = [(each, each.values) for each in every if each.values is not None and is_numeric(each.values)]
    if not columns:
        raise InputError("No sub-score or output has numbers to plot yet. Run the program to its end first.")
    count = candidate_count(trace)
    ranks = columns.pop()[1] if columns[-1][0].role == "rank" else np.arange(count)
    best = np.argsort(numbers(ranks), kind="stable")[:_ROWS]
    wanted = best if rows is None else [rows] if isinstance(rows, str | int) else rows
    chosen = [row_position(trace, row) for row in wanted]
    left_out = len(columns) - _MOST_COLUMNS
    del columns[_MOST_COLUMNS - 1 : -1]
    heights = [_HISTOGRAM_INCHES] * (len(chosen) < count) + [_ROW_INCHES * max(len(chosen), 2)]
    figure = new_figure(max(1.3 + _COLUMN_INCHES * len(columns), 4), 1.3 + sum(heights))
    grid = figure.add_gridspec(len(heights), len(columns), height_ratios=heights)
    for index, (column, values) in enumerate(columns):
        top = add_axes(figure, grid[0, index]) if len(heights) > 1 else None
        bars = add_axes(figure, grid[-1, index])
        title = plain("\n".join(wrapped(column.label, 13, 4)))
        (top or bars).set_title(title, loc="left", fontsize=8, color=ACCENT if column.role == "score" else INK)
        if top is not None:
            _draw_spread(top, values, "" if index else f"all {count:,}")
        _draw_bars(bars, values[chosen], ACCENT if column.role == "score" else BAR)
        bars.set_yticks([])
        if index == 0:
            names = cut_all([trace.inputs.row_name(row) for row in chosen], 28)
            bars.set_yticks(range(len(names)), [plain(name) for name in names], fontsize=8)
    if left_out > 0:
        figure.supxlabel(f"and {counted(left_out, 'more column')}", fontsize=8, color=MUTED)
    return figure


def _draw_spread(axes: Axes, values: Array, label: str) -> None:
    draw_histogram(axes, values)
    if values.dtype != bool:
        axes.xaxis.set_major_locator(MaxNLocator(2))
        axes.xaxis.set_major_formatter(lambda at, _: cell_text(float(at), 3))
    axes.set_yticks([])
    axes.set_ylabel(label, rotation=0, ha="right", va="center", fontsize=8)
    axes.set_xlabel(oddities(values).replace("  ", "\n"), fontsize=7, color=NAN, labelpad=1)
    axes.tick_params(labelsize=7)
    axes.spines["left"].set_visible(False)


def _draw_bars(axes: Axes, values: Array, colour: str) -> None:
    """Bars take the left of the column, and numbers its right."""
    reals = numbers(values)
    lengths = np.where(np.isfinite(reals), reals, 0)
    low, high = lengths.min(initial=0), lengths.max(initial=0)
    is_flag = values.dtype == bool
    axes.barh(range(len(values)), lengths * (not is_flag), 0.6, color=colour)
    axes.set(xlim=(low, low + 2.3 * (high - low or 1)), ylim=(max(len(values), 2) - 0.5, -0.5), xticks=[])
    if low < 0:
        axes.axvline(0, color=MUTED, linewidth=0.6)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0)
    for row, (cell, number) in enumerate(zip(values, reals, strict=True)):
        text, tone = cell_text(cell, 3), MUTED if cell is np.ma.masked or not number else INK
        if cell is not np.ma.masked and not np.isfinite(number):
            text, tone = (f"✕ {text}", NAN) if np.isnan(number) else (f"▲ {text}", WARNING)
        elif cell is not np.ma.masked and is_flag:
            text = f"{'●' if cell else '○'} {text}"
        x, side = (0.06, "left") if is_flag else (1, "right")
        axes.text(x, row, text, transform=axes.get_yaxis_transform(), ha=side, va="center", fontsize=7.5, color=tone)
