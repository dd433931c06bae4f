"""The sub-score table's columns as they are shown: with bars, a summary, and what differs from the baseline."""

from typing import Any

import numpy as np

from ...analysis.scores import Column, score_columns
from ...core.numbers import is_numeric, number_text
from ...core.types import Array
from ..grids import cell_text
from ..session import Session
from ..summaries import differing

_MOST_COLUMNS = 120
MOST_COLUMNS_A_VALUE = 16


class ShownColumn:
    """A column beside its counterpart in the baseline run, with what its bars are scaled by."""

    def __init__(self, column: Column, other: Array | None, is_edited: bool) -> None:
        self.column, self._other, self._other_name = column, other, "was" if is_edited else "fp32:"
        values = column.values
        self.numbers: Array | None = None
        """The cells in fp64, with NaN for unknown ones."""
        self.changed = np.zeros((), bool)
        self._low = self._width = 0.0
        if values is None or not is_numeric(values):
            return
        self.numbers = np.ma.filled(values.astype(np.float64), np.nan)
        finite = self._finite = self.numbers[np.isfinite(self.numbers)]
        if values.dtype != bool and column.role != "rank" and len(values) > 1:
            self._low = float(finite.min(initial=0))
            self._width = float(finite.max(initial=0)) - self._low
        if other is not None and is_numeric(other) and other.shape == values.shape:
            self.changed = differing(values, other, past_rounding=not is_edited)

    def header(self) -> dict[str, Any]:
        column = self.column
        return {
            "label": column.label,
            "name": column.name,
            "role": column.role,
            "ready": column.values is not None,
            "summary": self._summary(),
            "zero": self._fraction(0.0),
            "changed": int(self.changed.sum()),
        }

    def cell(self, row: int) -> list[Any] | None:
        """Its text, where its bar ends, and what the baseline has if that differs."""
        if self.column.values is None:
            return None
        bar = None if self.numbers is None else self._fraction(float(self.numbers[row]))
        differs = self._other is not None and self.changed.ndim and self.changed[row]
        note = f"{self._other_name} {cell_text(self._other[row])}" if differs and self._other is not None else None
        return [cell_text(self.column.values[row]), bar, note]

    def _fraction(self, number: float) -> float | None:
        return round((number - self._low) / self._width, 3) if 0 < self._width < np.inf > abs(number) else None

    def _summary(self) -> str:
        values = self.column.values
        if values is None or self.numbers is None:
            return ""
        if values.dtype == bool:
            return f"{int(self._finite.sum()):,} true"
        if not self._finite.size:
            return ""
        return " to ".join(
            dict.fromkeys(number_text(float(end), 3) for end in (self._finite.min(), self._finite.max()))
        )


def columns(session: Session) -> list[ShownColumn]:
    trace, baseline = session.trace, session.baseline

    def build() -> list[ShownColumn]:
        ours = score_columns(trace, session.pins, MOST_COLUMNS_A_VALUE)
        theirs = [] if baseline is None else score_columns(baseline, session.pins, MOST_COLUMNS_A_VALUE)
        others = {column.label: column.values for column in theirs}
        kept = [each for at, each in enumerate(ours) if at < _MOST_COLUMNS or each.role in ("pin", "score", "rank")]
        return [ShownColumn(column, others.get(column.label), bool(session.stepper.edits)) for column in kept]

    born = [trace.born(name) for name in (*session.program.watched, *session.pins)]
    return session.memo("columns", (trace.execution, session.mode, session.pins, born), build)
