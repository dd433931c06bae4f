"""Finding the exact points at which a sub-score flips or a rank changes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.expr import Apply, Const
from ...core.findings import counted
from ...core.numbers import is_float, is_numeric, number_text
from ...core.types import Array, integer_range
from ...engine.trace import Trace
from ..cells import as_trace, fp32_twin, row_position, shape_of, split_label
from ..formulas.parts import Part, parts_in
from ..formulas.printer import COMPARISONS
from ..formulas.writing import Writer, value_named
from ..scores import candidate_count, score_columns
from ..sheets import Sheet, Table
from .probe import Probe, Spot, feature_cell, numbers, only_cell

_MOST_LEVELS = 4
"""A number that takes no more values than this is a switch, whose every change is a flip."""
_MOST_FLIPS = 96
_MOST_COLUMNS = 16
_SHOWN_FLIPS = 24
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Flip:
    """As the feature rises to `at`, a sub-score or the rank goes from `before` to `after`."""

    label: str
    """A sub-score's label, or "rank"."""
    precision: str
    at: Any
    below: Any
    """The next lower number of the feature's type: the last that gives `before`."""
    before: Any
    after: Any


@dataclass(frozen=True)
class Curve:
    """A sweep in one precision."""

    x: Array
    values: Array
    ranks: Array | None


@dataclass(frozen=True, repr=False)
class Sweep:
    """What `gt.sweep` found. `gt.plot.sweep` draws it."""

    feature: str
    label: str
    """The value that was followed."""
    candidate: str
    now: float
    """The candidate's own value of the feature."""
    curves: Mapping[str, Curve]
    """By precision."""
    flips: tuple[Flip, ...]
    """In rising order."""
    complete: bool = True
    """False if there were too many flips, so that only those nearest to `now` are listed."""

    @property
    def answer(self) -> str:
        first = next(iter(self.curves))
        own = [flip for flip in self.flips if flip.precision == first]
        lifts = [
            (abs(x - self.now), f"{self.feature} {word} to {number_text(x)} lifts the rank from {old} to {new}")
            for flip in own
            if flip.label == "rank"
            for word, x, old, new in [
                ("up", flip.at, flip.before, flip.after)
                if flip.at > self.now
                else ("down", flip.below, flip.after, flip.before)
            ]
            if new < old
        ]
        if lifts and not math.isnan(self.now):
            return min(lifts)[1]
        x = self.curves[first].x
        return f"{counted(len(own), 'flip')} between {number_text(x[0], 6)} and {number_text(x[-1], 6)}"

    def nearest(self, most: int) -> list[Flip]:
        """Up to `most` flips, in rising order: those of sub-scores first, then the nearest changes of rank."""
        ranked = sorted(self.flips, key=lambda flip: (flip.label == "rank", np.nan_to_num(abs(flip.at - self.now))))
        kept = set(map(id, ranked[:most]))
        return [flip for flip in self.flips if id(flip) in kept]

    def _sheet(self) -> Sheet:
        rows = [
            (
                flip.label,
                flip.precision,
                f"{number_text(flip.before, 5)} → {number_text(flip.after, 5)}",
                number_text(flip.at),
            )
            for flip in self.nearest(_SHOWN_FLIPS)
        ]
        more = f"{len(self.flips) - len(rows)} more are in .flips." if len(self.flips) > len(rows) else ""
        cut = "" if self.complete else "There are more flips further away. Narrow between= to find them."
        subject = f"{self.label} of {self.candidate} against {self.feature}, now {number_text(self.now, 6)}"
        table = Table(("what", "precision", "change", f"from {self.feature}"), rows, 3) if rows else ""
        return Sheet(subject, self.answer, [table, more, cut])

    def __repr__(self) -> str:
        return self._sheet().text()

    def _repr_html_(self) -> str:
        return self._sheet().html()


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
    program, writer, row = trace.program, Writer(trace), row_position(trace, row)
    if not isinstance(points, int) or not 2 <= points <= 100_000:
        raise InputError(f"points is a whole number from 2 to 100,000, not {points!r}.")
    swept = feature if isinstance(feature, Spot) else feature_cell(trace, feature, row)
    if not is_numeric(trace.value(swept.name)):
        raise InputError(f"{swept.name} holds no plain numbers, so it cannot be swept.")
    name, index = split_label(program, name)
    target = only_cell(trace, value_named(program, name), row, index)
    reached = program.downstream([program.node(swept.name)])
    watched = {target: _label(writer, trace, target)} | {
        spot: column.label
        for column in score_columns(trace, most=_MOST_COLUMNS)
        if column.role in ("sub_score", "output") and program.node(column.name) in reached
        if shape_of(trace.peek(column.name))[:1] == (candidate_count(trace),) or not shape_of(trace.peek(column.name))
        for spot in [Spot(column.name, (row, *column.index) if shape_of(trace.peek(column.name)) else ())]
    }
    grid = _grid(trace, writer, swept, between, points)
    searches = {
        run.precision: _Search(run, swept, watched, row, grid) for run in (trace, fp32_twin(trace)) if run is not None
    }
    flips = sorted((flip for search in searches.values() for flip in search.flips()), key=lambda flip: float(flip.at))
    return Sweep(
        _label(writer, trace, swept),
        watched[target],
        trace.inputs.row_name(row),
        float(numbers(trace.value(swept.name))[swept.at]),
        {precision: search.curve() for precision, search in searches.items()},
        tuple(flips),
        all(search.complete for search in searches.values()),
    )


