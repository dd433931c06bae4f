"""The figure of error by op, for an audit or a comparison."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...analysis.audit import Audit
from ...analysis.compare import Comparison
from ...analysis.compare.result import Row
from ...core.errors import InputError
from ..grids import cut_end
from .figures import ACCENT, INK, LINE, MUTED, NAN, WARNING, add_axes, new_figure, plain

_MOST_NAMED = 3
_FEW_ROWS = 150


def errors(result: Audit | Comparison) -> Figure:
    """The error of each op's result, in the order of the run. It takes the result of `gt.audit` or `gt.compare`."""
    if not isinstance(result, Audit | Comparison):
        raise InputError(f"errors takes the result of gt.audit or gt.compare, not {type(result).__name__}.")
    comparison = result.comparison if isinstance(result, Audit) else result
    rows = [row for row in comparison.rows if row.measure]
    noises = [row.measure.noise for row in rows if row.measure]
    powers = [math.log10(noise) for noise in noises if 0 < noise < math.inf] or [-3.0]
    floor, ceiling = math.floor(min(powers) - 0.2) - 1, math.ceil(max(powers) + 0.2) + 1
    heights = [min(math.log10(noise), ceiling) if noise else floor for noise in noises]

    figure = new_figure()
    axes = add_axes(figure)
    is_few = len(rows) <= _FEW_ROWS
    if is_few:
        axes.vlines(range(len(rows)), floor, heights, color=LINE, linewidth=0.7)
    looks = {"equal": ("|", MUTED), "close": ("o", ACCENT), "differs": ("^", WARNING), "NaN or inf": ("X", NAN)}
    kinds = ["NaN or inf" if noise == math.inf else row.status for row, noise in zip(rows, noises, strict=True)]
    for kind, (marker, colour) in looks.items():
        if places := [at for at, each in enumerate(kinds) if each == kind]:
            size = 26 if is_few else 8
            axes.scatter(places, [heights[at] for at in places], size, colour, marker=marker, label=kind, zorder=3)
    _name_causes(axes, result, rows, heights)

    ticks = range(floor + 1, ceiling, 1 + (ceiling - floor) // 8)
    axes.set_yticks([floor, *ticks, ceiling], ["0", *(f"$10^{{{power}}}$" for power in ticks), "∞"])
    axes.set_ylim(floor - 0.3, ceiling + (ceiling - floor) * 0.3)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(f"{comparison.noun}s in the order of the run")
    axes.set_ylabel("RMS error / largest value")
    if rows:
        figure.legend(loc="outside upper right", ncols=4, frameon=False, fontsize=8.5, labelcolor=INK)
    return figure


def _name_causes(axes: Axes, result: Audit | Comparison, rows: list[Row], heights: list[float]) -> None:
    """The ops that an audit blames, or the first to differ. Each name has a line of its own, so none overlap."""
    comparison = result.comparison if isinstance(result, Audit) else result
    blamed = {each.op for each in result if each.severity != "note"} if isinstance(result, Audit) else set()
    named = [at for at, row in enumerate(rows) if row.name in (blamed or {comparison.first})][:_MOST_NAMED]
    for line, at in enumerate(named):
        title = plain(cut_end(comparison.trace.program.shown.get(rows[at].name, rows[at].name), 48))
        axes.annotate(
            title,
            (at, heights[at]),
            (at, 1 - 0.07 * line),
            textcoords=("data", "axes fraction"),
            ha="left" if at < 0.7 * len(rows) else "right",
            va="top",
            fontsize=8.5,
            color=INK,
            arrowprops={"arrowstyle": "-", "color": MUTED, "linewidth": 0.7, "relpos": (at >= 0.7 * len(rows), 0)},
        )
