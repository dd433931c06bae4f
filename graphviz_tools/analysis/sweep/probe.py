"""Evaluating one candidate with many values of one feature."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import InputError, did_you_mean
from ...core.numbers import is_numeric, widen
from ...core.types import Array, shape_text
from ...engine.overrides import Index, Override
from ...engine.trace import Trace
from ..cells import chosen_cells, shape_of, split_label
from ..scores import candidate_count, ranks

_TRIALS = 4


class Spot(NamedTuple):
    """One cell of a value."""

    name: str
    at: Index


def feature_cell(trace: Trace, feature: Any, row: int) -> Spot:
    """The cell that a user means by a column's header, a value's name, "name[column]" or (name, column)."""
    for name, columns in trace.inputs.features.items():
        if isinstance(feature, str) and feature in columns:
            within = (columns.index(feature),) if len(shape_of(trace.value(name))) > 1 else None
            return Spot(name, chosen_cells(trace, name, row, within))
    name, index = feature if isinstance(feature, tuple) and len(feature) == 2 else split_label(trace.program, feature)
    if not isinstance(name, str) or not trace.program.knows(name):
        known = [*(each for columns in trace.inputs.features.values() for each in columns), *trace.program.inputs]
        raise InputError(
            f"There is no feature or value {name!r}.{did_you_mean(name, known)} "
            "Give a column's header, a value's name, or (input name, column)."
        )
    return only_cell(trace, trace.program.resolve(name), row, index)


def only_cell(trace: Trace, name: str, row: int, index: Any) -> Spot:
    """A candidate's one cell of a value."""
    shape, start = shape_of(trace.value(name)), chosen_cells(trace, name, row, index)
    if any(size != 1 for size in shape[len(start) :]):
        raise InputError(f'{name} has shape {shape_text(shape)}, so say which of its cells, as in "{name}[0]".')
    return Spot(name, (*start, *[0] * (len(shape) - len(start))))


def numbers(value: Any) -> Array:
    """A value in fp64, which holds every cell that a sweep compares. What is unknown or no number is NaN."""
    value = np.asarray(value) if isinstance(value, float | int) else value
    return (
        np.ma.filled(np.asanyarray(widen(value)).astype(np.float64), np.nan) if is_numeric(value) else np.array(np.nan)
    )


class Probe:
    """Gives some cells of a candidate, and then its rank, for values of the swept cell.

    Where the candidates do not affect each other, every row of a run tries another value, which saves most runs.
    """

    def __init__(self, trace: Trace, swept: Spot, watched: Sequence[Spot], row: int, trials: Array) -> None:
        self._trace, self._swept, self._watched, self._row = trace, swept, watched, row
        self._rows = candidate_count(trace)
        self._others = np.delete(self._scores(trace), row)
        self.width = self._rows if self._can_fill_rows(trials) else 1
        """How many values one run tries."""

    def __call__(self, xs: Array) -> Array:
        if self.width == 1:
            return np.array([self._alone(x)[0] for x in xs]).reshape(len(xs), -1)
        return np.concatenate([self._together(xs[at : at + self.width]) for at in range(0, len(xs), self.width)])

    def _can_fill_rows(self, xs: Array) -> bool:
        program, overrides = self._trace.program, self._trace.execution.settings.overrides
        is_by_row = all(
            spot.at[:1] == (self._row,) and self._has_rows(spot.name) for spot in (self._swept, *self._watched)
        )
        is_plain = all(name in program.body.params or name in program.constants for name in overrides)
        if self._rows < 2 or not is_by_row or not is_plain or self._swept.name not in program.body.params:
            return False
        trials = xs[np.linspace(0, len(xs) - 1, min(_TRIALS, self._rows)).astype(int)]
        return all(
            np.array_equal(cells, together, equal_nan=True) and np.array_equal(others, self._others, equal_nan=True)
            for (cells, others), together in zip(map(self._alone, trials), self._together(trials), strict=True)
        )

    def _has_rows(self, name: str) -> bool:
        return shape_of(self._trace.peek(name))[:1] == (self._rows,)

    def _run(self, overrides: dict[str, Override]) -> Trace:
        settings = self._trace.execution.settings
        return self._trace.rerun(dataclasses.replace(settings, overrides={**settings.overrides, **overrides}))

    def _alone(self, x: Any) -> tuple[Array, Array]:
        """The watched cells and the rank, and the scores of the other candidates."""
        name, index = self._swept
        earlier = self._trace.execution.settings.overrides.get(name, Override())
        run = self._run({name: earlier.then(Override(cells={index: x}))})
        scores = self._scores(run)
        cells = [self._cells(run, spot.name, spot.at) for spot in self._watched]
        return np.array([*cells, ranks(scores)[self._row]], np.float64), np.delete(scores, self._row)

    def _together(self, xs: Array) -> Array:
        program, index = self._trace.program, (slice(len(xs)), *self._swept.at[1:])
        tables = {
            name: self._trace.value(name)[[self._row] * self._rows]
            for name in program.body.params
            if self._has_rows(name)
        }
        with np.errstate(all="ignore"):
            tables[self._swept.name][index] = xs
        run = self._run({name: Override(table) for name, table in tables.items()})
        cells = [self._cells(run, spot.name, (slice(len(xs)), *spot.at[1:])) for spot in self._watched]
        ranked = np.searchsorted(np.sort(-self._others), -self._scores(run)[: len(xs)]) + 1
        return np.column_stack([np.broadcast_to(column, len(xs)) for column in (*cells, ranked)])

    def _scores(self, run: Trace) -> Array:
        scores = numbers(run.peek(run.program.score) if run.program.score else None).ravel()
        return scores if scores.size == self._rows else np.full(self._rows, np.nan)

    @staticmethod
    def _cells(run: Trace, name: str, index: tuple[Any, ...]) -> Any:
        try:
            return numbers(run.peek(name))[index]
        except IndexError:
            return np.nan
