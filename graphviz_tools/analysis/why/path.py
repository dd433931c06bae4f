"""The values on the way to a cell, one op at a time."""

import math
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np

from ...core.expr import Apply, Const, Expr, Value
from ...core.families import Elementwise, Movement
from ...core.numbers import is_float, is_numeric, number_text
from ...core.sites import Call
from ...core.types import Array, element_of
from ...engine.overrides import Index
from ...engine.trace import Trace
from ..cells import Cell, cell_text, fp32_twin, read, real, shape_of
from ..formulas.parts import Part, substituted
from ..formulas.printer import Text, expression_text, index_text, signed
from ..formulas.writing import Writer
from .cone import op_behind, operand_cells, unedited

_ORDINARY_ERROR = 0.01
"""The relative difference from fp32 that rounding alone explains."""
_LONGEST_FILLED = 64


@dataclass(frozen=True)
class Step:
    """One cell on the way."""

    name: str
    index: Index
    position: int
    """The step that computed it; 0 for an input or a constant."""
    label: str
    """What the cell is called."""
    text: str
    """How it was computed, with its operands' values filled in."""
    value: Any
    fp32: Any = None
    """Its value in an fp32 run, if there is one that went the same way."""
    fault: str = ""
    """What went wrong here first: "overflow", "nan", "underflow" or "precision"."""
    cause: str = field(default="", repr=False)


def differ(declared: Any, wide: Any) -> bool:
    """Whether a cell is further from its fp32 value than rounding explains."""
    ours, theirs = real(declared), real(wide)
    if ours is None or theirs is None or ours == theirs or (math.isnan(ours) and math.isnan(theirs)):
        return False
    return not (is_float(declared) and math.isclose(ours, theirs, rel_tol=_ORDINARY_ERROR))


