"""The cells that the What if and Why tabs offer for editing."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...analysis.cells import Spot, row_axis, shape_of
from ...analysis.formulas.parts import Part
from ...analysis.formulas.printer import expression_text
from ...analysis.formulas.writing import Writer
from ...analysis.why.cone import Cone
from ...core.expr import Apply, Value
from ...core.families import Contraction, Elementwise
from ...core.numbers import is_numeric, number_text
from ...core.ops import Op
from ...core.values import Labelled
from ...engine.overrides import Index
from ..grids import cut_end
from ..session import Session

MOST_FIELDS = 64
_FEW_FIELDS = 8
_MOST_CONSTANT_CELLS = 24
_MOST_OPS = 64
_LONGEST_TITLE = 64
_LONGEST_LITERAL = 400


def field(session: Session, spot: Spot, title: str) -> dict[str, Any] | None:
    """None if the cell cannot be written as text."""
    value = session.trace.peek(spot.name)
    cell = value[spot.at] if isinstance(value, np.ndarray) else value
    is_number = is_numeric(value)
    if not (is_number or (isinstance(cell, Labelled) and len(str(cell)) <= _LONGEST_LITERAL)):
        return None
    edits = session.stepper.edits
    made = [at for at, each in enumerate(edits) if each.name == spot.name and each.override]
    own = [at for at in made if (override := edits[at].override) and list(override.cells) == [spot.at][: len(spot.at)]]
    return {
        "name": spot.name,
        "index": spot.at,
        "title": title,
        "text": "" if cell is np.ma.masked else number_text(cell),
        "edit": own[-1] if own else None,
        "isNumber": is_number,
    }


def input_spots(session: Session, cone: Cone | None) -> tuple[list[Spot], int]:
    """The candidate's input cells and how many there are. If they are too many to list, a few in `cone`."""
    trace, spots, count = session.trace, [], 0
    for name in session.program.body.params:
        shape = shape_of(trace.peek(name))
        axis = row_axis(trace, shape)
        start = () if axis is None else (*[0] * axis, session.candidate)
        count += int(np.prod(shape[len(start) :]))
        cells = itertools.islice(np.ndindex(shape[len(start) :]), MOST_FIELDS)
        spots += [Spot(name, (*start, *rest)) for rest in cells]
    if count <= MOST_FIELDS:
        return spots, count
    masks = cone.inputs.items() if cone else ()
    behind = [Spot(name, tuple(index)) for name, mask in masks for index in np.argwhere(mask)[:_FEW_FIELDS].tolist()]
    return (behind or spots)[: 2 * _FEW_FIELDS], count


def constant_spots(writer: Writer, name: str) -> Iterator[tuple[Spot, str]]:
    """The numbers in a value's formula, nearest first, each with a title that says where it is used."""
    program, seen = writer.program, set()
    for op in itertools.islice(_ops_behind(writer, name), _MOST_OPS):
        if not isinstance(program.site(op).definition.family, Elementwise | Contraction):
            continue
        for _, operand in op.reads():
            type_ = program.types[operand]
            is_small = operand in program.constants and 0 < (type_.cells or 0) <= _MOST_CONSTANT_CELLS
            if is_small and (type_.is_float or type_.is_integer) and operand not in seen:
                seen.add(operand)
                for index in np.ndindex(type_.static_shape or ()):
                    yield Spot(operand, index), _constant_title(writer, op, operand, index)


def _ops_behind(writer: Writer, name: str) -> Iterator[Op]:
    """Breadth first, as far as the other sub-scores."""
    program, names = writer.program, [name]
    for each in names:
        if each in program.producers and each not in program.constants and (each == name or each not in program.labels):
            yield (op := writer.parts.op(each))
            names += [operand for _, operand in op.reads() if operand not in names]


def _constant_title(writer: Writer, op: Op, operand: str, index: Index) -> str:
    """Such as "weight of relevance", or the op's formula with a question mark in its place: "stock < ?"."""
    names, cells = writer.names, writer.program.types[operand].cells
    tree = writer.parts.formula(op.name)

    def text(leaf: Value) -> str:
        if leaf.name == operand:
            return "?"
        source = writer.follow(leaf)
        if not isinstance(source, Part):
            return expression_text(source)
        is_named = writer.program.is_authored(source.name)
        if source.name in writer.program.body.params or (is_named and source.column is None):
            return names.part(source)
        written = str(writer.formula(source.name, source.column))
        return written if len(written) <= _LONGEST_TITLE // 2 else names.part(source) if is_named else "…"

    match tree:
        case Apply("linear" | "matmul", [Part() as table, Part() as weights, *_]):
            if weights.name == operand and cells == writer.parts.width(table.name):
                return f"weight of {text(Part(table.name, max(index)))}"
        case Apply() if cells == 1:
            return cut_end(expression_text(tree, text), _LONGEST_TITLE)
    return names.value(operand) if cells == 1 else names.cell(operand, index)
