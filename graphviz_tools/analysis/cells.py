"""Single cells of a run: choosing one, reading it, and printing it."""

import dataclasses
import weakref
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import EvalError, InputError, did_you_mean
from ..core.numbers import NARROW_FLOATS, is_float, is_numeric, number_text, widen
from ..core.types import Array, shape_text
from ..engine.execution import Execution
from ..engine.overrides import Index
from ..engine.trace import Trace
from .formulas.names import Names, split_label
from .formulas.printer import constant_text
from .scores import candidate_count

_ORDINARY_ERROR = 0.01
_twins: weakref.WeakKeyDictionary[Execution, Execution | None] = weakref.WeakKeyDictionary()


class Cell(NamedTuple):
    name: str
    position: int
    """The step at which its value appeared."""
    at: Index


class Spot(NamedTuple):
    """One cell of a value."""

    name: str
    at: Index


def as_trace(given: Any, function: str) -> Trace:
    """A trace, or a debugger's."""
    trace = getattr(given, "trace", given)
    if not isinstance(trace, Trace):
        raise InputError(
            f"{function} takes a trace, not {type(given).__name__}. Make one with gt.run(program, inputs)."
        )
    return trace


def shape_of(value: Any) -> tuple[int, ...]:
    """What is no array counts as one cell."""
    return value.shape if isinstance(value, np.ndarray) else ()


def read(execution: Execution, cell: Cell) -> Any:
    """A cell's value: `np.ma.masked` if it is unknown, and None if it could not be computed."""
    try:
        value = execution.value(cell.name, cell.position)
        return value[cell.at] if isinstance(value, np.ndarray) else value
    except (EvalError, IndexError):
        return None


def real(value: Any) -> float | None:
    """A cell as a float, if it is a known number."""
    is_number = value is not np.ma.masked and (is_numeric(value) or isinstance(value, int | float))
    return float(value) if is_number else None


def numbers(value: Any) -> Array:
    """A value in fp64. What is unknown or no number is NaN."""
    value = np.asarray(value) if isinstance(value, float | int) else value
    if not is_numeric(value):
        return np.array(np.nan)
    return np.ma.filled(np.asanyarray(widen(value)).astype(np.float64), np.nan)


def far_apart(ours: Array, theirs: Array, is_rounded: bool) -> Array:
    """Which cells are further from their fp32 values than ordinary rounding explains."""
    with np.errstate(all="ignore"):
        return ~np.isclose(ours, theirs, rtol=_ORDINARY_ERROR * is_rounded, atol=0, equal_nan=True)


def differ(declared: Any, wide: Any) -> bool:
    """As `far_apart`, for one cell."""
    ours, theirs = real(declared), real(wide)
    if ours is None or theirs is None or ours == theirs:
        return False
    return bool(far_apart(np.array(ours), np.array(theirs), is_float(declared)))


def value_text(value: Any) -> str:
    if value is None or value is np.ma.masked:
        return "not computed" if value is None else "unknown"
    if not (is_float(value) or isinstance(value, float)):
        return constant_text(value)
    short, full = number_text(value, 6), number_text(widen(np.asarray(value)))
    # Six digits would turn 0.99999994 into a 1 that fails the test for 1.
    is_round = len(short.strip("-0.")) <= 2
    return full if is_round and len(full) <= 12 else short


def row_position(trace: Trace, row: Any) -> int:
    """A candidate's position, from its position or its id."""
    count, ids = candidate_count(trace), trace.inputs.ids or ()
    if isinstance(row, int | np.integer) and not isinstance(row, bool) and -count <= row < count:
        return int(row) % count
    for same in (lambda each: isinstance(row, type(each)) and each == row, lambda each: str(each) == str(row)):
        if (found := next((position for position, each in enumerate(ids) if same(each)), None)) is not None:
            return found
    hint = did_you_mean(row, map(str, ids[:10_000]))
    raise InputError(f"There is no row {row!r}. Give a candidate's id, or a position from 0 to {count - 1}.{hint}")


def row_axis(trace: Trace, shape: tuple[int, ...]) -> int | None:
    """The axis along which the candidates lie; None if they all share the value."""
    rows = candidate_count(trace)
    axis = next((axis for axis, size in enumerate(shape) if size == rows), None)
    return axis if axis is not None and all(size == 1 for size in shape[:axis]) else None


