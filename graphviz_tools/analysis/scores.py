"""The sub-score table: a row for each candidate, a column for each sub-score, then score and rank."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..core.errors import InputError
from ..core.limits import limits
from ..core.numbers import is_numeric, widen
from ..core.program import Program
from ..core.types import Array, Type
from ..engine.trace import Trace

if TYPE_CHECKING:
    import pandas as pd

Role = Literal["sub_score", "output", "pin", "score", "rank"]


@dataclass(frozen=True)
class Column:
    label: str
    name: str
    """The value that it shows. For the rank, that is the score."""
    role: Role
    index: tuple[int, ...] = ()
    """The cell within a candidate's part of the value."""
    values: Array | None = None
    """One for each candidate, unknown ones masked. None while the value is pending or if it failed."""


def scores(trace: Trace, pins: Iterable[str] = ()) -> pd.DataFrame:
    """The sub-score table, indexed by the candidates' ids. `pins` adds other values. What is not known is pd.NA."""
    import pandas as pd

    trace = getattr(trace, "trace", trace)
    if not isinstance(trace, Trace):
        raise InputError(f"gt.scores takes a trace, not {type(trace).__name__}. Make one with gt.run(program, inputs).")
    rows, ids = 0 if trace.inputs.rows == 0 else candidate_count(trace), trace.inputs.ids
    labels = pd.Index(ids, tupleize_cols=False) if ids is not None and len(ids) == rows else pd.RangeIndex(rows)
    columns = {column.label: _cells(column.values, rows) for column in _all_columns(trace, pins, rows, None)}
    return pd.DataFrame(columns, index=labels.rename(trace.inputs.id_name))


def candidate_count(trace: Trace) -> int:
    """The inputs' number of rows, unless the results plainly have another."""
    program, rows = trace.program, trace.inputs.rows
    sizes = [(program.types[name].shape or (None,))[0] for name in _shown_values(program)]
    if trace.inputs.batched or rows in sizes or None in sizes or len(set(sizes)) != 1:
        return rows or 1
    return sizes[0] or 1


def score_columns(trace: Trace, pins: Iterable[str] = (), most: int | None = None) -> list[Column]:
    """`most` bounds the columns that one wide value gives."""
    return _all_columns(trace, pins, candidate_count(trace), most)


def _all_columns(trace: Trace, pins: Iterable[str], rows: int, most: int | None) -> list[Column]:
    program = trace.program
    roles: dict[str, Role] = dict.fromkeys(_shown_values(program), "sub_score" if program.labels else "output")
    roles |= {
        name: "pin" for name in map(program.resolve, [pins] if isinstance(pins, str) else pins) if name not in roles
    }
    if program.score is not None and program.shown[program.score] == "score":
        roles.pop(program.score, None)
    columns = [column for name, role in roles.items() for column in _columns(trace, name, role, rows, most)]
    if program.score is not None:
        taken = {column.label for column in columns}
        score = _columns(trace, program.score, "score", rows, 1)[0]
        ranked = None if score.values is None or not is_numeric(score.values) else ranks(score.values)
        columns.append(
            Column("final score" if "score" in taken else "score", score.name, "score", score.index, score.values)
        )
        columns.append(Column("final rank" if "rank" in taken else "rank", score.name, "rank", score.index, ranked))
    return columns


def ranks(score: Array) -> Array:
    """1 for the highest score. Equal scores share their best rank, NaN comes last, and an unknown score has none."""
    unknown = np.ma.getmaskarray(score)
    descending = -np.asarray(widen(np.ma.filled(score, 0)), np.float64)
    ranked = np.searchsorted(np.sort(descending[~unknown]), descending) + 1
    return np.ma.MaskedArray(ranked, unknown) if unknown.any() else ranked


def suggested_pins(trace: Trace) -> list[str]:
    """Values with one cell for each candidate that the program's author named, and that the table does not show."""
    program, rows = trace.program, candidate_count(trace)
    shown = {*_shown_values(program), program.score}

    def is_per_candidate(name: str) -> bool:
        shape = program.types[name].shape
        if shape is None:
            shape = np.shape(trace.peek(name))
        is_row = bool(shape) and (shape[0] in (None, rows) or bool(trace.inputs.batched))
        return is_row and all(size == 1 for size in shape[1:])

    return [
        name
        for name, op in program.producers.items()
        if name not in shown and name not in program.constants and program.is_authored(name)
        if (op.name not in program.fold_of or op.name in program.folds) and is_per_candidate(name)
    ]


def _shown_values(program: Program) -> list[str]:
    return program.sub_scores or list(dict.fromkeys(program.outputs))


def _columns(trace: Trace, name: str, role: Role, rows: int, most: int | None) -> list[Column]:
    label, value = trace.program.shown[name], trace.peek(name)
    by_row = None if value is None else _by_row(value, rows)
    shape = _row_shape(trace.program.types[name]) if by_row is None else by_row.shape[1:]
    count = min(math.prod(shape), most or math.prod(shape))
    if value is None and most is None and (trace.program.types[name].cells or count) > limits.table_columns:
        count = 0  # One empty column says as much as a huge table of them.
    limits.check("table_columns", count, f"The number of columns that {label} gives in the score table", InputError)
    columns = []
    for flat in range(count):
        index = tuple(int(at) for at in np.unravel_index(flat, shape))
        where = ", ".join(str(at) for at, size in zip(index, shape, strict=True) if size > 1)
        of_all_rows: tuple[Any, ...] = (..., *index)
        values = None if by_row is None else by_row[of_all_rows]
        columns.append(Column(f"{label}[{where}]" if where else label, name, role, index, values))
    return columns or [Column(label, name, role)]


def _row_shape(type_: Type) -> tuple[int, ...]:
    sizes = (type_.shape or ())[1:]
    return () if None in sizes else tuple(size or 0 for size in sizes)


def _by_row(value: Any, rows: int) -> Array:
    """A value with candidates along axis 0. One that they all share is repeated."""
    if not isinstance(value, np.ndarray):
        whole = np.empty((), object)
        whole[()] = value
        value = whole
    array: Array = value
    if array.shape[:1] == (rows,):
        return array
    shared = array if array.shape[:1] == (1,) else array.reshape(1, *array.shape)
    return (
        shared.repeat(rows, axis=0)
        if isinstance(shared, np.ma.MaskedArray)
        else np.broadcast_to(shared, (rows, *shared.shape[1:]))
    )


def _cells(values: Array | None, rows: int) -> Any:
    import pandas as pd

    if values is None:
        return pd.arrays.FloatingArray(np.zeros(rows), np.ones(rows, bool))
    # pandas handles no float narrower than fp32, which holds them all exactly.
    data, unknown = np.array(widen(np.ma.getdata(values))), np.ma.getmaskarray(values).copy()
    if not unknown.any():
        return data
    kinds = {"f": pd.arrays.FloatingArray, "i": pd.arrays.IntegerArray, "b": pd.arrays.BooleanArray}
    if data.dtype.kind in kinds:
        return kinds[data.dtype.kind](data, unknown)
    return np.where(unknown, np.array(pd.NA, object), data.astype(object))
