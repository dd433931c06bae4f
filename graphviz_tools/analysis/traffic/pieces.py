"""Scores and audits one piece of a long table. This is all that a Dask worker runs."""

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.inputs import Inputs
from ...core.program import Program
from ...engine.rows import batched_definitions
from ...engine.trace import run
from ...tables import read_inputs
from ..audit import audit_trace
from ..scores import ranks, scores
from .tally import Tally


@dataclass(frozen=True)
class Job:
    program: Program
    group: str | None
    precision: str
    audit: bool
    worst: int
    id_name: str | None = None

    def scored(self, pieces: Iterable[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, Tally]]:
        """The first piece settles which column has the ids, since another might look more like them in the next."""
        job = self
        for piece in pieces:
            table, tally = job._score_groups(piece)
            job = dataclasses.replace(self, id_name=str(table.index.name or ""))
            yield table, tally

    def _score_groups(self, piece: pd.DataFrame) -> tuple[pd.DataFrame, Tally]:
        tally = Tally(self.worst)
        if self.group is None:
            return self._score(piece, self._independent(piece), tally), tally
        places = list(piece.groupby(self.group, sort=False, observed=True).indices.values())
        try:
            parts = [(piece, self._independent(piece))]
        except InputError:
            parts = [(piece.iloc[rows], self._inputs(piece.iloc[rows])) for rows in places]
            piece = piece.iloc[np.concatenate(places)]
            places = list(piece.groupby(self.group, sort=False, observed=True).indices.values())
        table = pd.concat([self._score(rows, inputs, tally) for rows, inputs in parts])
        if self.program.score is not None:
            score, ranked = table.iloc[:, -1].to_numpy(np.float64, na_value=np.nan), np.zeros(len(table), int)
            for rows in places:
                ranked[rows] = ranks(score[rows])
            table.insert(len(table.columns), "rank", ranked, allow_duplicates=True)
        table.insert(0, self.group, piece[self.group].to_numpy(), allow_duplicates=True)
        tally.empty = table.iloc[:0].copy()
        return table, tally

    def _inputs(self, piece: pd.DataFrame) -> Inputs:
        is_feature = self.group is None or self.group in self.program.inputs
        inputs = read_inputs(self.program, piece if is_feature else piece.drop(columns=self.group))
        if inputs.ids is not None and self.id_name in (None, inputs.id_name or ""):
            return inputs
        named = [column for name, column in piece.items() if self.id_name and str(name).strip() == self.id_name]
        ids = named[0] if named else piece.index
        return dataclasses.replace(inputs, ids=tuple(ids.tolist()), id_name=self.id_name or None)

    def _independent(self, piece: pd.DataFrame) -> Inputs:
        """Inputs for a piece that was cut anywhere, which is only sound if rows do not interact."""
        inputs = self._inputs(piece)
        if any(self.program.types[name].shape is None for name in inputs):
            if self.group is not None:
                raise InputError("Whether rows interact cannot be tried without declared shapes.")
            return inputs
        with_rows = tuple(name for name, value in inputs.items() if np.shape(value)[:1] == (len(piece),))
        batched_definitions(self.program, dataclasses.replace(inputs, batched=with_rows))
        return inputs

    def _score(self, piece: pd.DataFrame, inputs: Inputs, tally: Tally) -> pd.DataFrame:
        trace = run(self.program, inputs, precision=self.precision)
        table = scores(trace)
        # A rank among the rows that happen to share a piece means nothing.
        table = table if self.program.score is None else table.iloc[:, :-1]
        tally.add(Tally.of(piece, table, audit_trace(trace) if self.audit else trace.findings, self.worst))
        return table