def _label(writer: Writer, trace: Trace, spot: Spot) -> str:
    width = writer.parts.width(spot.name)
    if width is not None or len(spot.at) < 2:
        return writer.names.part(Part(spot.name, spot.at[-1] if (width or 0) > 1 else None))
    return writer.names.cell(spot.name, spot.at)


def _thresholds(writer: Writer, swept: Spot) -> Iterator[float]:
    """The numbers that the program compares the swept feature with, once it is cast or cleaned."""
    program, parts = writer.program, writer.parts
    for node in program.downstream([program.node(swept.name)]) - program.fold_of.keys():
        tree = parts.define(Part(node)) if node in program.producers else None
        if not isinstance(tree, Apply) or tree.function not in COMPARISONS:
            continue
        source = list(parts_in(tree))
        while len(source) == 1 and source[0].name != swept.name and (inner := parts.define(source[0])) is not None:
            is_copy = not isinstance(inner, Apply) or inner.function in ("cast", "nan_to_num", "clip", "min", "max")
            source = (
                [each for each in parts_in(inner) if parts.formula(each.name) or each.name == swept.name]
                if is_copy
                else []
            )
        if len(source) == 1 and source[0].name == swept.name and source[0].column in (None, *swept.at[-1:]):
            yield from (
                float(cell) for arg in tree.args if isinstance(arg, Const) for cell in numbers(arg.value).ravel()
            )


def _grid(trace: Trace, writer: Writer, swept: Spot, between: Any, points: int) -> Array:
    """The values to try first, in the finest type that a user's number has."""
    value, type_ = trace.value(swept.name), trace.program.types[swept.name]
    known = numbers(value)[(slice(None), *swept.at[1:]) if swept.at else ()].ravel()
    marks = np.array([each for each in _thresholds(writer, swept) if abs(each) < _LARGEST])
    if between is None:
        known = known[np.abs(known) < _LARGEST]
        low, high = (known.min(), known.max()) if known.size else (0.0, 0.0)
        low, high = (low, high) if low < high else (low - max(abs(low), 1), high + max(abs(high), 1))
        margin = np.maximum(np.abs(marks) / 10, 1)
        low = min([low, *(marks - margin)[marks <= low]])
        high = max([high, *(marks + margin)[marks >= high]])
    else:
        ends = numbers(np.asarray(between))
        if ends.shape != (2,) or not -_LARGEST <= ends[0] < ends[1] <= _LARGEST:
            raise InputError(f"between is a pair of finite numbers, the lower first, not {between!r}.")
        low, high = ends
    xs = np.concatenate([np.linspace(low, high, points), marks, [numbers(value)[swept.at]]])
    xs = xs[(low <= xs) & (xs <= high)]
    if is_float(value):
        return np.unique(xs.astype(np.float64 if value.dtype == np.float64 else np.float32))
    least, most = integer_range(type_.element) if type_.is_integer else (0, 1)
    return np.unique(np.clip(np.round(xs), least, min(most, 2**62)).astype(np.int64))


