"""Runs an op that has a batch size built into it on a table of any length.

Values hold all the table's rows, with no padding, so traces, edits and explanations know nothing of batches. Only
inside such an op are its operands cut into batches, the last one padded with copies of the last row.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core.definitions import OpDef
from ..core.families import Masks, Terms
from ..core.sites import Call
from ..core.types import Array


@dataclass(frozen=True)
class RowAxis:
    """Where the candidates lie in a value."""

    axis: int = 0
    stride: int = 1
    """How many entries along the axis belong to one candidate."""
    added: bool = False
    """A batch of one has no such axis, so joining batches adds it in front."""

    def count(self, value: Array) -> int:
        return int(value.shape[self.axis]) // self.stride

    def take(self, value: Array, rows: Array) -> Array:
        if self.added:
            return np.asarray(value[rows[0]])
        entries = (rows[:, None] * self.stride + np.arange(self.stride)).ravel()
        return np.asarray(np.take(value, entries, axis=self.axis))

    def first_row(self, shape: tuple[int, ...]) -> Array:
        """A mask of the cells that belong to the first candidate."""
        cells = np.zeros(shape, bool)
        cells[(slice(None),) * self.axis + (slice(self.stride),)] = True
        return cells

    def join(self, parts: Sequence[Array], rows: int) -> Array:
        if self.added:
            return np.stack(parts)
        return np.concatenate(parts, axis=self.axis)[(slice(None),) * self.axis + (slice(rows * self.stride),)]


Axes = tuple[RowAxis | None, ...]
"""For each operand of a parameter, or each result. None where all candidates share the value."""


def each_operand(argument: Any) -> tuple[Any, ...]:
    return argument if isinstance(argument, tuple) else (argument,)


def like(argument: Any, operands: Sequence[Any]) -> Any:
    return tuple(operands) if isinstance(argument, tuple) else operands[0]


@dataclass(frozen=True, eq=False)
class BatchedDef(OpDef):
    inner: OpDef = field(kw_only=True)
    size: int = field(kw_only=True)
    operand_axes: Mapping[str, Axes] = field(kw_only=True)
    result_axes: Axes = field(kw_only=True)

    @classmethod
    def around(cls, inner: OpDef, size: int, operand_axes: Mapping[str, Axes], result_axes: Axes) -> "BatchedDef":
        traits = {each.name: getattr(inner, each.name) for each in dataclasses.fields(OpDef)}
        return cls(**traits, inner=inner, size=size, operand_axes=operand_axes, result_axes=result_axes)

    def apply(self, call: Call) -> tuple[Any, ...]:
        parts = []
        for rows in self._batches(call):
            batch = self._batch(call, rows)
            parts.append(self.inner.apply(batch))
            if not call.reports:
                where = f" (Cells are counted within the batch that starts at row {rows[0]}.)" if rows[0] else ""
                call.reports += [(kind, message + where) for kind, message in batch.reports]
            if not any(self.result_axes):
                break
        count = self._count(call)
        return tuple(
            axis.join(results, count) if axis else results[0]
            for axis, results in zip(self.result_axes, zip(*parts, strict=True), strict=True)
        )

    def depends(self, call: Call, cells: Array, result: int) -> Masks:
        axis, numbers = self.result_axes[result], self._cell_numbers(call)
        used = {param: [np.zeros(each.size, bool) for each in operands] for param, operands in numbers.items()}
        for rows in self._batches(call):
            part = axis.take(cells, rows) if axis else cells
            if part.any():
                for param, masks in self.inner.depends(self._batch(call, rows), part, result).items():
                    batch_numbers = self._take(param, numbers.get(param, ()), rows)
                    for whole, number, mask in zip(
                        used.get(param, ()), batch_numbers, each_operand(masks), strict=False
                    ):
                        whole[number[mask]] = True
        return {
            param: like(
                call.args[param], [mask.reshape(each.shape) for mask, each in zip(masks, numbers[param], strict=True)]
            )
            for param, masks in used.items()
        }

    def terms(self, call: Call, index: tuple[int, ...], result: int) -> list[Terms]:
        axis, local, start = self.result_axes[result], list(index), 0
        if axis is not None:
            start = index[axis.axis] // axis.stride // self.size * self.size
            local[axis.axis] -= start * axis.stride
        rows = np.minimum(np.arange(start, start + self.size), self._count(call) - 1)
        numbers = self._cell_numbers(call)
        found = self.inner.terms(self._batch(call, rows), tuple(local[1:] if axis and axis.added else local), result)
        return [
            Terms(
                terms.values,
                {
                    param: self._take(param, numbers[param], rows)[0].ravel()[cells]
                    for param, cells in terms.cells.items()
                },
            )
            for terms in found
        ]

    def _count(self, call: Call) -> int:
        return next(
            axis.count(value)
            for param, argument in call.args.items()
            for axis, value in zip(self.operand_axes.get(param, ()), each_operand(argument), strict=False)
            if axis
        )

    def _batches(self, call: Call) -> Iterator[Array]:
        count = self._count(call)
        return (np.minimum(np.arange(start, start + self.size), count - 1) for start in range(0, count, self.size))

    def _take(self, param: str, operands: Sequence[Any], rows: Array) -> list[Any]:
        axes = self.operand_axes.get(param) or (None,) * len(operands)
        return [axis.take(value, rows) if axis else value for axis, value in zip(axes, operands, strict=True)]

    def _batch(self, call: Call, rows: Array) -> Call:
        args = {param: like(value, self._take(param, each_operand(value), rows)) for param, value in call.args.items()}
        return dataclasses.replace(call, definition=self.inner, args=args, reports=[])

    def _cell_numbers(self, call: Call) -> dict[str, list[Array]]:
        return {
            param: [np.arange(np.size(value)).reshape(np.shape(value)) for value in each_operand(argument)]
            for param, argument in call.args.items()
        }
