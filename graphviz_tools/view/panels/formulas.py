"""The Formulas tab: the formula of each sub-score, and the score's terms that the table does not show yet."""

from typing import Any

from ...analysis.cells import only_cell, value_text
from ...analysis.formulas.writing import Writer
from ...analysis.terms import Breakdown
from ...analysis.why.inquiry import Inquiry
from ...core.errors import Error
from ..registry import query
from ..session import Session

_MOST_FORMULAS = 200
_MOST_PINS = 40


@query("formulas", recorded=True)
def formulas(session: Session, filled: bool = False) -> dict[str, Any]:
    """With `filled`, each also has the chosen candidate's numbers in it."""
    program, writer = session.program, Writer(session.trace)
    names = list(dict.fromkeys([*program.labels, *session.pins, *program.watched]))
    return {
        "formulas": [
            {
                "name": name,
                "title": program.shown[name],
                "lines": writer.formula(name).lines,
                "filled": _filled(session, name) if filled else None,
            }
            for name in names[:_MOST_FORMULAS]
        ],
        "more": max(len(names) - _MOST_FORMULAS, 0),
        "pins": offered_pins(session),
    }


def offered_pins(session: Session) -> list[dict[str, str]]:
    """The terms and filters of the score, found by structure, that are not pinned."""
    score = session.program.score
    if score is None:
        return []
    found = session.memo("terms", (session.inputs.features,), lambda: Breakdown(session.trace, score).pins())
    return [{"name": name, "title": label} for name, label in found.items() if name not in session.pins][:_MOST_PINS]


def _filled(session: Session, name: str) -> list[str] | None:
    """The formula with numbers and its result; None unless the candidate has one cell of the value."""
    try:
        inquiry = Inquiry(session.trace, *only_cell(session.trace, session.candidate, name))
    except Error:
        return None
    return [inquiry.filled, value_text(inquiry.value)]
