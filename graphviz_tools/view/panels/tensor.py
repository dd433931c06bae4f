"""The cells of the inspected value, or of one of its op's literal operands."""

from typing import Any

from ...core.families import Elementwise
from ...core.ops import Literal
from .. import summaries
from ..grids import Grid, grid_of
from ..registry import query
from ..session import Session
from .subjects import description, op_of, operands

_MOST_OPS_BACK = 24


@query("summary")
def summary(session: Session, name: str, operand: int | None = None) -> dict[str, Any]:
    """`operand` picks one of the op's literal operands in place of its result."""
    baseline = session.baseline
    other = baseline.peek(name) if baseline is not None and operand is None else None
    difference = "largest change" if session.stepper.edits else "error vs fp32"
    grid, born = _grid(session, name, operand), session.trace.born(name)
    key = (session.stepper.execution, session.mode, name, operand, born, other is None, grid.by_label and session.row)
    return session.memo("summary", key, lambda: summaries.summary(grid, other, difference))


@query("page")
def page(session: Session, name: str, at: list[int], axes: list[int], operand: int | None = None) -> dict[str, Any]:
    real = description(session, op_of(session, name)).quantisation if operand is None else None
    return summaries.page(_grid(session, name, operand), at, axes, real)


@query("heatmap")
def heatmap(session: Session, name: str, at: list[int], axes: list[int], operand: int | None = None) -> dict[str, Any]:
    return summaries.heatmap(_grid(session, name, operand), at, axes)


def _grid(session: Session, name: str, operand: int | None) -> Grid:
    op = op_of(session, name)
    if op is not None and operand is not None and isinstance(literal := operands(op)[operand][1], Literal):
        return grid_of(literal.read())
    if name in session.program.constants:
        return grid_of(session.trace.value(name))
    return grid_of(session.trace.value(name), session.inputs, session.row, _features(session, name))


def _features(session: Session, name: str) -> tuple[str, ...]:
    """The names of a value's columns: those of the input that it is made from, cell for cell."""
    program = session.program
    for _ in range(_MOST_OPS_BACK):
        if (op := program.producers.get(name)) is None:
            break
        site = program.site(program.folds[op.name].op if op.name in program.folds else op)
        sources = {source for _, source in site.op.reads() if source not in program.constants}
        if len(sources) != 1 or not isinstance(site.definition.family, Elementwise):
            break
        name = sources.pop()
    return tuple(session.inputs.features.get(name, ()))
