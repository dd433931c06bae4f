"""A value for all hits at once.

Numbers are a float array with an entry a hit, or with no axis if all hits share one. Tensors are an object array, or
one bare Tensor. Unknown entries are masked. Inside a lambda, the entries are cells instead of hits.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....core.types import Array
from ..tensors.tensor import Tensor

Column = Array | Tensor
Entry = float | Tensor | None
"""None if it is unknown."""
UNKNOWN: Column = np.ma.MaskedArray(np.nan, True)


def shape_of(column: Column) -> tuple[int, ...]:
    return () if isinstance(column, Tensor) else column.shape


def holds_numbers(column: Column) -> bool:
    return not isinstance(column, Tensor) and column.dtype != object


def data_of(column: Column) -> Array:
    """The entries, with anything at all where they are unknown."""
    if not isinstance(column, Tensor):
        return np.asarray(column)
    boxed = np.empty((), object)
    boxed[()] = column
    return boxed


def unknown_in(column: Column) -> Array:
    return np.ma.getmaskarray(column) if isinstance(column, np.ma.MaskedArray) else np.zeros(shape_of(column), bool)


def with_unknown(data: Array, unknown: Array) -> Column:
    if unknown.any():
        shape = np.broadcast_shapes(data.shape, unknown.shape)
        return np.ma.MaskedArray(np.where(unknown, np.nan, data), np.broadcast_to(unknown, shape).copy())
    return data[()] if data.dtype == object and not data.ndim and isinstance(data[()], Tensor) else data


def column_of(entries: Sequence[Entry], shape: tuple[int, ...]) -> Column:
    data = np.empty(len(entries), object if any(isinstance(entry, Tensor) for entry in entries) else np.float64)
    data[:] = [np.nan if entry is None else entry for entry in entries]
    return with_unknown(data.reshape(shape), np.array([entry is None for entry in entries], bool).reshape(shape))


def entries_of(column: Column, shape: tuple[int, ...]) -> list[Entry]:
    data, unknown = (np.broadcast_to(part, shape).ravel().tolist() for part in (data_of(column), unknown_in(column)))
    return [None if is_unknown else entry for entry, is_unknown in zip(data, unknown, strict=True)]


def as_tensor(entry: Any) -> Tensor:
    return entry if isinstance(entry, Tensor) else Tensor.number(float(entry))


def as_entry(tensor: Tensor) -> float | Tensor:
    return tensor if tensor.layout.dimensions else float(tensor.blocks.sum())


def as_column(tensor: Tensor) -> Column:
    return column_of([as_entry(tensor)], ())


def hit_by_hit(function: Callable[..., Tensor], operands: Sequence[Column]) -> Column:
    """A tensor function of each hit's operands. Its result is unknown where any of them is."""
    shape = np.broadcast_shapes(*map(shape_of, operands))
    hits = zip(*(entries_of(operand, shape) for operand in operands), strict=True) if operands else [()]
    results = [None if None in hit else as_entry(function(*map(as_tensor, hit))) for hit in hits]
    return column_of(results, shape)


def truth_of(condition: Column) -> Array:
    """Any number but 0 is true. Of a tensor, the sum of the cells counts."""
    if not holds_numbers(condition):
        condition = hit_by_hit(lambda tensor: Tensor.number(tensor.blocks.sum()), [condition])
    return np.asarray(data_of(condition) != 0)


def chosen(truth: Array, a: Column, b: Column, undecided: Array) -> Column:
    """What is unknown in the branch that is not taken does no harm."""
    unknown = undecided | np.where(truth, unknown_in(a), unknown_in(b))
    data = np.where(truth, data_of(a), data_of(b))
    if data.dtype == object:
        return column_of(entries_of(with_unknown(data, unknown), data.shape), data.shape)
    return with_unknown(data, unknown)


def filled(column: Column, fallback: Column, rows: int | None) -> Column:
    """An entry for each of `rows` hits, taken from `fallback` where `column` is unknown."""
    nowhere = np.zeros(rows or (), bool)
    return chosen(nowhere | unknown_in(column), fallback, column, nowhere)