def cell_label(trace: Trace, names: Names, spot: Spot, row: int | None = None) -> str:
    """Such as "price of wired_basic", or "price" within the candidate in `row`; failing that, by its index."""
    (name, index), rows = spot, candidate_count(trace)
    is_constant = name in trace.program.constants
    shape = trace.program.types[name].shape or () if is_constant else shape_of(trace.peek(name))
    feature = names.feature(name, index[1]) if len(index) == 2 else None
    if not is_constant and index and shape[:1] == (rows,) and (feature or set(shape[1:]) <= {1}):
        return (feature or names.value(name)) + f" of {trace.inputs.row_name(index[0])}" * (
            rows > 1 and index[0] != row
        )
    return names.value(name) if shape and set(shape) == {1} else names.cell(name, index)


def chosen_cells(trace: Trace, name: str, row: Any, index: Any) -> Index:
    """The start of an index, from a user's `row` and `index`. With a row, `index` lies within it."""
    shape = shape_of(trace.value(name))
    entries = () if index is None else tuple(index) if isinstance(index, tuple | list | np.ndarray) else (index,)
    if not all(isinstance(at, int | np.integer) for at in entries):
        raise InputError(f"index is a tuple of whole numbers, such as (3, 0), not {index!r}.")
    if row is not None:
        axis = row_axis(trace, shape)
        if axis is None and shape[:1] not in ((), (1,)) and isinstance(row, int | np.integer) and not entries:
            entries = (int(row),)
        else:
            position = row_position(trace, row)
            if axis is not None and len(entries) < len(shape):
                entries = (*[0] * axis, position, *entries)
    if len(entries) > len(shape) or not all(-size <= at < size for at, size in zip(entries, shape, strict=False)):
        raise InputError(f"{name} has shape {shape_text(shape)}, so it has no cell {[int(at) for at in entries]}.")
    return tuple(int(at) % size for at, size in zip(entries, shape, strict=False))


def find_feature(trace: Trace, feature: Any) -> tuple[str, Any]:
    """The value, and the index within a candidate's part of it, that a user means.

    `feature` is a column's header, a value's name, "name[column]" or (name, column).
    """
    for name, columns in trace.inputs.features.items():
        if isinstance(feature, str) and feature in columns:
            return name, (columns.index(feature),) if len(shape_of(trace.value(name))) > 1 else None
    name, index = feature if isinstance(feature, tuple) and len(feature) == 2 else split_label(trace.program, feature)
    if not isinstance(name, str) or not trace.program.knows(name):
        headers = [each for columns in trace.inputs.features.values() for each in columns]
        raise InputError(
            f"There is no feature or value {name!r}.{did_you_mean(name, [*headers, *trace.program.shown.values()])} "
            "Give a column's header, a value's name, or (input name, column)."
        )
    return trace.program.resolve(name), index


def only_cell(trace: Trace, row: int, name: str, index: Any = None) -> Spot:
    """A candidate's one cell of a value."""
    shape, start = shape_of(trace.value(name)), chosen_cells(trace, name, row, index)
    if any(size != 1 for size in shape[len(start) :]):
        raise InputError(f'{name} has shape {shape_text(shape)}, so say which of its cells, as in "{name}[0]".')
    return Spot(name, (*start, *[0] * (len(shape) - len(start))))


def notable_cell(value: Any, start: Index = ()) -> Index:
    """Of the cells under `start`, the first NaN, or else the first inf, or else the first."""
    cells = np.ma.filled(value[(*start, ...)], 0) if is_float(value) and shape_of(value) else np.zeros(1)
    first = next((np.argmax(marked) for test in (np.isnan, np.isinf) if (marked := test(cells)).any()), 0)
    return (*start, *map(int, np.unravel_index(first, shape_of(value)[len(start) :])))


def fp32_twin(trace: Trace) -> Trace | None:
    """The same run in fp32, as far as `trace` has gone; None if that would be no different."""
    execution = trace.execution
    if execution not in _twins:
        is_narrow = any(type_.dtype in NARROW_FLOATS for type_ in trace.program.types.values())
        settings = dataclasses.replace(execution.settings, precision="fp32")
        differs = is_narrow and trace.precision != "fp32"
        _twins[execution] = Execution(trace.program, trace.inputs, settings) if differs else None
    twin = _twins[execution]
    return None if twin is None else Trace(twin, 0).at(float("inf") if trace.finished else trace.position)
