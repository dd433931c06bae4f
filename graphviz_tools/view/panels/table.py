"""The sub-score table: its header, and any window of its rows in any order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...analysis.scores import Column, candidate_count, score_columns, suggested_pins
from ...analysis.terms import structural_pins
from ...core.numbers import is_float, is_numeric, number_text, round_to
from ...core.types import Array
from ..conditions import Condition
from ..controls import Controls
from ..grids import cell_text, cut
from ..registry import command, query, trait
from ..session import Session
from ..summaries import differing
from .outline import Slots, search
from .subjects import formula_lines

FIRST_PAGE = 40
_MOST_COLUMNS = 120
_MOST_COLUMNS_A_VALUE = 16
_MOST_SUGGESTIONS = 40


class ShownColumn:
    """A column beside its counterpart in the baseline run, with what its bars are scaled by."""

    def __init__(self, column: Column, other: Array | None, other_name: str) -> None:
        self.column, self._other, self._other_name = column, other, other_name
        values = column.values
        self.numbers: Array | None = None
        """The cells in fp64, with NaN for unknown ones."""
        self.changed = np.zeros((), bool)
        self._low = self._width = 0.0
        if values is None or not is_numeric(values):
            return
        self.numbers = np.ma.filled(values.astype(np.float64), np.nan)
        finite = self._finite = self.numbers[np.isfinite(self.numbers)]
        if values.dtype != bool and column.role != "rank":
            self._low = float(finite.min(initial=0))
            self._width = float(finite.max(initial=0)) - self._low
        if other is not None and is_numeric(other) and other.shape == values.shape:
            self.changed = _changed(values, other)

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


def _changed(values: Array, other: Array) -> Array:
    """Beside a wider type, a cell has changed only if it is more than a few roundings away."""
    changed = differing(values, other)
    if is_float(values) and values.dtype != other.dtype:
        ours, theirs = (round_to(np.ma.getdata(each), np.dtype(float)) for each in (values, other))
        changed &= ~np.isclose(ours, theirs, rtol=1e-2, atol=1e-3)
    return changed


def columns(session: Session) -> list[ShownColumn]:
    trace, baseline = session.trace, session.baseline

    def build() -> list[ShownColumn]:
        ours = score_columns(trace, session.pins, _MOST_COLUMNS_A_VALUE)
        theirs = [] if baseline is None else score_columns(baseline, session.pins, _MOST_COLUMNS_A_VALUE)
        others = {column.label: column.values for column in theirs}
        kept = [each for at, each in enumerate(ours) if at < _MOST_COLUMNS or each.role in ("pin", "score", "rank")]
        name = "was" if session.stepper.edits else "fp32:"
        return [ShownColumn(column, others.get(column.label), name) for column in kept]

    born = [trace.born(name) for name in (*session.program.watched, *session.pins)]
    return session.memo("columns", (trace.execution, session.mode, session.pins, born), build)


@trait("table")
def table(session: Session) -> dict[str, Any]:
    """The header and the first rows, so that a step which fills a column repaints without asking for more."""
    shown, program, trace = columns(session), session.program, session.trace

    def header(each: ShownColumn) -> dict[str, Any]:
        name = each.column.name
        slot = None if program.owners else session.part(Slots).of.get(program.node(name))
        waiting = "not computed" if trace.reached(name) else "pending" if slot is None else f"at step {slot + 1}"
        index = each.column.index
        column = index[0] if len(index) == 1 and each.column.label.endswith("]") else None
        formula = "" if each.column.role == "rank" else "\n".join(formula_lines(session, name, column))
        return each.header() | {"formula": formula, "waiting": waiting, "step": trace.born(name)}

    def build() -> dict[str, Any]:
        return {
            "title": "Sub-scores" if program.labels else "Outputs",
            "badge": len(program.labels or program.outputs),
            "idTitle": session.inputs.id_name or "Candidate",
            "idLength": max((len(str(each)) for each in (session.inputs.ids or ())[:1000]), default=0),
            "columns": list(map(header, shown)),
            "first": rows(session, 0, FIRST_PAGE),
        }

    return session.memo("table", (shown,), build)


@query("rows")
def rows(session: Session, start: int, count: int, sort: Any = None, where: Any = None) -> dict[str, Any]:
    """`sort` is {label, descending}. `where` has any of text, rows, and label with test and number."""
    shown, inputs = columns(session), session.inputs
    order = _order(session, sort, where)
    has_ids = inputs.ids is not None and len(inputs.ids) == candidate_count(session.trace)
    return {
        "count": len(order),
        "rows": [
            {
                "row": row,
                "id": cut(inputs.row_name(row), 80) if has_ids else "",
                "cells": [each.cell(row) for each in shown],
            }
            for row in order[start : start + count].tolist()
        ],
    }


@query("row_place")
def row_place(session: Session, row: int, sort: Any = None, where: Any = None) -> int | None:
    """Where a candidate stands in an order of the rows; None if the filter leaves it out."""
    return next(iter(np.flatnonzero(_order(session, sort, where) == row).tolist()), None)


@query("pinnable")
def pinnable(session: Session, text: str) -> dict[str, Any]:
    """With no text, the terms of the score and the per-candidate values that the program's author named."""
    if text.strip():
        return search(session, text)
    program, tabled = session.program, {each.column.name for each in columns(session)}
    terms = session.memo("terms", None, lambda: structural_pins(program))
    names = [name for name in dict.fromkeys([*terms, *suggested_pins(session.trace)]) if name not in tabled]
    matches = [
        {"key": name, "title": program.shown[name], "note": "term of the score" if name in terms else "named"}
        for name in names[:_MOST_SUGGESTIONS]
    ]
    return {"matches": matches, "count": len(names), "heading": "Suggested" if names else "Type to find any value."}


def unpin(session: Session, names: Sequence[str]) -> None:
    dropped = set(map(session.program.resolve, names))
    session.pins = tuple(name for name in session.pins if name not in dropped)


command("pin")(lambda session, name: session.pin([name]))
command("unpin")(lambda session, name: unpin(session, [name]))


class Pinning(Controls):
    def pin(self, *names: str) -> None:
        """Add values to the sub-score table."""
        self._do(Session.pin, names)

    def unpin(self, *names: str) -> None:
        self._do(unpin, names)


def _order(session: Session, sort: Any, where: Any) -> Array:
    shown = columns(session)
    return session.memo("order", (shown, sort, where), lambda: _arranged(session, shown, sort, where or {}))


def _arranged(session: Session, shown: list[ShownColumn], sort: Any, where: dict[str, Any]) -> Array:
    by_label = {each.column.label: each for each in shown}
    count = candidate_count(session.trace)
    kept = np.isin(np.arange(count), where["rows"]) if "rows" in where else np.ones(count, bool)
    if text := where.get("text", "").strip().lower():
        ids = session.inputs.ids or range(count)
        kept &= np.array([text in str(each).lower() for each in ids]) if len(ids) == count else False
    if (tested := by_label.get(where.get("label", ""))) is not None:
        changed = where["test"] == "differs"
        kept &= tested.changed if changed else Condition.read(where["test"], where["number"])(tested.column.values)
    order = np.flatnonzero(kept)
    if sort and sort["label"] in by_label and (numbers := by_label[sort["label"]].numbers) is not None:
        order = order[np.argsort(-numbers[order] if sort["descending"] else numbers[order], kind="stable")]
    return order