class Path:
    def __init__(self, trace: Trace, writer: Writer) -> None:
        self._execution, self._program, self._writer = trace.execution, trace.program, writer
        self._twin = fp32_twin(trace)

    def main(self, end: Cell) -> list[Cell]:
        """From an input to `end`, always by the operand that matters most: a NaN, an inf, a fault, or the largest."""
        cells = [end]
        while (before := self.chief_operand(cells[-1])) is not None:
            cells.append(before)
        return cells[::-1]

    def wide(self, cell: Cell) -> Any:
        if self._twin is None:
            return None
        ours, theirs = self._execution.record, self._twin.execution.record
        if cell.position and ours.turns.get(cell.position) != theirs.turns.get(cell.position):
            return None
        position = cell.position if cell.name in self._program.owners else self._twin.born(cell.name)
        return None if position is None else read(self._twin.execution, cell._replace(position=position))

    def call(self, cell: Cell) -> tuple[Call, int] | None:
        """The op that computed a cell, and which of its results that is; None if none did."""
        name, place = cell.name, cell[:2]
        if name not in self._program.producers or name in self._program.constants or self.is_edited(cell):
            return None
        op = op_behind(self._execution, name)
        if place in self._execution.record.passed or op.blocks:
            return None
        try:
            return self._execution.call(op, cell.position), op.results.index(name)
        except self._program.MALFORMED:
            return None

    def is_edited(self, cell: Cell) -> bool:
        overridden = cell.name in self._execution.settings.overrides
        return overridden and not unedited(self._execution, cell.name, self._only(cell)).any()

    def operand(self, cell: Cell, name: str, flat: int) -> Cell:
        """A cell, by its flat number, of a value that the op behind `cell` read."""
        position = (self._execution.record.place(name, cell.position) or (name, 0))[1]
        shape = shape_of(self._execution.value(name, position))
        return Cell(name, position, tuple(map(int, np.unravel_index(flat, shape))))

    def chief_operand(self, cell: Cell) -> Cell | None:
        if (passed := self._execution.record.passed.get(cell[:2])) is not None:
            return Cell(*passed.source, cell.at) if passed.source[0] in self._program.types else None
        value = read(self._execution, cell)
        number, is_off = real(value), differ(value, self.wide(cell))
        is_spoiled = number is not None and not math.isfinite(number)

        def importance(entry: tuple[Cell, float]) -> tuple[Any, ...]:
            operand, weight = entry
            held = read(self._execution, operand)
            size = real(held) or 0.0
            return (
                value is np.ma.masked and held is np.ma.masked,
                is_spoiled and math.isnan(size),
                is_spoiled and math.isinf(size),
                operand.name not in self._program.constants,
                is_off and differ(held, self.wide(operand)),
                weight,
            )

        ranked = [(importance(entry), entry[0]) for entry in self._operands(cell)]
        best = max(ranked, key=lambda each: each[0], default=None)
        return best[1] if best and any(best[0][:4]) else None

    def step(self, cell: Cell) -> Step:
        value, wide = read(self._execution, cell), self.wide(cell)
        label = self._writer.names.cell(cell.name, cell.at)
        if (made := self.call(cell)) is None:
            op = self._program.producers.get(cell.name)
            is_given = op is None or cell.name in self._program.constants
            text = f"{label}, edited" if self.is_edited(cell) else label if op is None or is_given else op.type
            fault, cause = self._given_fault(label, value, wide) if is_given else ("", "")
        else:
            text = self._filled(cell, made[0])
            fault, cause = self._fault(cell, made[0], text, value, wide)
        return Step(cell.name, cell.at, cell.position, label, text, value, wide, fault, cause)

    def _only(self, cell: Cell) -> Array:
        cells = np.zeros(shape_of(self._execution.value(cell.name, cell.position)), bool)
        cells[cell.at] = True
        return cells

    def _operands(self, cell: Cell) -> list[tuple[Cell, float]]:
        """The cell of each operand that stands out most, with its weight among them."""
        if (made := self.call(cell)) is None:
            return []
        call, result = made
        try:
            used = list(operand_cells(call, self._only(cell), result))
            terms = call.terms(cell.at, result)
        except self._program.MALFORMED:
            return []
        family, found = call.definition.family, []
        for param, name, mask in used:
            summed = next((each for each in terms if param in each.cells and each.values.size), None)
            flat = np.flatnonzero(mask) if summed is None else summed.cells[param]
            held = self._execution.value(name, cell.position)
            if summed is not None:
                sizes = summed.values
            else:
                sizes = held.ravel()[flat] if is_numeric(held) and flat.size else np.zeros(flat.size)
            sizes = np.abs(np.ma.filled(sizes.astype(np.float64), np.nan))
            best = int(np.argmax(sizes))
            # What chose a cell matters less than the cell that was chosen.
            chooses = isinstance(family, Movement) and param not in family.data
            found.append((self.operand(cell, name, flat[best]), -1.0 if chooses else float(np.nan_to_num(sizes[best]))))
        return found

    def _filled(self, cell: Cell, call: Call) -> str:
        family, expr = call.definition.family, self._writer.parts.formula(cell.name)
        if isinstance(expr, Apply) and expr.function == "slice" and "index" in expr.options:
            return index_text(expr.options["index"])
        if expr is None or call.op is not self._writer.parts.op(cell.name) or not isinstance(family, Elementwise):
            return call.op.type
        shape = shape_of(self._execution.value(cell.name, cell.position))
        axis = -1 if family.axis is None else family.axis(call)

        def filled(leaf: Part | Const) -> Expr:
            value = leaf.value if isinstance(leaf, Const) else self._execution.value(leaf.name, cell.position)
            if not is_numeric(value) or (held := _broadcast_cell(value, shape, cell.at, axis)) is None:
                return leaf
            is_constant = isinstance(leaf, Const) or leaf.name in self._program.constants
            return Const(np.asarray(held)) if is_constant else _Number(cell_text(held))

        text = expression_text(substituted(expr, filled), self._leaf_text)
        return text if len(text) <= _LONGEST_FILLED else call.op.type

    def _leaf_text(self, leaf: Value) -> str | Text:
        return signed(leaf.name) if isinstance(leaf, _Number) else self._writer.names.value(leaf.name)

    def _given_fault(self, label: str, value: Any, wide: Any) -> tuple[str, str]:
        number = real(value)
        if number is None or math.isfinite(number):
            return "", ""
        if differ(value, wide):
            return "overflow", f"{label} is {cell_text(wide)}, {_too_large(value)}."
        return "nan" if math.isnan(number) else "overflow", f"{label} is {cell_text(value)} from the start."

    def _fault(self, cell: Cell, call: Call, text: str, value: Any, wide: Any) -> tuple[str, str]:
        """What first goes wrong in this cell, and why."""
        number = real(value)
        if number is None or (math.isfinite(number) and not differ(value, wide)):
            return "", ""
        operands = [each for each, _ in self._operands(cell)]
        held = [real(read(self._execution, each)) or 0.0 for each in operands]
        if math.isnan(number):
            return ("", "") if any(map(math.isnan, held)) else ("nan", f"{text} gives NaN.")
        if math.isinf(number):
            if not all(map(math.isfinite, held)):
                return "", ""
            exact = _unrounded(call, cell)
            if exact is not None and math.isfinite(exact):
                return "overflow", f"{text} gives {cell_text(value)}: {number_text(exact, 6)} is {_too_large(value)}."
            return "overflow", f"{text} gives {cell_text(value)}."
        if any(differ(read(self._execution, each), self.wide(each)) for each in operands):
            return "", ""
        if number == 0 and is_float(value) and (exact := _unrounded(call, cell)):
            return "underflow", f"{text} gives 0: {number_text(exact, 6)} is too small for {element_of(value.dtype)}."
        return (
            "precision",
            f"{text} gives {cell_text(value)}, but {cell_text(wide)} with operands that are not rounded.",
        )


class _Number(Value):
    """An operand's value, already as text."""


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