def _between(low: Any, high: Any, count: int) -> list[Any]:
    """Up to `count` numbers of the type, spread evenly over those that lie between two."""
    if not is_float(low):
        return sorted(
            {int(low) + (int(high) - int(low)) * step // (count + 1) for step in range(1, count + 1)} - {int(low)}
        )
    # Floats of one sign are ordered as their bits are.
    bits = np.dtype(f"i{low.dtype.itemsize}")
    ends = (int(np.abs(end).view(bits)) * (-1 if end < 0 else 1) for end in (low, high))
    inner = np.array(_between(*ends, count), bits)
    return list(np.copysign(np.abs(inner).view(low.dtype), inner).astype(low.dtype))


class _Search:
    """Narrows every interval over which something changes, until its ends are neighbours."""

    def __init__(self, trace: Trace, swept: Spot, watched: Mapping[Spot, str], row: int, grid: Array) -> None:
        self._precision, self._labels = trace.precision, [*watched.values(), "rank"]
        self._is_test = [getattr(trace.peek(spot.name), "dtype", None) == np.bool_ for spot in watched]
        self._has_rank = trace.program.score is not None and candidate_count(trace) > 1
        probe, now = (
            Probe(trace, swept, list(watched), row, grid),
            np.nan_to_num(numbers(trace.value(swept.name))[swept.at]),
        )
        self._x, self._cells = grid, probe(grid)
        levels = np.array([len(np.unique(column)) for column in self._cells.T])
        self._is_switch = (levels <= _MOST_LEVELS) & (levels < len(grid) / 4)
        self._is_switch[-1] = True
        self._is_switch[:-1] |= self._is_test
        self.complete = True
        while True:
            changes = self._changes()
            starts = sorted(
                np.flatnonzero(changes.any(axis=1)), key=lambda at: (not changes[at, :-1].any(), abs(self._x[at] - now))
            )
            self.complete &= len(starts) <= _MOST_FLIPS
            wide = [at for at in starts[:_MOST_FLIPS] if _between(*self._x[at : at + 2], 1)]
            if not wide:
                break
            count = min(max(probe.width // len(wide), 1), 63)
            fresh = np.array([x for at in wide for x in _between(*self._x[at : at + 2], count)], grid.dtype)
            order = np.argsort(np.concatenate([self._x, fresh]), kind="stable")
            self._x, self._cells = (
                np.concatenate([self._x, fresh])[order],
                np.concatenate([self._cells, probe(fresh)])[order],
            )
            self._is_switch[:-1] &= [len(np.unique(column)) <= _MOST_LEVELS for column in self._cells.T[:-1]]

    def curve(self) -> Curve:
        return Curve(self._x, self._cells[:, 0], self._cells[:, -1].astype(int) if self._has_rank else None)

    def flips(self) -> Iterator[Flip]:
        for at, column in np.argwhere(self._changes()):
            below, x = self._x[at : at + 2]
            if not _between(below, x, 1):
                kind = int if column == len(self._is_test) else bool if self._is_test[column] else float
                before, after = (cell if np.isnan(cell) else kind(cell) for cell in self._cells[at : at + 2, column])
                yield Flip(self._labels[column], self._precision, x, below, before, after)

    def _changes(self) -> Array:
        """For each interval, which columns change: a switch in any way, a number into or out of NaN or inf."""
        states = np.where(self._is_switch | ~np.isfinite(self._cells), self._cells, 0)
        states[:, -1] *= self._has_rank
        changes: Array = (states[1:] != states[:-1]) & ~(np.isnan(states[1:]) & np.isnan(states[:-1]))
        return changes
