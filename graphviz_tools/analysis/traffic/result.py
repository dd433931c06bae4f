"""What a scan found."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...core.findings import SEVERITIES, counted, html_table
from ...core.numbers import number_text
from .tally import FindingTally, Tally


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
        turns = itertools.zip_longest(*([row for _, row in each.examples] for each in self._worst_first()))
        rows = {repr(row.reset_index().to_numpy().tolist()): row for turn in turns for row in turn if row is not None}
        return pd.concat(list(rows.values())[: self._tally.worst]) if rows else pd.DataFrame()

    def _worst_first(self) -> list[FindingTally]:
        return sorted(
            self._tally.findings.values(), key=lambda each: (SEVERITIES.index(each.finding.severity), -each.rows)
        )

    def _tables(self) -> list[tuple[tuple[str, ...], list[tuple[str, ...]]]]:
        def share(count: float) -> str:
            return f"{count:,.0f} ({count / self.rows:.1%})" if count else ""

        columns = [
            (
                name,
                f"fires in {share(column.total) or 'no row'}"
                if column.is_filter
                else f"{number_text(column.least, 4)} to {number_text(column.most, 4)}" * bool(column.finite),
                share(column.nan + column.inf),
            )
            for name, column in self._tally.columns.items()
        ]
        findings = [
            (
                f"{each.finding.severity} ({each.finding.kind})",
                each.finding.op or "",
                share(each.rows),
                each.finding.message,
            )
            for each in self._worst_first()
        ]
        tables: list[Any] = [((f"Scan of {counted(self.rows, 'row')}", "values", "NaN or inf"), columns)]
        return tables + [(("finding", "op", "rows", "in the first batch that had it"), findings)] * bool(findings)

    def __repr__(self) -> str:
        return "\n".join(
            "\n  ".join([header[0], *(": ".join(filter(None, row)) for row in rows)]) for header, rows in self._tables()
        )

    def _repr_html_(self) -> str:
        return "".join(html_table(header, rows) for header, rows in self._tables())
