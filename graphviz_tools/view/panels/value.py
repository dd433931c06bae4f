"""The inspector's Value tab: an op with its operands and results, and the cells of any of them."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...analysis.formulas.writing import Writer
from ...core.dialect import Description
from ...core.families import Elementwise
from ...core.numbers import is_numeric, number_text
from ...core.ops import Literal, Op, Operand, operands_of
from ...core.program import SMALL_CELLS
from ...core.types import Type, element_of
from ...engine.trace import Trace
from .. import summaries
from ..grids import Grid, cut, grid_of, row_part, row_text
from ..registry import query, state_part
from ..session import Session

_QUICK_CELLS = 2**16
"""Past this size, statistics wait for a query, so that a step is never slow."""
_MOST_LINES = 24
_FORMULA_LINES = 5
_CURVE_POINTS = 130


def formula_lines(session: Session, name: str) -> list[str]:
    program = session.program
    writer, written = session.memo(
        "formulas", session.stepper.execution, lambda: (Writer(session.trace), dict[str, list[str]]())
    )
    if name not in written:
        is_computed = name in program.producers and name not in program.constants
        lines = writer.formula(name).lines if is_computed else []
        written[name] = [cut(line, 200) for line in lines[:_FORMULA_LINES]] + ["…"] * (len(lines) > _FORMULA_LINES)
    return written[name]


@state_part("value")
def inspected(session: Session) -> dict[str, Any] | None:
    return None if session.subject is None else describe(session, session.subject)


def describe(session: Session, name: str) -> dict[str, Any]:
    program, trace, op = session.program, session.trace, _op_of(session, name)
    born, failure = trace.born(name), trace.failure(name)
    value = _quick_value(trace, name)
    description = _description(session, op)
    cell = row_part(value, session.inputs, session.row) if is_numeric(value) else np.empty(0)
    number = float(np.ma.filled(cell.astype(float), np.nan).flat[0]) if cell.size == 1 else np.nan
    facts = dict(description.facts)
    if description.quantisation and np.isfinite(number):
        facts["real value"] = summaries.real_text(number, description.quantisation)
    is_quick = isinstance(value, np.ndarray) and value.size <= _QUICK_CELLS
    return {
        "name": name,
        "node": program.node(name),
        "title": program.shown.get(name, name),
        "role": _role(session, name),
        "chips": [
            op.type if op else "block argument" if name in program.owners else "input",
            *_type_chips(session, name, value),
        ],
        "step": born,
        "reached": born is not None,
        "readable": born is not None and failure is None and name in program.types,
        "failure": failure and {"message": str(failure), "root": failure.op},
        "text": _text(session, trace, name),
        "number": number if np.isfinite(number) else None,
        "formula": formula_lines(session, name),
        "lines": list(itertools.islice(_lines(session, op, name), _MOST_LINES)),
        "facts": [[key, cut(str(text), 300)] for key, text in (facts | _attributes(op)).items()][:_MOST_LINES],
        "curve": _curve(description),
        "summary": summary(session, name) if is_quick else None,
        "pinned": name in session.pins,
    }


@query("summary")
def summary(session: Session, name: str, operand: int | None = None) -> dict[str, Any]:
    """`operand` picks one of the op's literal operands in place of its result."""
    baseline = session.baseline
    other = baseline.peek(name) if baseline is not None and operand is None else None
    return summaries.summary(_grid(session, name, operand), other)


@query("page")
def page(session: Session, name: str, at: list[int], axes: list[int], operand: int | None = None) -> dict[str, Any]:
    real = _description(session, _op_of(session, name)).quantisation if operand is None else None
    return summaries.page(_grid(session, name, operand), at, axes, real)


@query("heatmap")
def heatmap(session: Session, name: str, at: list[int], axes: list[int], operand: int | None = None) -> dict[str, Any]:
    return summaries.heatmap(_grid(session, name, operand), at, axes)


def _op_of(session: Session, name: str) -> Op | None:
    """The op behind a value. A closed idiom counts as one op."""
    program = session.program
    node = program.node(name)
    is_folded = node in program.folds and session.graph.closed_box(node) is not None
    return program.folds[node].op if is_folded else program.ops.get(node)


def _operands(op: Op) -> list[tuple[str, Operand]]:
    return [(param, operand) for param, argument in op.args.items() for operand in operands_of(argument)]


def _grid(session: Session, name: str, operand: int | None) -> Grid:
    op = _op_of(session, name)
    if op is not None and operand is not None and isinstance(literal := _operands(op)[operand][1], Literal):
        return grid_of(literal.read(), session.inputs, session.row)
    return grid_of(session.trace.value(name), session.inputs, session.row, _features(session, name))


def _features(session: Session, name: str) -> tuple[str, ...]:
    """The names of a value's columns: those of the input columns that its formula reads one for one."""
    program, features = session.program, session.inputs.features
    for _ in range(_MOST_LINES):
        op = program.producers.get(name)
        sources = [source for _, source in op.reads() if source not in program.constants] if op else []
        if op is None or len(set(sources)) != 1 or not isinstance(program.definition(op).family, Elementwise):
            break
        name = sources[0]
    return tuple(features.get(name, ()))


