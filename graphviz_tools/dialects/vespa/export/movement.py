"""The functions that move cells."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....core.types import Array
from .values import Lowered, Refusal, Shape, Sheet, cell_at, dimension, long_axes, type_text

MIXES_ROWS = "mixes the candidates, and a ranking expression sees one at a time"
_MOST_SPELLED = 4096


def _moved(sheet: Sheet, x: Lowered, move: Callable[[Array], Any], rows: int | None) -> Lowered:
    """`move` applied to the cells one by one."""
    if x.constant is not None:
        return Lowered.of(move(x.constant))
    moved = Lowered.spelled(move(sheet.cells(x)), rows)
    if moved.size > _MOST_SPELLED and moved.size > x.size:
        raise Refusal(f"would have to be written out cell by cell, and has {moved.size:,} cells")
    return moved


def _renamed(sheet: Sheet, x: Lowered, axes: Sequence[int], shape: Shape, rows: int | None) -> Lowered:
    """The long axes of `x`, in order, become `axes`."""
    changed = {dimension(old): dimension(new) for old, new in zip(long_axes(x.shape), axes, strict=True) if old != new}
    if not changed:
        return Lowered(shape, rows, x.text)
    old, new = (
        ", ".join(names) if len(changed) == 1 else f"({', '.join(names)})" for names in (changed, changed.values())
    )
    return Lowered(shape, rows, f"rename({sheet.operand(x)}, {old}, {new})")


def _generated(sheet: Sheet, x: Lowered, indices: dict[int, object], shape: Shape, rows: int | None) -> Lowered:
    cell = cell_at(f"({sheet.operand(x)})" if x.text.endswith("}") else sheet.operand(x), indices)
    return Lowered(shape, rows, f"{type_text(shape)}({cell})" if long_axes(shape) else cell)


def reshaped(sheet: Sheet, x: Lowered, shape: Shape, rows: int | None) -> Lowered:
    if math.prod(shape) != x.size:
        raise Refusal(MIXES_ROWS)
    if x.is_spelled:
        return _moved(sheet, x, lambda cells: cells.reshape(shape), rows)
    if [x.shape[axis] for axis in long_axes(x.shape)] == [shape[axis] for axis in long_axes(shape)]:
        return _renamed(sheet, x, long_axes(shape), shape, rows)
    flat = " + ".join(f"({dimension(axis)} * {math.prod(shape[axis + 1 :])})" for axis in long_axes(shape))
    indices: dict[int, object] = {
        axis: f"(floor(({flat}) / {math.prod(x.shape[axis + 1 :])}) % {x.shape[axis]})" for axis in long_axes(x.shape)
    }
    return _generated(sheet, x, indices, shape, rows)


def expanded(sheet: Sheet, x: Lowered, axis: int, count: int = 1) -> Lowered:
    """With `count` new axes of size 1 before `axis`."""
    rows = x.rows if x.rows is None or x.rows < axis else x.rows + count
    return reshaped(sheet, x, (*x.shape[:axis], *[1] * count, *x.shape[axis:]), rows) if count else x


def squeezed(sheet: Sheet, x: Lowered, axes: Sequence[int]) -> Lowered:
    kept = [axis for axis in range(len(x.shape)) if axis not in axes]
    return reshaped(sheet, x, tuple(x.shape[axis] for axis in kept), None if x.rows is None else kept.index(x.rows))


def transposed(sheet: Sheet, x: Lowered, perm: Sequence[int]) -> Lowered:
    order = [axis % len(x.shape) for axis in perm]
    rows = None if x.rows is None else order.index(x.rows)
    if x.is_spelled:
        return _moved(sheet, x, lambda cells: cells.transpose(order), rows)
    return _renamed(
        sheet, x, [order.index(axis) for axis in long_axes(x.shape)], tuple(x.shape[at] for at in order), rows
    )


def sliced(sheet: Sheet, x: Lowered, index: Sequence[int | slice]) -> Lowered:
    index = [*index, *[slice(None)] * (len(x.shape) - len(index))]
    if x.rows is not None and index[x.rows] not in (
        slice(None),
        slice(0, None),
        slice(None, None, 1),
        slice(0, None, 1),
    ):
        raise Refusal(MIXES_ROWS)
    kept = [axis for axis, entry in enumerate(index) if isinstance(entry, slice)]
    rows = None if x.rows is None else kept.index(x.rows)
    if x.is_spelled:
        return _moved(sheet, x, lambda cells: cells[(*index, ...)], rows)
    picked = [range(size)[entry] for size, entry in zip(x.shape, index, strict=True)]
    shape = tuple(len(each) for each in picked if isinstance(each, range))
    if math.prod(shape) == x.size and all(each.step > 0 for each in picked if isinstance(each, range)):
        return reshaped(sheet, x, shape, rows)
    indices: dict[int, object] = {}
    for axis in long_axes(x.shape):
        span = picked[axis]
        if isinstance(span, range) and len(span) > 1:
            stepped = (
                dimension(kept.index(axis)) if span.step == 1 else f"({dimension(kept.index(axis))} * {span.step})"
            )
            indices[axis] = f"({stepped} + {span.start})" if span.start else f"({stepped})"
        else:
            indices[axis] = span[0] if isinstance(span, range) else span
    return _generated(sheet, x, indices, shape, rows)


def shared_rows(parts: Sequence[Lowered]) -> int | None:
    """The axis of the candidates, on which values of one rank must agree."""
    axes = {part.rows for part in parts} - {None}
    if len(axes) > 1:
        raise Refusal(MIXES_ROWS)
    return next(iter(axes), None)


def for_one_row(x: Lowered, rows: int | None) -> Lowered:
    """A constant that has a part for each row of a batch, all alike, as one such part."""
    if rows is None or x.shape[rows] == 1:
        return x
    if x.constant is None or not np.array_equal(x.constant, np.roll(x.constant, 1, rows), equal_nan=True):
        raise Refusal("depends on a candidate's place in its batch")
    return Lowered.of(x.constant.take([0], rows))


def concatenated(sheet: Sheet, parts: Sequence[Lowered], axis: int) -> Lowered:
    axis, rows = axis % len(parts[0].shape), shared_rows(parts)
    if axis == rows:
        raise Refusal(MIXES_ROWS)
    parts = [for_one_row(part, rows) for part in parts]
    if all(part.is_spelled for part in parts):
        return Lowered.spelled(np.concatenate([sheet.cells(part) for part in parts], axis), rows)
    text = sheet.operand(parts[0])
    for part in parts[1:]:
        text = f"concat({sheet.short(text)}, {sheet.operand(part)}, {dimension(axis)})"
    shape = (*parts[0].shape[:axis], sum(part.shape[axis] for part in parts), *parts[0].shape[axis + 1 :])
    return Lowered(shape, rows, text)


def stacked(sheet: Sheet, parts: Sequence[Lowered], axis: int) -> Lowered:
    axis %= len(parts[0].shape) + 1
    return concatenated(sheet, [expanded(sheet, part, axis) for part in parts], axis)


def tiled(sheet: Sheet, x: Lowered, reps: Sequence[int]) -> Lowered:
    if x.rows is not None and reps[x.rows] != 1:
        raise Refusal(MIXES_ROWS)
    return _moved(sheet, x, lambda cells: np.tile(cells, reps), x.rows)


def gathered(sheet: Sheet, x: Lowered, indices: Lowered, axis: int) -> Lowered:
    axis %= len(x.shape)
    if axis == x.rows or None not in (x.rows, indices.rows):
        raise Refusal(MIXES_ROWS)
    rows = x.rows if x.rows is None or x.rows < axis else x.rows + len(indices.shape) - 1
    if (chosen := indices.constant) is not None:
        return _moved(sheet, x, lambda cells: cells.take(chosen.astype(np.int64), axis), rows)
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    if math.prod(shape) > _MOST_SPELLED:
        raise Refusal(f"would have to be written out cell by cell, and has {math.prod(shape):,} cells")
    table, labels = sheet.short(sheet.whole(x), 0), sheet.cells(indices)
    cells = np.empty(shape, object)
    for index in np.ndindex(shape):
        label = sheet.short(str(labels[index[axis : axis + labels.ndim]]))
        address = (*index[:axis], f"(({label} + {x.shape[axis]}) % {x.shape[axis]})", *index[axis + labels.ndim :])
        cells[index] = cell_at(table, {at: address[at] for at in long_axes(x.shape)})
    return Lowered.spelled(cells, rows if indices.rows is None else axis + indices.rows)


def broadcast(sheet: Sheet, x: Lowered, shape: Shape, rows: int | None) -> Lowered:
    if x.shape == shape:
        return x if x.constant is not None else dataclasses.replace(x, rows=rows)
    if x.is_spelled:
        return _moved(sheet, x, lambda cells: np.broadcast_to(cells, shape), rows)
    return Lowered(shape, rows, f"({sheet.operand(x)} * {type_text(shape)}(1))")
