"""What a scan found."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...core.findings import SEVERITIES, counted, html_table
from ...core.numbers import number_text
from .tally import ColumnTally, FindingTally, Tally


class Scan:
    def __init__(self, tally: Tally, read_scores: Callable[[], Any]) -> None:
        self._tally, self._read_scores = tally, read_scores

    @property
    def rows(self) -> int:
        return self._tally.rows

    @property
    def scores(self) -> Any:
        """Every row's sub-scores, read into memory now; for a Dask DataFrame, a lazy one."""
        return self._read_scores()

    @property
    def summary(self) -> pd.DataFrame:
        """For each sub-score: how often it fires if it is a filter, its finite range, and its NaNs and infs."""
        rows = {
            name: {
                "fires": int(column.total) if column.is_filter else pd.NA,
                "min": column.least if column.finite else np.nan,
                "mean": column.total / column.finite if column.finite else np.nan,
                "max": column.most if column.finite else np.nan,
                "nan": column.nan,
                "inf": column.inf,
            }
            for name, column in self._tally.columns.items()
        }
        return pd.DataFrame.from_dict(
            rows, orient="index", columns=["fires", "min", "mean", "max", "nan", "inf"]
        ).astype({"fires": "Int64"})

    @property
    def findings(self) -> pd.DataFrame:
        """How many rows each finding touches. Its message describes the first batch that had it."""
        rows = [
            (each.finding.severity, each.finding.kind, each.finding.op, each.rows, each.finding.message)
            for each in self._worst_first()
        ]
        return pd.DataFrame(rows, columns=["severity", "kind", "op", "rows", "message"])

    @property
    def worst(self) -> pd.DataFrame:
        """Rows of the table that the findings touch, each finding taking its turn. Pass it to gt.debug."""
        turns = itertools.zip_longest(*(each.examples for each in self._worst_first()))
        examples = (each.table.iloc[[each.row]] for turn in turns for each in turn if each is not None)
        rows = {repr(row.reset_index().to_numpy().tolist()): row for row in examples}
        return pd.concat(list(rows.values())[: self._tally.worst]) if rows else pd.DataFrame()

    def _worst_first(self) -> list[FindingTally]:
        return sorted(
            self._tally.findings.values(), key=lambda each: (SEVERITIES.index(each.finding.severity), -each.rows)
        )

    def _share(self, rows: float) -> str:
        return f"{counted(int(rows), 'row')} ({rows / self.rows:.1%})"

    def _column_lines(self) -> list[tuple[str, str]]:
        def facts(column: ColumnTally) -> Iterator[str]:
            if column.is_filter:
                yield f"fires in {self._share(column.total)}"
            elif column.finite:
                yield f"from {number_text(column.least, 4)} to {number_text(column.most, 4)}"
            if column.nan + column.inf:
                yield f"NaN or inf in {self._share(column.nan + column.inf)}"

        return [(name, ", ".join(facts(column))) for name, column in self._tally.columns.items()]

    def _finding_lines(self) -> list[tuple[str, str, str]]:
        return [
            (each.finding.heading, self._share(each.rows) if each.rows else "", each.finding.message)
            for each in self._worst_first()
        ]

    def __repr__(self) -> str:
        lines = [f"{name}: {facts}" for name, facts in self._column_lines()]
        lines += [", in ".join(filter(None, line[:2])) + f": {line[2]}" for line in self._finding_lines()]
        return "\n  ".join([f"Scan of {counted(self.rows, 'row')}", *lines])

    def _repr_html_(self) -> str:
        columns = html_table((f"Scan of {counted(self.rows, 'row')}", "values"), self._column_lines())
        findings = self._finding_lines()
        return columns + (html_table(("finding", "touches", "in its first batch"), findings) if findings else "")
