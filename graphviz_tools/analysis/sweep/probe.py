"""Evaluating one candidate with many values of one feature."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.types import Array
from ...engine.overrides import Override
from ...engine.trace import Trace
from ..cells import Spot, numbers, shape_of
from ..scores import candidate_count, ranks

_TRIALS = 4


class Probe:
    """Gives some cells of a candidate, and then its rank, for values of the swept cell.

    Where the candidates do not affect each other, every row of a run tries another value, which saves most runs.
    """

    def __init__(self, trace: Trace, swept: Spot, watched: Sequence[Spot], row: int) -> None:
        self._trace, self._swept, self._watched, self._row = trace, swept, watched, row
        self._rows = candidate_count(trace)
        scores = self._scores(trace)
        self._others = np.delete(scores, row)
        self.rank = int(ranks(scores)[row]) if trace.program.score is not None and self._rows > 1 else None
        self.width = 1
        """How many values one run tries."""

    def calibrate(self, xs: Array) -> None:
        """Find out, with a few of `xs`, whether a run can try many."""
        self.width = self._rows if self._can_fill_rows(xs) else 1

    def __call__(self, xs: Array) -> Array:
        """A row for each of up to `width` values."""
        return self._alone(xs[0])[0][None] if self.width == 1 else self._together(xs)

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
        return self._trace.rerun(self._trace.execution.settings.overriding(overrides))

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
        """NaN where a value has failed, or has come out in another shape."""
        value = numbers(run.peek(name))
        try:
            return value[index] if value.ndim == len(index) else np.nan
        except IndexError:
            return np.nan
