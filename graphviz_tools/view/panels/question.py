"""Which cell the Why and What if tabs are about, and its path in the graph."""

import math
from typing import Any

import numpy as np

from ...analysis.cells import Spot, differ, notable_cell, row_axis, row_position, shape_of, value_text
from ...analysis.why.explanation import inquire
from ...analysis.why.inquiry import Inquiry
from ...analysis.why.wording import FAULT_TITLES
from ...core.errors import InputError
from ...engine.overrides import Index
from ..controls import Controls
from ..graph import Overlay
from ..registry import command, state_part
from ..session import Session


class Question:
    """What the user chose beyond the value and the row."""

    def __init__(self, _: Session) -> None:
        self.cell: Spot | None = None
        self.versus: int | None = None
        self.overlay: Overlay | None = None


class Asking(Controls):
    def why(self, name: str | None = None, row: Any = None, index: Any = None, *, versus: Any = None) -> None:
        """Open the Why tab on a cell, chosen as in `gt.why`, by default the chosen candidate's score."""
        self._do(ask, name, row, index, versus)


def ask(session: Session, name: str | None, row: Any, index: Any, versus: Any) -> None:
    row = session.candidate if row is None and index is None else row
    inquiry, _ = inquire(session.trace.at(math.inf), name, row, index)
    question = session.part(Question)
    question.versus = None if versus is None else row_position(session.trace, versus)
    question.cell = Spot(inquiry.name, inquiry.cell.at)
    if not session.trace.reached(inquiry.name):
        session.stepper.goto(inquiry.name)
    session.reveal(inquiry.name)
    session.choose_row(session.row if inquiry.row is None else inquiry.row)
    session.show_tab("why")


@command("choose_cell")
def choose_cell(session: Session, name: str, text: str) -> None:
    """`text` is an index as it was typed, such as "3, 0"."""
    try:
        index = [int(word) for word in text.strip(" []()").replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{text!r} is not a cell. Type its index, such as 3, 0.") from None
    inquiry, _ = inquire(session.trace, name, None, index)
    session.part(Question).cell = Spot(name, inquiry.cell.at)
    session.choose_row(session.row if inquiry.row is None else inquiry.row)


@command("versus")
def choose_other(session: Session, row: int | None) -> None:
    session.part(Question).versus = row


@command("light")
def light(session: Session, on: bool) -> None:
    """Light the inspected cell's path in the graph, or put it out."""
    question, inquiry = session.part(Question), subject_inquiry(session) if on else None
    if inquiry is not None and inquiry.has_cell:
        session.overlay = question.overlay = Overlay(lit=inquiry.cone.nodes, notes=_notes(inquiry))
    elif session.overlay is question.overlay:
        session.overlay = None


@state_part("question")
def question_state(session: Session) -> dict[str, Any]:
    question = session.part(Question)
    is_lit = session.overlay is not None and session.overlay is question.overlay
    return {"cell": question.cell, "versus": question.versus, "lit": is_lit}


def subject_inquiry(session: Session) -> Inquiry | None:
    """About the chosen candidate's cell of the inspected value, or of the score; None if that has not been reached."""
    trace, name, chosen = session.trace, session.subject or session.program.score, session.part(Question).cell
    if name is None or name not in session.program.types or not trace.reached(name):
        return None
    key = (trace.execution, name, trace.born(name), session.row, chosen)
    return session.memo("inquiry", key, lambda: Inquiry(trace, name, _cell_of(session, name, chosen)))


def _cell_of(session: Session, name: str, chosen: Spot | None) -> Index | None:
    """A cell that the user chose moves along with the row."""
    value = session.trace.peek(name)
    shape = shape_of(value)
    if value is None or 0 in shape:
        return None
    axis = None if name in session.program.constants else row_axis(session.trace, shape)
    start = () if axis is None else (*[0] * axis, session.candidate)
    if chosen and chosen.name == name and len(chosen.at) == len(shape) and all(np.less(chosen.at, shape)):
        return (*start, *chosen.at[len(start) :])
    return notable_cell(value, start)


def _notes(inquiry: Inquiry) -> dict[str, str]:
    node = inquiry.trace.program.node
    notes = {node(step.name): FAULT_TITLES[step.fault] for step in inquiry.faults}
    if differ(inquiry.value, inquiry.fp32):
        notes[node(inquiry.name)] = f"fp32: {value_text(inquiry.fp32)}"
    return notes
