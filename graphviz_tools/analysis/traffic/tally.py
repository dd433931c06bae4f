"""Counts that can be added up across the pieces of a table, in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.findings import SEVERITIES, Finding

_WEIGHTS = dict(zip(SEVERITIES, (10_000, 100, 1), strict=True))


@dataclass
class ColumnTally:
    is_filter: bool
    finite: int
    total: float
    least: float
    most: float
    nan: int
    inf: int

    @classmethod
    def of(cls, column: pd.Series) -> "ColumnTally":
        cells = column.dropna() if not isinstance(column.dtype, np.dtype) else column
        numbers = cells.to_numpy(np.float64)
        finite = numbers[np.isfinite(numbers)]
        nan = int(np.isnan(numbers).sum())
        bounds = float(finite.min(initial=np.inf)), float(finite.max(initial=-np.inf))
        return cls(
            column.dtype.kind == "b", len(finite), float(finite.sum()), *bounds, nan, len(numbers) - len(finite) - nan
        )

    def add(self, other: "ColumnTally") -> None:
        self.finite += other.finite
        self.total += other.total
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)
        self.nan += other.nan
        self.inf += other.inf


class Example(NamedTuple):
    """A row that a finding touches."""

    weight: int
    """That of all the findings on the row."""
    table: pd.DataFrame
    row: int


@dataclass
class FindingTally:
    finding: Finding
    """As it was worded for the first piece in which it was at its worst."""
    rows: int
    examples: list[Example]
    """Heaviest first."""


@dataclass
class Tally:
    worst: int
    rows: int = 0
    columns: dict[str, ColumnTally] = field(default_factory=dict)
    findings: dict[tuple[str, str | None], FindingTally] = field(default_factory=dict)
    empty: pd.DataFrame | None = None
    """The score table's columns and types."""

    @classmethod
    def of(cls, piece: pd.DataFrame, scores: pd.DataFrame, findings: Iterable[Finding], worst: int) -> "Tally":
        columns = {str(name): ColumnTally.of(column) for name, column in scores.items() if column.dtype.kind in "biuf"}
        tally = cls(worst, len(piece), columns, empty=scores.iloc[:0].copy())
        weights = np.zeros(len(piece), int)
        touched: dict[tuple[str, str | None], tuple[Finding, np.ndarray]] = {}
        for finding in findings:
            rows = np.array(finding.rows, int)
            weights[rows] += _WEIGHTS[finding.severity]
            first, before = touched.get((finding.kind, finding.op), (finding, rows))
            touched[finding.kind, finding.op] = (first, np.union1d(before, rows))
        for key, (finding, rows) in touched.items():
            heaviest = rows[np.argsort(-weights[rows], kind="stable")[:worst]]
            kept = piece.iloc[heaviest].copy()
            examples = [Example(int(weights[row]), kept, index) for index, row in enumerate(heaviest)]
            bare = replace(finding, witness=None, rows=())
            tally.findings[key] = FindingTally(bare, len(rows), examples)
        return tally

    def add(self, other: "Tally") -> None:
        self.rows += other.rows
        self.empty = self.empty if other.empty is None else other.empty
        for name, column in other.columns.items():
            if self.columns.setdefault(name, column) is not column:
                self.columns[name].add(column)
        for key, theirs in other.findings.items():
            ours = self.findings.setdefault(key, theirs)
            if ours is not theirs:
                ours.finding = max(ours.finding, theirs.finding, key=lambda finding: _WEIGHTS[finding.severity])
                ours.rows += theirs.rows
                ours.examples = sorted(ours.examples + theirs.examples, key=lambda each: -each.weight)[: self.worst]
