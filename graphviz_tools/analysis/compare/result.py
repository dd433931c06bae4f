"""What a comparison found."""

from __future__ import annotations

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from ...core.findings import brief, counted, html_table
from ...core.numbers import number_text
from ...engine.trace import Trace
from .measures import Measure, Tolerance

if TYPE_CHECKING:
    import pandas as pd

HEADER = ("status", "largest error", "relative", "PSNR (dB)", "cells that differ")
_SHOWN_ROWS = 12
_ROWS_BEFORE = 2


@dataclass(frozen=True)
class Row:
    name: str
    """What the user knows it by: our value's name, or a module's path."""
    theirs: str
    value: str | None
    """Our value; None for a module that was fused away."""
    measure: Measure | None
    position: int = 0
    """The step that made our value."""

    @property
    def status(self) -> Literal["equal", "close", "differs", "fused"]:
        if self.measure is None:
            return "fused"
        return "differs" if self.measure.differing else "close" if self.measure.max_abs else "equal"

    @property
    def other_name(self) -> str:
        """The name on the side that `name` is not from."""
        return self.theirs if self.name == self.value else self.value or ""

    def texts(self) -> tuple[str, ...]:
        """Its cells under `HEADER`."""
        if (measure := self.measure) is None:
            return self.status, "", "", "", ""
        errors = (number_text(error, 3) for error in (measure.max_abs, measure.max_rel))
        psnr = f"{measure.psnr:.1f}" if np.isfinite(measure.psnr) else ""
        return self.status, *errors, psnr, f"{measure.differing:,} of {measure.cells:,}" * bool(measure.differing)


class Unpaired(NamedTuple):
    """Names that have no counterpart, or whose value could not be computed on one side."""

    ours: list[str]
    theirs: list[str]


class Comparison:
    """`gt.plot.errors(comparison)` draws the error of each op."""

    def __init__(
        self,
        trace: Trace,
        rows: Sequence[Row],
        tolerance: Tolerance,
        ours: list[str],
        theirs: list[str],
        noun: str = "value",
    ) -> None:
        self.trace, self.rows, self.tolerance, self.noun = trace, list(rows), tolerance, noun
        self.unpaired = Unpaired(ours, theirs)
        self._differing = [row for row in rows if row.status == "differs"]

    @property
    def first(self) -> str | None:
        """The first value, or module, to differ by more than the tolerance."""
        return self._differing[0].name if self._differing else None

    @property
    def table(self) -> pd.DataFrame:
        """A row for each pair, in the order of the run."""
        import pandas as pd

        def figures(measure: Measure | None) -> tuple[float | None, ...]:
            if measure is None:
                return np.nan, np.nan, np.nan, None, None
            return measure.max_abs, measure.max_rel, measure.psnr, measure.differing, measure.cells

        return pd.DataFrame(
            [(row.other_name, row.status, *figures(row.measure)) for row in self.rows],
            pd.Index([row.name for row in self.rows], name=self.noun),
            ["paired_with", "status", "max_abs_error", "max_rel_error", "psnr", "differing", "cells"],
        ).astype({"differing": "Int64", "cells": "Int64"})

    @property
    def summary(self) -> str:
        """The outcome in a few sentences."""
        compared = counted(sum(row.status != "fused" for row in self.rows), self.noun)
        if all(row.status == "fused" for row in self.rows):
            return "Nothing was compared, since no names could be paired. Pair some with pairs={ours: theirs}."
        if not self._differing:
            return f"No difference in {compared} ({self._strictness})."
        first, program = self._differing[0], self.trace.program
        assert first.measure is not None and first.value is not None
        op = program.producers.get(first.value)
        what = "a constant" if first.value in program.constants else "an input" if op is None else op.type
        step = f", step {first.position}" if first.position else ""
        return (
            f"The first {self.noun} to differ is {first.name} ({what}{step}): "
            f"{first.measure.example}{self._candidate(first)}. "
            f"In all, {len(self._differing):,} of {compared} {'differ' if self._differing[1:] else 'differs'} "
            f"({self._strictness})."
        )

    def _candidate(self, row: Row) -> str:
        inputs, cell = self.trace.inputs, row.measure.cell if row.measure else ()
        value = None if row.value is None or row.value in self.trace.program.constants else self.trace.peek(row.value)
        has_rows = isinstance(value, np.ndarray) and value.shape[:1] == (inputs.rows,) and inputs.ids is not None
        return f", for {inputs.row_name(int(cell[0]))}" if has_rows and cell else ""

    @property
    def _strictness(self) -> str:
        types = [self.trace.program.types[row.value] for row in self.rows if row.value]
        is_exact = not self.tolerance.atol and all(type_.is_integer or type_.element == "bool" for type_ in types)
        return "bit for bit" if is_exact else str(self.tolerance)

    @property
    def remarks(self) -> list[str]:
        """What was not compared, in a sentence for each reason."""
        lists = {
            "Fused into other ops": [row.name for row in self.rows if row.status == "fused"],
            "Ours, not paired": self.unpaired.ours,
            "Theirs, not paired": self.unpaired.theirs,
        }
        return [f"{title}: {brief(names, 8)}." for title, names in lists.items() if names]

    def _excerpt(self) -> tuple[list[tuple[str, ...]], list[str]]:
        """The rows to show: those that differ, after the last few that do not; or else the least alike."""
        if len(self.rows) <= _SHOWN_ROWS:
            shown = self.rows
        elif self._differing:
            start = self.rows.index(self._differing[0])
            shown = [*self.rows[max(start - _ROWS_BEFORE, 0) : start], *self._differing][:_SHOWN_ROWS]
        else:
            shown = sorted(self.rows, key=lambda row: -(row.measure or Measure()).noise)[: _SHOWN_ROWS // 2]
        more = [f"{len(self.rows) - len(shown):,} more in .table."] * (len(shown) < len(self.rows))
        return [(row.name, *row.texts()) for row in shown], more + self.remarks

    def __repr__(self) -> str:
        rows, remarks = self._excerpt()
        table = [(self.noun, *HEADER), *rows] if rows else []
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        return "\n".join([self.summary, *lines, *remarks])

    def _repr_html_(self) -> str:
        def paragraph(text: str) -> str:
            return f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(text)}</p>'

        rows, remarks = self._excerpt()
        table = html_table((self.noun, *HEADER), rows) if rows else ""
        return paragraph(self.summary) + table + "".join(map(paragraph, remarks))
