"""The values of a feature that a sweep tries."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.expr import Apply, Const
from ...core.numbers import is_float
from ...core.types import Array, integer_range
from ...engine.trace import Trace
from ..cells import Spot, numbers
from ..formulas.parts import Part, Parts, parts_in
from ..formulas.printer import COMPARISONS

_LARGEST = float(np.finfo(np.float32).max)
_KEEP_THRESHOLDS = ("cast", "nan_to_num", "clip", "min", "max")


def first_values(trace: Trace, parts: Parts, swept: Spot, between: Any, points: int) -> Array:
    """Even steps, the program's thresholds and the present value, in the finest type that a user's number has."""
    value, type_ = trace.value(swept.name), trace.program.types[swept.name]
    marks = np.array([each for each in _thresholds(parts, swept) if abs(each) < _LARGEST])
    of_all_rows: tuple[Any, ...] = (slice(None), *swept.at[1:]) if swept.at else ()
    column = numbers(value)[of_all_rows].ravel()
    low, high = _usual_range(column, marks) if between is None else _checked_range(between)
    xs = np.concatenate([np.linspace(low, high, points), marks, [numbers(value)[swept.at]]])
    xs = xs[(low <= xs) & (xs <= high)]
    if is_float(value):
        return np.unique(xs.astype(np.float64 if value.dtype == np.float64 else np.float32))
    least, most = integer_range(type_.element) if type_.is_integer else (0, 1)
    return np.unique(np.clip(np.round(xs), least, min(most, 2**62)).astype(np.int64))


def inner_values(low: Any, high: Any, count: int) -> list[Any]:
    """Up to `count` numbers of the type, spread evenly over those that lie between two."""
    if not is_float(low):
        start, length = int(low), int(high) - int(low)
        return sorted({start + length * step // (count + 1) for step in range(1, count + 1)} - {start})
    # Floats of one sign are ordered as their bits are.
    bits = np.dtype(f"i{low.dtype.itemsize}")
    first, last = (int(np.abs(end).view(bits)) * (-1 if end < 0 else 1) for end in (low, high))
    inner = np.array(inner_values(first, last, count), bits)
    return list(np.copysign(np.abs(inner).view(low.dtype), inner).astype(low.dtype))


def _usual_range(column: Array, marks: Array) -> tuple[float, float]:
    """That of all the candidates, widened to a little past each threshold."""
    known = column[np.abs(column) < _LARGEST]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    if low == high:
        low, high = low - max(abs(low), 1), high + max(abs(high), 1)
    margin = np.maximum(np.abs(marks) / 10, (high - low) / 20)
    low, high = min([low, *(marks - margin)[marks <= low]]), max([high, *(marks + margin)[marks >= high]])
    return max(low, -_LARGEST), min(high, _LARGEST)


def _checked_range(between: Any) -> tuple[float, float]:
    try:
        low, high = map(float, between)
    except (TypeError, ValueError):
        low = high = 0.0
    if not -_LARGEST <= low < high <= _LARGEST:
        raise InputError(f"between is a pair of finite numbers, the lower first, not {between!r}.")
    return low, high


def _thresholds(parts: Parts, swept: Spot) -> Iterator[float]:
    """The numbers that the program compares the swept feature with, once it is cast or cleaned."""
    program = parts.program
    for node in program.downstream([program.node(swept.name)]) - program.fold_of.keys():
        tree = parts.define(Part(node)) if node in program.producers else None
        if isinstance(tree, Apply) and tree.function in COMPARISONS and _is_made_of(parts, tree, swept):
            constants = (arg.value for arg in tree.args if isinstance(arg, Const))
            yield from (float(cell) for value in constants for cell in numbers(value).ravel())


def _is_made_of(parts: Parts, test: Apply, swept: Spot) -> bool:
    source = next(parts_in(test), None)
    while source is not None and source.name != swept.name:
        tree = parts.define(source)
        is_copy = tree is not None and (not isinstance(tree, Apply) or tree.function in _KEEP_THRESHOLDS)
        source = next(parts_in(tree), None) if tree is not None and is_copy else None
    return source is not None and source.column in (None, *swept.at[-1:])
