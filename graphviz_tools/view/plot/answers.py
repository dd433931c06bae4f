"""Figures of the gap between two candidates, and of a sweep."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...analysis.cells import value_text
from ...analysis.sheets import signed_text
from ...analysis.sweep.result import RANK, Sweep
from ...analysis.why import Gap
from ...analysis.why.gap import levels
from ...core.errors import InputError
from ...core.numbers import number_text
from ..grids import cut_end
from .figures import ACCENT, INK, LINE, MUTED, NAN, WARNING, add_axes, new_figure, plain

_STYLES: tuple[dict[str, Any], ...] = (
    {"color": ACCENT, "linewidth": 2},
    {"color": INK, "linewidth": 1.2, "linestyle": (0, (4, 3))},
)
_MOST_MARKED_FLIPS = 6


def waterfall(gap: Gap) -> Figure:
    """The way from one candidate's score to another's, a bar for each sub-score. It takes `gt.why(..., versus=)`."""
    if not isinstance(gap, Gap):
        raise InputError(f"waterfall takes the result of gt.why(trace, row=, versus=), not {type(gap).__name__}.")
    bars = levels(gap)
    figure = new_figure(height=1.3 + 0.28 * (len(bars) + 2))
    axes = add_axes(figure)
    for at, (share, (start, end)) in enumerate(zip(gap.shares, bars, strict=True), 1):
        axes.barh(at, end - start, 0.62, start, color=ACCENT if end >= start else WARNING)
        axes.plot([start, start], [at - 1, at], color=LINE, linewidth=0.8, zorder=0)
        _note(axes, signed_text(share.amount), max(start, end), at)
    ends = (bars[0][0], bars[-1][1]) if bars else (0.0, 0.0)
    axes.plot([ends[1], ends[1]], [len(bars), len(bars) + 1], color=LINE, linewidth=0.8, zorder=0)
    for at, level, score in zip((0, len(bars) + 1), ends, gap.scores[::-1], strict=True):
        axes.plot(level, at, "D", color=INK, markersize=6)
        _note(axes, value_text(score), level, at)
    labels = [gap.candidates[1], *(share.label for share in gap.shares), gap.candidates[0]]
    axes.set_yticks(range(len(labels)), [plain(cut_end(label, 44)) for label in labels])
    for label in axes.get_yticklabels()[:: len(labels) - 1]:
        label.set_fontweight("bold")
    axes.use_sticky_edges = False
    axes.margins(x=0.14)
    axes.invert_yaxis()
    axes.set_xlabel(plain(gap.label))
    figure.suptitle(plain(gap.answer), fontsize=10, color=INK, wrap=True)
    return figure


def sweep(found: Sweep) -> Figure:
    """A value and the rank against one feature, in each precision. It takes the result of `gt.sweep`."""
    if not isinstance(found, Sweep):
        raise InputError(f"sweep takes the result of gt.sweep(trace, feature), not {type(found).__name__}.")
    has_rank = found.rank is not None
    figure = new_figure(height=4.2 if has_rank else 3)
    grid = figure.add_gridspec(1 + has_rank, height_ratios=[3, 2][: 1 + has_rank])
    panes = [add_axes(figure, grid[0])]
    panes += [add_axes(figure, grid[1], sharex=panes[0])] if has_rank else []
    for (precision, curve), style in zip(found.curves.items(), _STYLES, strict=False):
        is_finite = np.isfinite(curve.values)
        panes[0].plot(curve.x, np.where(is_finite, curve.values, np.nan), label=precision, **style)
        if not is_finite.all():
            band: dict[str, Any] = {
                "color": NAN,
                "alpha": 0.15,
                "linewidth": 0,
                "transform": panes[0].get_xaxis_transform(),
            }
            panes[0].fill_between(curve.x, 0, 1, where=~is_finite, label=f"NaN or inf, {precision}", **band)
        if curve.ranks is not None:
            panes[1].step(curve.x, curve.ranks, where="post", **style)
    _mark_flips(panes[0], found)
    low, high = next(iter(found.curves.values())).x[[0, -1]]
    for axes in panes if low <= found.now <= high else ():
        axes.axvline(found.now, color=MUTED, linewidth=1, linestyle=":", label=f"now, {number_text(found.now, 5)}")
    panes[0].set_ylabel(plain(cut_end(found.label, 30)))
    panes[0].legend(frameon=False, fontsize=8.5)
    if has_rank:
        panes[0].tick_params(labelbottom=False)
        panes[1].set_ylabel(RANK)
        panes[1].yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        panes[1].invert_yaxis()
    panes[-1].set_xlabel(plain(f"{found.feature} of {found.candidate}"))
    figure.suptitle(plain(found.answer), fontsize=10, color=INK, wrap=True)
    return figure


def _note(axes: Axes, text: str, x: float, y: float) -> None:
    axes.annotate(text, (x, y), (6, 0), textcoords="offset points", va="center", fontsize=8.5, color=INK)


def _mark_flips(axes: Axes, found: Sweep) -> None:
    """Write where the plotted value jumps, once for flips that lie together."""
    x = next(iter(found.curves.values())).x
    last = -math.inf
    for flip in [flip for flip in found.flips if flip.label == found.label][:_MOST_MARKED_FLIPS]:
        if flip.at - last > (float(x[-1]) - float(x[0])) / 8:
            last = float(flip.at)
            place: dict[str, Any] = {
                "xycoords": ("data", "axes fraction"),
                "textcoords": "offset points",
                "ha": "center",
            }
            axes.annotate(number_text(flip.at), (last, 1), (0, 3), fontsize=8, color=MUTED, **place)
            axes.vlines(last, 0, 1, color=LINE, linewidth=0.8, zorder=0, transform=axes.get_xaxis_transform())
