"""The sub-score table: its header, and any window of its rows in any order."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...analysis.scores import candidate_count, suggested_pins
from ...analysis.terms import score_terms
from ...core.types import Array
from ..conditions import Condition
from ..controls import Controls
from ..grids import cut_end
from ..registry import command, query, trait
from ..session import Session
from .columns import MOST_COLUMNS_A_VALUE, ShownColumn, columns
from .outline import Slots, search
from .subjects import formula_lines

FIRST_PAGE = 24
_MOST_SUGGESTIONS = 40


@trait("table")
def table(session: Session) -> dict[str, Any]:
    """The header and the first rows, so that a step which fills a column repaints without asking for more."""
    shown, program = columns(session), session.program

    def build() -> dict[str, Any]:
        widest = max(Counter(each.column.name for each in shown).values(), default=0)
        return {
            "title": "Sub-scores" if program.labels else "Outputs",
            "badge": len(program.labels or program.outputs),
            "idTitle": session.inputs.id_name or "Candidate",
            "idLength": max((len(str(each)) for each in (session.inputs.ids or ())[:1000]), default=0),
            "columns": [_header(session, each) for each in shown],
            "cut": f"up to {MOST_COLUMNS_A_VALUE} cells a value" if widest >= MOST_COLUMNS_A_VALUE else None,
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
                "id": cut_end(inputs.row_name(row), 300) if has_ids else "",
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
    terms = session.memo("suggested terms", None, lambda: score_terms(program))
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


def _header(session: Session, shown: ShownColumn) -> dict[str, Any]:
    program, trace, column = session.program, session.trace, shown.column
    header = shown.header() | {"step": trace.born(column.name), "formula": "", "waiting": ""}
    if column.role == "rank":
        return header
    slot = None if program.owners else session.part(Slots).of.get(program.node(column.name))
    waiting = "not computed" if trace.reached(column.name) else "pending" if slot is None else f"at step {slot + 1}"
    part = column.index[0] if len(column.index) == 1 and column.label.endswith("]") else None
    return header | {"formula": "\n".join(formula_lines(session, column.name, part)), "waiting": waiting}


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
