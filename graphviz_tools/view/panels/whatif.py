"""The What if tab: what the edits did to the chosen candidate, and the cells that can be edited next."""

import itertools
from typing import Any

import numpy as np

from ...analysis.cells import Spot, cell_label, numbers, value_text
from ...analysis.scores import score_columns
from ...analysis.why.inquiry import Inquiry
from ...core.numbers import NARROW_FLOATS
from ..registry import query
from ..session import Session
from .columns import MOST_COLUMNS_A_VALUE
from .fields import MOST_FIELDS, constant_spots, field, input_spots
from .question import subject_inquiry

_MOST_EFFECTS = 24


@query("what_if")
def what_if(session: Session) -> dict[str, Any]:
    inquiry = subject_inquiry(session) or Inquiry(session.trace, next(iter(session.program.types)), None)
    cone = inquiry.cone if inquiry.has_cell else None
    spots, count = input_spots(session, cone)

    def input_field(spot: Spot) -> dict[str, Any] | None:
        found = field(session, spot, cell_label(session.trace, inquiry.writer.names, spot, session.candidate))
        is_idle = cone is not None and not (spot.name in cone.inputs and cone.inputs[spot.name][spot.at])
        return found and found | {"idle": is_idle}

    constants = itertools.islice(constant_spots(inquiry.writer, inquiry.name), MOST_FIELDS)
    return {
        "effects": _effects(session),
        "subject": _subject(session, inquiry) if inquiry.has_cell else None,
        "inputs": list(filter(None, map(input_field, spots))),
        "moreInputs": max(count - len(spots), 0),
        "constants": list(filter(None, (field(session, spot, title) for spot, title in constants))),
    }


def _subject(session: Session, inquiry: Inquiry) -> dict[str, Any]:
    program, name = session.program, inquiry.name
    is_op = name in program.producers and name not in program.constants
    is_rounded = inquiry.trace.execution.settings.dtype(program, name) in NARROW_FLOATS
    title = inquiry.label(Spot(name, inquiry.cell.at))
    return {
        "name": name,
        "title": program.shown[name],
        "field": field(session, Spot(name, inquiry.cell.at), title),
        "cell": inquiry.cell.at if inquiry.has_others else None,
        "canKeep": is_op and is_rounded,
    }


def _effects(session: Session) -> dict[str, Any] | None:
    """The candidate's cells of the sub-score table that the edits changed, and the rows whose rank they changed."""
    if not session.stepper.edits or (baseline := session.baseline) is None:
        return None
    before = {column.label: column.values for column in score_columns(baseline, session.pins, MOST_COLUMNS_A_VALUE)}
    changes, moved = [], []
    row = session.candidate
    for column in score_columns(session.trace, session.pins, MOST_COLUMNS_A_VALUE):
        now, was = column.values, before.get(column.label)
        if now is None:
            continue
        texts = [value_text(None if cells is None else cells[row]) for cells in (was, now)]
        if texts[0] != texts[1]:
            changes.append({"title": column.label, "name": column.name, "was": texts[0], "now": texts[1]})
        if column.role == "rank" and was is not None:
            moved = np.flatnonzero(~np.isclose(numbers(now), numbers(was), rtol=0, equal_nan=True)).tolist()
    return {"changes": changes[-_MOST_EFFECTS:], "moved": moved}