def _quick_value(trace: Trace, operand: Operand) -> Any:
    """A value, unless it is pending, has failed, or is a large weight, which stays unread until it is asked for."""
    program = trace.program
    if not isinstance(operand, Literal) and operand not in program.types:
        return None
    if program.is_constant(operand) and (program.type_of(operand).cells or 0) > SMALL_CELLS:
        return None
    return program.constant(operand) if isinstance(operand, Literal) else trace.peek(operand)


def _text(session: Session, trace: Trace, operand: Operand) -> str:
    program = session.program
    if (value := _quick_value(trace, operand)) is not None:
        is_shared = program.is_constant(operand) and isinstance(value, np.ndarray)
        return row_text(value[None] if is_shared and session.inputs.rows != 1 else value, session.inputs, session.row)
    if program.is_constant(operand):
        return str(program.type_of(operand))
    return "not computed" if isinstance(operand, str) and trace.failure(operand) else "–"


def _lines(session: Session, op: Op | None, name: str) -> Iterator[dict[str, Any]]:
    """The results, then the operands as they stood when the op ran."""
    program, now, baseline = session.program, session.trace, session.baseline
    then = Trace(now.execution, now.born(name) or now.position)

    def line(label: str, operand: Operand, trace: Trace, /, **more: Any) -> dict[str, Any]:
        text = _text(session, trace, operand)
        if isinstance(operand, Literal):
            return {"label": label, "title": str(operand.type), "text": text} | more
        other = (
            text if baseline is None else _text(session, baseline.at(min(trace.position, baseline.position)), operand)
        )
        note = f"{session.baseline_name} {other}" if other != text else None
        return {
            "label": label,
            "name": operand,
            "title": program.shown.get(operand, operand),
            "text": text,
            "note": note,
        } | more

    is_write = op is not None and op.state is not None and op.state[0] == "write"
    is_expanded = name in program.constants and op is not None and len(op.args) > 1
    for result in op.results if op else [name]:
        yield line("after" if is_write else "expanded" if is_expanded else "=", result, now, result=True)
    if op is None:
        return
    if op.state is not None and is_write:
        yield line("before", _state_before(session, op.state[1], then.position), then.at(max(then.position - 1, 0)))
    for index, (param, operand) in enumerate(_operands(op)):
        if name not in program.constants or is_expanded:
            has_cells = isinstance(operand, Literal) and (operand.type.cells or 0) > 4
            yield line(param, operand, then, operand=index if has_cells else None)


def _state_before(session: Session, state: str, position: int) -> str:
    """The value that holds a state just before a step: the last write, or else the input."""
    ops, earlier = session.program.ops.values(), Trace(session.stepper.execution, max(position - 1, 0))
    writes = session.memo("writes", None, lambda: [op for op in ops if op.state and op.state[0] == "write"])
    names = [state, *(op.name for op in writes if op.state == ("write", state))]
    return max(names, key=lambda name: earlier.born(name) or 0)


def _role(session: Session, name: str) -> str:
    program = session.program
    if name in program.constants:
        return "constant"
    if program.node(name) not in program.ops:
        return "input"
    return "score" if name in program.watched else "op"


def _type_chips(session: Session, name: str, value: Any) -> list[str]:
    declared = session.program.types.get(name)
    if declared is None or declared.text or declared.kind == "object":
        return [] if declared is None else [str(declared)]
    is_widened = is_numeric(value) and value.dtype != declared.dtype
    held = Type(element_of(value.dtype) if is_widened else declared.element, getattr(value, "shape", declared.shape))
    sizes = "?" if held.shape is None else "×".join("?" if size is None else str(size) for size in held.shape)
    return [f"{held.element} (declared {declared.element})" if is_widened else held.element, sizes or "scalar"]


def _attributes(op: Op | None) -> dict[str, str]:
    if op is None:
        return {}
    return {key: text for key, text in (op.attrs | {"module": ".".join(op.scope), "source": op.origin}).items() if text}


def _description(session: Session, op: Op | None) -> Description:
    program, trace = session.program, session.trace
    if op is None:
        return Description()
    try:
        is_light = all((program.type_of(operand).cells or 0) <= _QUICK_CELLS for _, operand in _operands(op))
        has_run = bool(trace.born(op.name)) and is_light and trace.failure(op.name) is None
        site = trace.call(op.name, op is not program.ops[op.name]) if has_run else program.site(op)
        return program.dialect.describe(site, session.row)
    except program.MALFORMED:
        return Description()


def _curve(description: Description) -> dict[str, Any] | None:
    if description.curve is None or not len(description.curve[0]):
        return None
    picked = np.unique(np.linspace(0, len(description.curve[0]) - 1, _CURVE_POINTS).round().astype(int))
    x, y = (np.nan_to_num(np.asarray(each, float)) for each in description.curve)
    ends = [[number_text(float(end), 4) for end in (each.min(), each.max())] for each in (x, y)]
    return {"x": x[picked].tolist(), "y": y[picked].tolist(), "ends": ends}
