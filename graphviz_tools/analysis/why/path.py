"""The way back from a cell, one op at a time, by the operand that matters most."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.families import Contraction, Elementwise, Movement, Select
from ...core.numbers import is_float, is_numeric
from ...core.sites import Call
from ...core.types import Array
from ...engine.trace import Trace
from ..cells import Cell, differ, far_apart, fp32_twin, numbers, read, real, shape_of
from .cone import op_behind, operand_cells, unedited

_MOST_SOUND_STEPS = 48


@dataclass(frozen=True)
class Used:
    """The cells of one operand that a result cell was made from. Each array has an entry for each of them."""

    name: str
    flat: Array
    values: Array
    unknown: Array
    off: Array
    """Which are far from their fp32 values."""
    weights: Array
    """The size of what each contributes."""
    errors: Array
    """How much of that is rounding."""
    chooses: bool
    """It is an index or a condition, which matters less than the cell that it chose."""

    @property
    def spoilage(self) -> int:
        """As `Path.spoilage`, of the worst cell."""
        return 3 if np.isnan(self.values).any() else 2 if np.isinf(self.values).any() else int(self.off.any())


class Path:
    def __init__(self, trace: Trace) -> None:
        self.execution, self._program = trace.execution, trace.program
        self._twin = fp32_twin(trace)

    def main(self, end: Cell) -> list[Cell]:
        """From an input to `end`. Of a long stretch where all is sound, only the last part."""
        cells, sound = [end], 0
        while sound < _MOST_SOUND_STEPS and (before := self.chief_operand(cells[-1])) is not None:
            cells.append(before)
            sound += sound > 0 or not self.spoilage(before)
        return cells[::-1]

    def wide(self, cell: Cell) -> Any:
        """A cell in the fp32 run; None if there is none, or if it went another way."""
        position = self._twin_position(cell.name, cell.position)
        if self._twin is None or position is None:
            return None
        return read(self._twin.execution, cell._replace(position=position))

    def spoilage(self, cell: Cell) -> int:
        """0 for a sound cell, 1 if it is far from fp32, 2 for inf and 3 for NaN."""
        value = read(self.execution, cell)
        number = real(value) or 0.0
        return 3 if math.isnan(number) else 2 if math.isinf(number) else int(differ(value, self.wide(cell)))

    def call(self, cell: Cell) -> tuple[Call, int] | None:
        """The op that computed a cell, and which of its results that is; None if none did.

        An idiom counts as one op, unless the cell goes wrong inside it.
        """
        name = cell.name
        if name not in self._program.producers or name in self._program.constants or self.is_edited(cell):
            return None
        op, last = op_behind(self.execution, name), self._program.producers[name]
        if cell[:2] in self.execution.record.passed or op.blocks:
            return None
        try:
            call, result = self.execution.call(op, cell.position), op.results.index(name)
            if op is not last and self._is_spoiled_by(call, result, cell):
                call = self.execution.call(last, cell.position)
        except self._program.MALFORMED:
            return None
        return call, result

    def is_edited(self, cell: Cell) -> bool:
        overridden = cell.name in self.execution.settings.overrides
        return overridden and not unedited(self.execution, cell.name, self._only(cell)).any()

    def operand(self, cell: Cell, name: str, flat: int) -> Cell:
        """A cell, by its flat number, of a value that the op behind `cell` read."""
        position = self._born(name, cell.position)
        shape = shape_of(self.execution.value(name, position))
        return Cell(name, position, tuple(map(int, np.unravel_index(flat, shape))))

    def chief_operand(self, cell: Cell) -> Cell | None:
        """What spoils a spoiled cell, and for a sound one its largest computed operand."""
        if (passed := self.execution.record.passed.get(cell[:2])) is not None:
            return Cell(*passed.source, cell.at) if passed.source[0] in self._program.types else None
        value = read(self.execution, cell)
        is_spoiled, is_off = not math.isfinite(real(value) or 0.0), differ(value, self.wide(cell))
        candidates = []
        for used in self.operands(cell):
            blame = 8 * (used.unknown & (value is np.ma.masked)) + (used.off & is_off)
            blame += is_spoiled * (4 * np.isnan(used.values) + 2 * np.isinf(used.values))
            at = int(np.lexsort((-used.flat, used.weights, used.errors * is_off, blame))[-1])
            is_computed = used.name not in self._program.constants
            if blame[at] or (is_computed and not used.unknown[at]):
                importance = (blame[at], is_computed, not used.chooses, used.errors[at] * is_off, used.weights[at])
                candidates.append((importance, used.name, used.flat[at]))
        return self.operand(cell, *max(candidates, key=lambda each: each[0])[1:]) if candidates else None

    def operands(self, cell: Cell) -> list[Used]:
        made = self.call(cell)
        return [] if made is None else self._operands(*made, cell)

    def _is_spoiled_by(self, call: Call, result: int, cell: Cell) -> bool:
        spoilage = self.spoilage(cell)
        return spoilage > 0 and all(each.spoilage < spoilage for each in self._operands(call, result, cell))

    def _operands(self, call: Call, result: int, cell: Cell) -> list[Used]:
        try:
            masks = list(operand_cells(call, self._only(cell), result))
            terms = call.terms(cell.at, result)
        except self._program.MALFORMED:
            return []
        found = []
        for param, name, mask in masks:
            summed = next((each for each in terms if param in each.cells and each.values.size), None)
            flat = np.flatnonzero(mask) if summed is None else summed.cells[param]
            amounts = None if summed is None else summed.values
            found.append(self._used(name, self._born(name, cell.position), flat, amounts, _chooses(call, param)))
        return found

    def _used(self, name: str, position: int, flat: Array, amounts: Array | None, chooses: bool) -> Used:
        whole = self.execution.value(name, position)
        held = _taken(whole, flat)
        values = wide = numbers(held)
        if self._twin is not None and name not in self._program.constants:
            twin_position = self._twin_position(name, position)
            twin = None if twin_position is None else read(self._twin.execution, Cell(name, twin_position, ()))
            wide = numbers(_taken(twin, flat)) if is_numeric(twin) and shape_of(twin) == shape_of(whole) else values
        with np.errstate(all="ignore"):
            weights = np.abs(values if amounts is None else numbers(amounts))
            errors = np.abs(values - wide) * np.nan_to_num(weights / np.abs(values), nan=1)
        off = far_apart(values, wide, is_float(held))
        unknown = np.ma.getmaskarray(held)
        return Used(name, flat, values, unknown, off, np.nan_to_num(weights), np.nan_to_num(errors), chooses)

    def _born(self, name: str, position: int) -> int:
        return (self.execution.record.place(name, position) or (name, 0))[1]

    def _twin_position(self, name: str, position: int) -> int | None:
        if self._twin is None:
            return None
        if name not in self._program.producers or self._program.node(name) in self._program.owners:
            turns = (run.record.turns.get(position) for run in (self.execution, self._twin.execution))
            return position if len(set(turns)) == 1 else None
        return self._twin.born(name)

    def _only(self, cell: Cell) -> Array:
        cells = np.zeros(shape_of(self.execution.value(cell.name, cell.position)), bool)
        cells[cell.at] = True
        return cells


def _taken(value: Any, flat: Array) -> Array:
    """Some cells of a value. Those that are no numbers count as 0, but stay unknown if they are."""
    if not isinstance(value, np.ndarray | np.generic):
        return np.full(flat.size, real(value) or 0.0)
    cells: Array = value.ravel()[flat]
    return cells if is_numeric(cells) else np.ma.MaskedArray(np.zeros(flat.size), np.ma.getmaskarray(cells))


def _chooses(call: Call, param: str) -> bool:
    family = call.definition.family
    if isinstance(family, Movement):
        return param not in family.data
    if isinstance(family, Select):
        return param == family.params[0]
    return not isinstance(family, Elementwise | Contraction) and call.result.is_float and not call.type(param).is_float
