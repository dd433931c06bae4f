"""The inspector's Value tab: an op with its operands and results."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.dialect import Description
from ...core.findings import counted
from ...core.numbers import is_numeric, number_text
from ...core.ops import Literal, Op, Operand
from ...core.program import SMALL_CELLS
from ...core.types import element_of
from ...engine.trace import Trace
from ..grids import cut_end, row_part, value_text
from ..registry import state_part
from ..session import Session
from ..summaries import differing, real_text
from .subjects import QUICK_CELLS, description, formula_lines, op_of, operands
from .tensor import summary

_MOST_LINES = 24
_LONGEST_FACT = 400
_CURVE_POINTS = 513


@state_part("value")
def inspected(session: Session) -> dict[str, Any] | None:
    return None if session.subject is None else describe(session, session.subject)


def describe(session: Session, name: str, with_formula: bool = True) -> dict[str, Any]:
    program, trace, op = session.program, session.trace, op_of(session, name)
    born, failure, value = trace.born(name), trace.failure(name), _quick_value(trace, name)
    about, number = description(session, op), _row_number(session, value)
    facts = dict(about.facts)
    if about.quantisation and number is not None:
        facts["real value"] = real_text(number, about.quantisation)
    if op is not None and born and (change := _state_change(session, op, born)):
        facts["changed"] = change
    kind = op.type if op else "block argument" if name in program.owners else "input"
    is_quick = isinstance(value, np.ndarray) and value.size <= QUICK_CELLS
    return {
        "name": name,
        "node": program.node(name),
        "title": program.shown.get(name, name),
        "role": _role(session, name),
        "chips": [kind, *_type_chips(session, name, value)],
        "step": born,
        "reached": born is not None,
        "readable": born is not None and failure is None and name in program.types,
        "failure": failure and {"message": str(failure), "root": failure.op},
        "text": _text(session, trace, name),
        "number": number,
        "formula": formula_lines(session, name) if with_formula else [],
        "lines": _lines(session, op, name),
        "facts": [[key, cut_end(str(text), _LONGEST_FACT)] for key, text in (facts | _attributes(op)).items()],
        "curve": _curve(about),
        "summary": summary(session, name) if is_quick else None,
        "pinnable": name in program.types and name not in program.constants and name not in _tabled(session),
        "pinned": name in session.pins,
    }


def _tabled(session: Session) -> set[str | None]:
    program = session.program
    return session.memo("tabled", None, lambda: {*(program.sub_scores or program.outputs), program.score})


def _row_number(session: Session, value: Any) -> float | None:
    """The chosen candidate's cell, if it has just one, and that is finite."""
    if not is_numeric(value) or (cell := row_part(value, session.inputs, session.row)).size != 1:
        return None
    number = float(np.ma.filled(cell.astype(float), np.nan).flat[0])
    return number if math.isfinite(number) else None


def _quick_value(trace: Trace, operand: Operand) -> Any:
    """A value, unless it is pending, has failed, or is a large weight, which stays unread until it is asked for."""
    program = trace.program
    if not isinstance(operand, Literal) and operand not in program.types:
        return None
    if program.is_constant(operand) and (program.type_of(operand).cells or 0) > SMALL_CELLS:
        return None
    return program.constant(operand) if isinstance(operand, Literal) else trace.peek(operand)


def _text(session: Session, trace: Trace, operand: Operand) -> str:
    is_constant, value = session.program.is_constant(operand), _quick_value(trace, operand)
    if value is not None:
        is_per_row = isinstance(value, np.ndarray) and not is_constant
        return value_text(row_part(value, session.inputs, session.row) if is_per_row else value)
    if isinstance(operand, str) and trace.failure(operand):
        return "not computed"
    return str(session.program.type_of(operand)) if is_constant else "–"


def _lines(session: Session, op: Op | None, name: str) -> list[dict[str, Any]]:
    """The operands as they stood when the op ran, and then its results."""
    now = session.trace
    if op is None:
        return [_line(session, "=", name, now) | {"result": True}]
    is_expanded = name in session.program.constants and len(op.args) > 1
    label = "after" if _state_written(op) else "expanded" if is_expanded else "="
    results = [_line(session, label, result, now) | {"result": True} for result in op.results[:_MOST_LINES]]
    if name in session.program.constants and not is_expanded:
        return results
    then = Trace(now.execution, now.born(name) or now.position)
    return [*itertools.islice(_operand_lines(session, op, then, "stored " * is_expanded), _MOST_LINES), *results]


