"""Finding the exact points at which a sub-score flips or a rank changes."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.numbers import is_numeric
from ...core.types import Array
from ...engine.trace import Trace
from ..cells import Spot, as_trace, find_feature, fp32_twin, numbers, only_cell, row_position, shape_of
from ..formulas.names import split_label, value_named
from ..formulas.parts import Part
from ..formulas.writing import Writer
from ..scores import candidate_count, score_columns
from .grid import first_values, inner_values
from .probe import Probe
from .result import RANK, Curve, Flip, Sweep

_JUMP = 0.02
"""A number flips where it jumps by this share both of its size and of its range in the sweep."""
_MOST_FLIPS = 96
_MOST_FLIPS_ONE_A_RUN = 16
_MOST_COLUMNS = 16
_MOST_POINTS = 100_000
_MOST_CUTS = 63


def sweep(
    trace: Trace,
    feature: Any,
    name: str | None = None,
    row: Any = 0,
    *,
    between: tuple[float, float] | None = None,
    points: int = 128,
) -> Sweep:
    """Follow a value, by default the score, as one feature of one candidate varies, in declared and fp32 precision.

    `feature` is a column's header, a value's name, or (input name, column). `between` is its range: by default that of
    all the candidates, widened to the thresholds that the program tests it against. Flips are sought between `points`
    even steps and around those thresholds, then narrowed to the exact number.
    """
    trace = as_trace(trace, "gt.sweep").at(math.inf)
    if not isinstance(points, int) or not 2 <= points <= _MOST_POINTS:
        raise InputError(f"points is a whole number from 2 to {_MOST_POINTS:,}, not {points!r}.")
    position = row_position(trace, row)
    label, index = split_label(trace.program, name)
    swept = only_cell(trace, position, *find_feature(trace, feature))
    target = only_cell(trace, position, value_named(trace.program, label), index)
    *_, found = sweeping(trace, swept, target, position, between, points)
    assert found is not None
    return found


def sweeping(trace: Trace, swept: Spot, target: Spot, row: int, between: Any, points: int) -> Iterator[Sweep | None]:
    """Yields None after each run, so that a caller can pause, and last the result. `trace` is finished."""
    for spot in (swept, target):
        if not is_numeric(trace.value(spot.name)):
            raise InputError(f"{spot.name} holds no plain numbers, so it cannot be part of a sweep.")
    writer = Writer(trace)
    watched = {target: _label(writer, target)} | _watched(trace, swept, row)
    xs = first_values(trace, writer.parts, swept, between, points)
    searches = [_Search(run, swept, watched, row) for run in (trace, fp32_twin(trace)) if run is not None]
    for search in searches:
        yield from search.run(xs)
    yield Sweep(
        _label(writer, swept),
        watched[target],
        trace.inputs.row_name(row),
        searches[0].now,
        searches[0].probe.rank,
        {search.precision: search.curve() for search in searches},
        tuple(sorted((flip for search in searches for flip in search.flips()), key=lambda flip: float(flip.at))),
        all(search.complete for search in searches),
    )


def _label(writer: Writer, spot: Spot) -> str:
    width = writer.parts.width(spot.name)
    if width is not None or len(spot.at) < 2:
        return writer.names.part(Part(spot.name, spot.at[-1] if (width or 0) > 1 else None))
    return writer.names.cell(spot.name, spot.at)


def _watched(trace: Trace, swept: Spot, row: int) -> dict[Spot, str]:
    """The candidate's cells of the sub-score table that the swept cell can change."""
    program = trace.program
    reached = program.downstream([program.node(swept.name)])
    watched = {}
    for column in score_columns(trace, most=_MOST_COLUMNS):
        shape = shape_of(trace.peek(column.name))
        is_changed = column.role in ("sub_score", "output") and program.node(column.name) in reached
        if is_changed and column.name != swept.name and shape[:1] in ((), (candidate_count(trace),)):
            watched[Spot(column.name, (row, *column.index) if shape else ())] = column.label
    return watched


class _Search:
    """Narrows every interval over which something jumps, until its ends are neighbours.

    `_cells` has a row for each of `_x`, and a column for each watched cell and then the rank.
    """

    def __init__(self, trace: Trace, swept: Spot, watched: Mapping[Spot, str], row: int) -> None:
        self.precision = trace.precision
        self.probe = Probe(trace, swept, list(watched), row)
        self.now = float(numbers(trace.value(swept.name))[swept.at])
        self.complete = True
        self._labels = [*watched.values(), RANK]
        self._kinds = [*(_kind(trace.peek(spot.name)) for spot in watched), int]
        self._x, self._cells = np.zeros(0), np.zeros((0, len(self._labels)))

    def run(self, xs: Array) -> Iterator[None]:
        self.probe.calibrate(xs)
        self._x = xs[:0]
        while xs.size:
            found = [self._cells]
            for start in range(0, len(xs), self.probe.width):
                found.append(self.probe(xs[start : start + self.probe.width]))
                yield
            self._x, order = np.unique(np.concatenate([self._x, xs]), return_index=True)
            self._cells = np.concatenate(found)[order]
            xs = self._next_values()

    def curve(self) -> Curve:
        return Curve(self._x, self._cells[:, 0], None if self.probe.rank is None else self._cells[:, -1].astype(int))

    def flips(self) -> Iterator[Flip]:
        for at, column in np.argwhere(self._jumps()):
            below, x = self._x[at : at + 2]
            if not inner_values(below, x, 1):
                cells = self._cells[at : at + 2, column].tolist()
                before, after = (self._kinds[column](cell) if math.isfinite(cell) else cell for cell in cells)
                yield Flip(self._labels[column], self.precision, x, below, before, after)

    def _next_values(self) -> Array:
        jumps, most = self._jumps(), _MOST_FLIPS if self.probe.width > 1 else _MOST_FLIPS_ONE_A_RUN
        distance = np.nan_to_num(np.abs(self._x.astype(np.float64) - self.now))
        starts = sorted(np.flatnonzero(jumps.any(axis=1)), key=lambda at: (not jumps[at, :-1].any(), distance[at]))
        self.complete = len(starts) <= most
        wide = [self._x[at : at + 2] for at in starts[:most] if inner_values(self._x[at], self._x[at + 1], 1)]
        count = min(max(self.probe.width // max(len(wide), 1), 1), _MOST_CUTS)
        return np.array([x for low, high in wide for x in inner_values(low, high, count)], self._x.dtype)

    def _jumps(self) -> Array:
        """For each interval, which columns jump: by much, or into or out of NaN or inf. Any change of rank counts."""
        cells, is_finite = self._cells, np.isfinite(self._cells)
        finite = np.ma.MaskedArray(cells, ~is_finite)
        span = np.ma.filled(finite.max(axis=0) - finite.min(axis=0), 0)
        before, after = cells[:-1], cells[1:]
        with np.errstate(invalid="ignore"):
            least = _JUMP * np.maximum(span, np.maximum(np.abs(before), np.abs(after)))
            least[:, -1] = 0
            is_other = (before != after) & ~(np.isnan(before) & np.isnan(after))
            jumps: Array = np.where(is_finite[:-1] & is_finite[1:], np.abs(after - before) > least, is_other)
        return jumps


def _kind(value: Any) -> type:
    return {"b": bool, "i": int, "u": int}.get(value.dtype.kind, float) if is_numeric(value) else float
