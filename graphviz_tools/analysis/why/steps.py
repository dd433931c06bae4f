"""One cell on the way: its op with the operands filled in, and what went wrong there."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np

from ...core.expr import Apply, Const, Expr, Value
from ...core.families import Elementwise
from ...core.numbers import is_float, is_numeric, number_text
from ...core.sites import Call
from ...core.types import Array, element_of
from ...engine.overrides import Index
from ..cells import Cell, Spot, differ, read, real, shape_of, value_text
from ..formulas.calls import op_formula
from ..formulas.parts import substituted
from ..formulas.printer import Text, expression_text, index_text, signed
from ..formulas.writing import Writer
from .path import Path

_LONGEST_FILLED = 64
_SOUND = ("", "")


@dataclass(frozen=True)
class Step:
    """One cell on the way."""

    name: str
    index: Index
    position: int
    """The step that computed it; 0 for an input or a constant."""
    text: str
    """How it was computed, with its operands' values filled in."""
    value: Any
    fp32: Any = None
    """Its value in an fp32 run, if there is one that went the same way."""
    fault: str = ""
    """What went wrong here first: "overflow", "nan", "underflow" or "precision"."""
    cause: str = field(default="", repr=False)


class Steps:
    def __init__(self, path: Path, writer: Writer, label: Callable[[Spot], str]) -> None:
        self._label = label
        self._path, self._writer, self._execution = path, writer, path.execution

    def at(self, cell: Cell) -> Step:
        program = self._writer.program
        value, wide = read(self._execution, cell), self._path.wide(cell)
        label, fault = self._label(Spot(cell.name, cell.at)), _SOUND
        if (made := self._path.call(cell)) is not None:
            text = self._filled(cell, *made)
            fault = self._fault(cell, made[0], text, value, wide)
        elif self._path.is_edited(cell):
            text, fault = f"{label}, edited", _given_fault(label, value, wide)
        elif cell.name in program.body.params or cell.name in program.constants:
            text, fault = label, _given_fault(label, value, wide)
        else:
            text = program.producers[cell.name].type if cell.name in program.producers else "into the block"
        return Step(cell.name, cell.at, cell.position, text, value, wide, *fault)

    def _filled(self, cell: Cell, call: Call, result: int) -> str:
        family, expr = call.definition.family, op_formula(call.program, call.op, result)
        if isinstance(expr, Value) or (isinstance(expr, Apply) and expr.function == "identity"):
            operands = self._path.operands(cell)
            is_supplied = read(self._execution, cell) is not np.ma.masked and any(
                each.unknown.any() for each in operands
            )
            return self._writer.names.value(cell.name) + ", as reported" * is_supplied
        if isinstance(expr, Apply) and expr.function == "slice" and "index" in expr.options:
            return index_text([_narrowed(at) for at in expr.options["index"]])
        if not isinstance(family, Elementwise):
            return call.op.type
        if decisions := _own_caption(call, cell):
            return decisions
        shape = shape_of(self._execution.value(cell.name, cell.position))
        axis = -1 if family.axis is None else family.axis(call)

        def filled(leaf: Value | Const) -> Expr:
            is_constant = isinstance(leaf, Const) or leaf.name in call.program.constants
            value = leaf.value if isinstance(leaf, Const) else self._execution.value(leaf.name, cell.position)
            if not is_numeric(value) or (held := _broadcast_cell(value, shape, cell.at, axis)) is None:
                return leaf
            return Const(np.asarray(held)) if is_constant else _Number(value_text(held))

        text = expression_text(substituted(expr, filled), self._leaf_text)
        return text if len(text) <= _LONGEST_FILLED else call.op.type

    def _leaf_text(self, leaf: Value) -> str | Text:
        return signed(leaf.name) if isinstance(leaf, _Number) else self._writer.names.value(leaf.name)

    def _fault(self, cell: Cell, call: Call, text: str, value: Any, wide: Any) -> tuple[str, str]:
        """What goes wrong in this cell that was not wrong in its operands, and why."""
        number = real(value)
        if number is None or (math.isfinite(number) and not differ(value, wide)):
            return _SOUND
        operands, outcome = self._path.operands(cell), f"{text} gives {value_text(value)}"
        if math.isnan(number):
            return _SOUND if any(np.isnan(each.values).any() for each in operands) else ("nan", f"{outcome}.")
        if math.isinf(number):
            if not all(np.isfinite(each.values).all() for each in operands):
                return _SOUND
            exact = _unrounded(call, cell)
            if exact is None or not math.isfinite(exact):
                return "overflow", f"{outcome}."
            return "overflow", f"{outcome}: {number_text(exact, 6)} is {_too_large(value)}."
        if any(each.off.any() for each in operands):
            return _SOUND
        if number == 0 and is_float(value) and (exact := _unrounded(call, cell)):
            return "underflow", f"{outcome}: {number_text(exact, 6)} is too small for {element_of(value.dtype)}."
        return "precision", f"{outcome}, but {value_text(wide)} in fp32{self._rounded_operand(cell)}."

    def _rounded_operand(self, cell: Cell) -> str:
        if (operand := self._path.chief_operand(cell)) is None:
            return ""
        ours, theirs = read(self._execution, operand), self._path.wide(operand)
        if real(theirs) in (None, real(ours)):
            return ""
        name = self._writer.names.value(operand.name)
        return f", where {name} is {number_text(theirs)} and not {number_text(np.float32(ours))}"


class _Number(Value):
    """An operand's value, already as text."""


def _own_caption(call: Call, cell: Cell) -> str:
    """What the dialect says of an op for this candidate alone, such as its path through a tree."""
    if len(cell.at) > 1:
        return ""
    describe = call.program.dialect.describe
    caption = describe(call, cell.at[0] if cell.at else 0).caption
    return "" if not caption or caption == describe(call.program.site(call.op)).caption else caption


def _narrowed(at: Any) -> Any:
    """A slice of one position as that position."""
    is_one = isinstance(at, slice) and at.start is not None and at.stop == at.start + 1
    return at.start if is_one else at


def _given_fault(label: str, value: Any, wide: Any) -> tuple[str, str]:
    number = real(value)
    if number is None or math.isfinite(number):
        return _SOUND
    if differ(value, wide):
        return "overflow", f"{label} is {value_text(wide)}, {_too_large(value)}."
    return "nan" if math.isnan(number) else "overflow", f"{label} is {value_text(value)} from the start."


def _broadcast_cell(value: Array, shape: tuple[int, ...], index: Index, axis: int) -> Any:
    """The cell of an operand that is broadcast to `index`, if one is. A vector lies along `axis`."""
    if value.size == 1:
        return value.ravel()[0]
    axes = [axis] if value.ndim == 1 else range(-value.ndim, 0)
    if value.ndim > len(shape) or any(size not in (1, shape[at]) for size, at in zip(value.shape, axes, strict=True)):
        return None
    return value[tuple(index[at] % size for size, at in zip(value.shape, axes, strict=True))]


def _unrounded(call: Call, cell: Cell) -> float | None:
    try:
        return real(np.asarray(call.evaluate()[call.op.results.index(cell.name)])[cell.at])
    except call.program.MALFORMED:
        return None


def _too_large(value: Any) -> str:
    largest = number_text(float(ml_dtypes.finfo(value.dtype).max), 6)
    return f"too large for {element_of(value.dtype)}, which ends at {largest}"
