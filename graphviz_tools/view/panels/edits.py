"""What-if edits: making them from a view or from Python, listing them, and taking them back."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...analysis.cells import Spot, cell_label, chosen_cells, find_feature, row_axis, shape_of, value_text
from ...analysis.formulas.names import Names
from ...analysis.scores import candidate_count
from ...analysis.sheets import Table
from ...core.errors import InputError
from ...core.findings import brief, counted
from ...core.program import SMALL_CELLS
from ...core.types import OBJECT
from ...engine.overrides import Index
from ...engine.stepper import Edit
from ...engine.trace import Trace
from ..controls import Controls
from ..grids import cut_end
from ..registry import command, state_part
from ..session import Session

_LISTED_EDITS = 40


class Edits(tuple[str, ...]):
    """The edits in force, in words, the oldest first."""

    def __repr__(self) -> str:
        return "\n".join(f"{at}  {text}" for at, text in enumerate(self)) or "No edits."

    def _repr_html_(self) -> str | None:
        return Table(("", "edit"), [(str(at), text) for at, text in enumerate(self)], 2).html() if self else None


class Editing(Controls):
    def edit(self, name: Any, value: Any, row: Any = None, index: Any = None) -> None:
        """Replace a feature, a constant or any other value, and evaluate again only what depends on it.

        `name` is a column's header, a value's name or label, or (input name, column). `row` and `index` choose cells as
        in `gt.why`; without them the edit holds for every candidate. Another edit of the same cells replaces it.
        """
        self._do(edit, name, value, row, index)

    def keep_fp32(self, *names: str) -> None:
        """Leave the results of some ops unrounded. An op that is not kept rounds them as it reads them."""
        self._do(keep_fp32, names)

    def undo(self, position: int | None = -1) -> None:
        """Take back one of `edits`, by default the last, or with None all of them."""
        self._do(undo, position)

    @property
    def edits(self) -> Edits:
        return Edits(describe(self._session, each) for each in self._session.stepper.edits)


def edit(session: Session, feature: Any, value: Any, row: Any = None, index: Any = None) -> None:
    name, within = find_feature(session.trace, feature)
    if within is not None and index is not None:
        raise InputError(f"{feature!r} is one column already, so it takes no index=.")
    if row is None and within is None and index is None:
        session.stepper.edit(name, value)
        return
    trace = session.trace if session.trace.reached(name) else session.trace.at(math.inf)
    if row is None and within is not None:
        session.stepper.edit(name, _for_all_rows(trace, name, within, value))
    else:
        session.stepper.edit(name, value, chosen_cells(trace, name, row, index if within is None else within) or None)


def _for_all_rows(trace: Trace, name: str, within: Any, value: Any) -> dict[Index, Any]:
    first, count = chosen_cells(trace, name, 0, within), candidate_count(trace)
    if (axis := row_axis(trace, shape_of(trace.value(name)))) is None:
        return {chosen_cells(trace, name, None, within): value}
    if np.shape(value) not in ((), (count,)):
        raise InputError(f"A column takes one number, or one for each of {count:,} candidates, not {np.size(value):,}.")
    return {(*first[:axis], row, *first[axis + 1 :]): cell for row, cell in enumerate(np.broadcast_to(value, count))}


@command("edit")
def edit_typed(session: Session, name: str, index: list[int], text: str) -> None:
    """One cell, as it was typed."""
    is_object = session.program.types[name].dtype == OBJECT
    session.stepper.edit(name, text if is_object else _typed_number(text), tuple(index) or None)


def _typed_number(text: str) -> float:
    word = text.strip().lower().replace("−", "-")
    if word in ("true", "false"):
        return word == "true"
    try:
        return int(word) if word.lstrip("+-").isdecimal() and len(word) < 19 else float(word)
    except ValueError:
        raise InputError(
            f"{text!r} is not a number. Type one such as 0.5 or 1e-3, or NaN, inf, true or false."
        ) from None


@command("keep_fp32")
def keep_fp32(session: Session, names: Iterable[str]) -> None:
    """An idiom is kept as a whole."""
    program = session.program
    nodes = [program.node(name) for name in names]
    members = [member.name for node in nodes if node in program.folds for member in program.folds[node].members]
    if fresh := {*nodes, *members} - session.stepper.execution.settings.keep_fp32:
        session.stepper.keep_fp32(fresh)


@command("undo")
def undo(session: Session, position: int | None = -1) -> None:
    count = len(session.stepper.edits)
    if count and position is not None and position not in range(-count, count):
        raise InputError(f"There is no edit {position!r}. Give a position from 0 to {count - 1}, or None for all.")
    session.stepper.undo(position)


@state_part("edits")
def listed_edits(session: Session) -> dict[str, Any]:
    edits = session.stepper.edits

    def listing() -> dict[str, Any]:
        return {
            "count": len(edits),
            "latest": [cut_end(describe(session, each), 160) for each in edits[-_LISTED_EDITS:]],
        }

    return session.memo("edits", session.stepper.execution, listing)


def describe(session: Session, made: Edit) -> str:
    program, names = session.program, Names(session.program, session.inputs.features)
    if made.name is None or made.override is None:
        nodes = sorted(made.keep_fp32, key=program.order.__getitem__)
        shown = [node for node in nodes if node in program.folds or node not in program.fold_of] or nodes
        return f"{brief((program.shown.get(node, node) for node in shown), 3)} in fp32"
    unedited = Trace(session.stepper.unedited, len(session.stepper.unedited.record.steps))
    is_heavy = made.name in program.constants and (program.types[made.name].cells or 0) > SMALL_CELLS
    was: Any = None if is_heavy else unedited.peek(made.name)
    cells = made.override.cells
    if not cells:
        return _change(names.value(made.name), was if np.size(was) == 1 else None, made.override.whole)
    index, now = next(iter(cells.items()))
    if len(cells) == 1:
        label = cell_label(session.trace, names, Spot(made.name, index))
        return _change(label, was[index] if shape_of(was) and np.size(was[index]) == 1 else None, now)
    label = (names.feature(made.name, index[1]) if len(index) == 2 else None) or names.value(made.name)
    is_uniform = all(np.array_equal(each, now) for each in cells.values())
    return f"{label} in {counted(len(cells), 'cell')}" + f" → {value_text(now)}" * is_uniform


def _change(label: str, was: Any, now: Any) -> str:
    return f"{label} → {value_text(now)}" if was is None else f"{label}: {value_text(was)} → {value_text(now)}"
