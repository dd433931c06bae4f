"""The Why tab: the inspected cell explained, and the gap to another candidate."""

import itertools
from typing import Any

import numpy as np

from ...analysis.cells import (
    Cell,
    Spot,
    differ,
    far_apart,
    fp32_twin,
    numbers,
    value_text,
)
from ...analysis.scores import candidate_count, ranks
from ...analysis.sheets import bar_extents, signed_text
from ...analysis.terms import by_candidate
from ...analysis.why import Explanation, Gap, wording
from ...analysis.why.gap import gap_between, levels
from ...analysis.why.inquiry import Inquiry
from ...analysis.why.steps import Step
from ...core.numbers import NARROW_FLOATS, is_float
from ..grids import cut_end
from ..registry import query
from ..session import Session
from .fields import field
from .formulas import offered_pins
from .question import Question, subject_inquiry

_LONGEST_IDIOM = 20


@query("why")
def explained(session: Session) -> dict[str, Any] | None:
    if (inquiry := subject_inquiry(session)) is None:
        return None
    program, gap = session.program, _gap(session, inquiry)
    about = {
        "name": inquiry.name,
        "subject": wording.subject(inquiry),
        "isScore": inquiry.name in program.watched,
        "cell": inquiry.cell.at if inquiry.has_others else None,
        "answer": wording.answer(inquiry),
        "problem": inquiry.problem,
        "formula": inquiry.formula.lines,
        "text": "\n\n".join(repr(each) for each in (Explanation(inquiry), gap) if each is not None),
    }
    if not inquiry.has_cell:
        return about
    ops = [node for node in inquiry.cone.nodes if node in program.ops and node not in program.constants]
    notes = [*(finding.message for finding in inquiry.findings[:3]), *(gap.notes if gap else ())]
    return about | {
        "filled": inquiry.filled if inquiry.filled != inquiry.formula.expression else None,
        "wayTitle": wording.way_title(inquiry).capitalize(),
        "precisions": wording.value_titles(inquiry),
        "steps": [_step(inquiry, step) | {"skips": at in inquiry.skips} for at, step in enumerate(inquiry.steps)],
        "faults": [_fault(inquiry, step) for step in inquiry.faults],
        "findings": [cut_end(text, 300) for text in dict.fromkeys(notes)],
        "differing": _differing_rows(inquiry) if inquiry.faults else [],
        "keep": _overflowing_ops(inquiry),
        "terms": _terms(inquiry),
        "rivals": _rivals(inquiry),
        "gap": gap and _waterfall(gap),
        "pins": offered_pins(session) if inquiry.name == program.score else [],
        "sources": wording.sources(inquiry),
        "ops": len(ops),
        "field": _only_input(session, inquiry),
        "result": value_text(inquiry.value),
    }


def _step(inquiry: Inquiry, step: Step) -> dict[str, Any]:
    program = inquiry.trace.program
    made, fold = inquiry.path.call(Cell(step.name, step.position, step.index)), program.folds.get(step.name)
    fold = fold if fold and made and made[0].op is fold.op else None
    first = inquiry.trace.at(step.position).born(fold.members[0].name) if fold else None
    return {
        "name": step.name,
        "title": f"{program.shown[step.name]} = {step.text}" if step.position else program.shown[step.name],
        "when": f"{first}–{step.position}" if first else str(step.position or ""),
        "text": fold.op.type if fold and len(step.text) > _LONGEST_IDIOM else step.text,
        "values": wording.step_values(inquiry, step),
        "fault": step in inquiry.faults,
    }


def _fault(inquiry: Inquiry, step: Step) -> dict[str, Any]:
    return {
        "title": f"{wording.FAULT_TITLES[step.fault]} {wording.place(inquiry, step)}",
        "cause": step.cause,
        "name": step.name,
        "position": step.position,
    }