def _operand_lines(session: Session, op: Op, then: Trace, prefix: str) -> Iterator[dict[str, Any]]:
    """What is computed comes before what is constant."""
    written = _state_written(op)
    numbered = sorted(enumerate(operands(op)), key=lambda entry: session.program.is_constant(entry[1][1]))
    for index, (param, operand) in numbered:
        if operand != written:
            has_cells = isinstance(operand, Literal) and (operand.type.cells or 0) > 3
            yield _line(session, prefix + param, operand, then) | {"operand": index if has_cells else None}
    if written is not None:
        earlier = Trace(then.execution, then.position - 1) if then.reached(op.name) else then
        yield _line(session, "before", _holder(session, written, earlier), earlier)


def _line(session: Session, label: str, operand: Operand, trace: Trace) -> dict[str, Any]:
    text = _text(session, trace, operand)
    if isinstance(operand, Literal):
        return {"label": label, "title": str(operand.type), "text": "" if text == str(operand.type) else text}
    line = {"label": label, "name": operand, "title": session.program.shown[operand], "text": text}
    if (baseline := session.baseline) is None:
        return line
    baseline = baseline if trace.finished else baseline.at(min(trace.position, baseline.position))
    if (other := _text(session, baseline, operand)) == text:
        return line
    ours, theirs = (_row_number(session, _quick_value(each, operand)) for each in (trace, baseline))
    is_rounding = not session.stepper.edits and None not in (ours, theirs)
    differs = not is_rounding or bool(differing(np.array(ours), np.array(theirs), past_rounding=True))
    return line | {"note": f"{session.baseline_name} {other}", "differs": differs}


def _state_written(op: Op) -> str | None:
    return op.state[1] if op.state is not None and op.state[0] == "write" else None


def _state_change(session: Session, op: Op, position: int) -> str | None:
    if (state := _state_written(op)) is None:
        return None
    earlier = Trace(session.stepper.execution, position - 1)
    before, after = earlier.peek(_holder(session, state, earlier)), session.trace.peek(op.name)
    if not (is_numeric(before) and is_numeric(after) and before.shape == after.shape):
        return None
    return f"{int(differing(before, after).sum()):,} of {counted(after.size, 'cell')}"


def _holder(session: Session, state: str, trace: Trace) -> str:
    """The value that holds a state at a position: the last write, or else the input."""
    ops = session.program.ops.values()
    writes = session.memo("writes", None, lambda: list(filter(_state_written, ops)))
    names = [state, *(op.name for op in writes if _state_written(op) == state)]
    return max(names, key=lambda name: trace.born(name) or 0)


def _role(session: Session, name: str) -> str:
    program = session.program
    if name in program.constants:
        return "constant"
    if program.node(name) not in program.ops:
        return "input"
    return "score" if name in program.watched else "op"


def _type_chips(session: Session, name: str, value: Any) -> list[str]:
    declared = session.program.types.get(name)
    if declared is None:
        return []
    if declared.text or declared.kind == "object":
        return [str(declared)]
    is_widened = is_numeric(value) and value.dtype != declared.dtype
    element = f"{element_of(value.dtype)} (declared {declared.element})" if is_widened else declared.element
    shape = getattr(value, "shape", declared.shape)
    sizes = "?" if shape is None else "×".join("?" if size is None else str(size) for size in shape)
    return [element, sizes or "scalar"]


def _attributes(op: Op | None) -> dict[str, str]:
    """Without those that only repeat the op's name."""
    known = {} if op is None else op.attrs | {"module": ".".join(op.scope), "source": op.origin}
    return {key: text for key, text in known.items() if op and text not in ("", op.name)}


def _curve(about: Description) -> dict[str, Any] | None:
    if about.curve is None or not len(about.curve[0]):
        return None
    picked = np.unique(np.linspace(0, len(about.curve[0]) - 1, _CURVE_POINTS).round().astype(int))
    x, y = (np.nan_to_num(np.asarray(each, float)) for each in about.curve)
    ends = [[number_text(float(end), 4) for end in (each.min(), each.max())] for each in (x, y)]
    return {"x": x[picked].tolist(), "y": y[picked].tolist(), "ends": ends}