def _differing_rows(inquiry: Inquiry) -> list[int]:
    """The candidates for which the value is far from its fp32 value."""
    if (twin := fp32_twin(inquiry.trace)) is None:
        return []
    ours, theirs = by_candidate(inquiry.trace, inquiry.part), by_candidate(twin, inquiry.part)
    if ours is None or theirs is None or len(ours) < 2:
        return []
    rows: list[int] = np.flatnonzero(far_apart(numbers(ours), numbers(theirs), is_float(ours))).tolist()
    return rows


def _overflowing_ops(inquiry: Inquiry) -> list[str]:
    """What to keep in fp32 to get past the first overflow: narrow values that are not finite, and their reader."""
    first = inquiry.faults[0] if inquiry.faults else None
    if first is None or first.fault != "overflow" or not first.position or not differ(first.value, first.fp32):
        return []
    cells = inquiry.main[[cell[:2] for cell in inquiry.main].index((first.name, first.position)) :]
    count = sum(1 for _ in itertools.takewhile(lambda cell: inquiry.path.spoilage(cell) > 1, cells))
    names = [cell.name for cell in cells[: count + 1]]
    is_narrow = [inquiry.trace.program.types[name].dtype in NARROW_FLOATS for name in names]
    return [name for at, name in enumerate(names) if any(is_narrow[max(at - 1, 0) : at + 1])]


def _terms(inquiry: Inquiry) -> dict[str, Any] | None:
    if (found := inquiry.contributions) is None:
        return None
    extents = bar_extents([(0, term.amount) for term in found.terms])
    return {
        "title": f"Terms of {found.to}",
        "bars": [
            _bar(term.label, term.name, term.text, wording.amount_text(term), extent)
            for term, extent in zip(found.terms, extents, strict=True)
        ],
    }


def _rivals(inquiry: Inquiry) -> list[dict[str, Any]] | None:
    """The candidates most worth comparing with; None if the value is not one number for each."""
    cells = by_candidate(inquiry.trace, inquiry.part) if inquiry.breakdown else None
    if cells is None or inquiry.row is None or len(cells) < 2:
        return None
    order = np.argsort(np.ma.filled(ranks(cells), len(cells) + 1), kind="stable").tolist()
    place = order.index(inquiry.row)
    rivals = {order[place - 1]: "Next above", order[0]: "Top"} if place else {order[1]: "Next below"}
    return [{"row": row, "title": title} for row, title in rivals.items()]


def _gap(session: Session, inquiry: Inquiry) -> Gap | None:
    other = session.part(Question).versus
    if other is None or inquiry.row in (None, other) or inquiry.breakdown is None:
        return None
    if other >= candidate_count(inquiry.trace):
        return None
    return gap_between(inquiry.trace, inquiry.name, inquiry.part.column, (inquiry.row or 0, other))


def _waterfall(gap: Gap) -> dict[str, Any]:
    steps = levels(gap)
    start, end = (steps[0][0], steps[-1][1]) if steps else (0, 0)
    *extents, first, last = bar_extents([*steps, (start, start), (end, end)])
    details = (" against ".join(map(value_text, share.values or ())) for share in gap.shares)
    return {
        "answer": gap.answer,
        "other": {"title": gap.candidates[1], "text": value_text(gap.scores[1]), "at": first[0]},
        "own": {"title": gap.candidates[0], "text": value_text(gap.scores[0]), "at": last[0]},
        "bars": [
            _bar(share.label, share.name, detail, signed_text(share.amount), extent)
            for share, detail, extent in zip(gap.shares, details, extents, strict=True)
        ],
    }


def _bar(title: str, name: str | None, detail: str, text: str, extent: tuple[float, float]) -> dict[str, Any]:
    return {"title": title, "name": name, "detail": detail, "text": text, "extent": extent}


def _only_input(session: Session, inquiry: Inquiry) -> dict[str, Any] | None:
    if inquiry.cone.input_count != 1 or inquiry.name in session.program.body.params:
        return None
    name, index = inquiry.cone.input_cells()[0]
    return field(session, Spot(name, index), inquiry.label(Spot(name, index)))
