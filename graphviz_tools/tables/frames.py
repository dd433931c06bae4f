"""Turns DataFrames into inputs: finds which columns feed which input."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError, did_you_mean
from ..core.findings import brief, counted
from ..core.inputs import Inputs
from ..core.program import Program
from ..core.types import Array, Type
from .binding import required_inputs, wants
from .columns import Column
from .ids import Table, is_plain_id
from .shapes import expected


def frame_inputs(program: Program, frame: pd.DataFrame | pd.Series) -> Inputs:
    """One table for all the inputs: by name, or for a lone input its features in order."""
    table, required = Table.of(frame), required_inputs(program)
    groups = {name: _columns_named(name, table.columns, program) for name in program.inputs}
    groups = {name: columns for name, columns in groups.items() if columns}
    if len(required) == 1:
        width = _row_width(program.types[required[0]])
        if width is None or sum(column.width for column in groups.get(required[0], ())) != width:
            return _whole_table(required[0], program.types[required[0]], table)
    if missing := [name for name in required if name not in groups]:
        names = [column.name for column in table.columns]
        hint = did_you_mean(missing[0], names) or f" Its columns are {brief(names, 12)}."
        raise InputError(f"The table has no column for {brief(missing, 8)}.{hint} {wants(program)}")
    table.columns = [column for column in table.columns if not any(column in group for group in groups.values())]
    table.take_ids(spare=len(table.columns))
    table.ignore(table.columns)
    arrays = {name: _joined(name, program.types[name], columns, table) for name, columns in groups.items()}
    return table.inputs(arrays, {name: _features(columns) for name, columns in groups.items() if len(columns) > 1})


def aligned_inputs(program: Program, named: Mapping[str, Any]) -> Inputs:
    """Inputs by name, some of them tables. Tables that list the same ids in another order are lined up."""
    is_table = {name: isinstance(value, pd.DataFrame | pd.Series) for name, value in named.items()}
    parts = {name: _whole_table(name, program.types[name], Table.of(named[name])) for name in named if is_table[name]}
    shared = _shared_inputs(program)
    lead_name = max(parts, key=lambda name: (name not in shared, parts[name].rows or 0, parts[name].ids is not None))
    lead = parts[lead_name]
    # Sorting keeps a table's row numbers, and by those pandas would line it up with one that was not sorted.
    is_sorted = lead.id_name is None and set(lead.ids or ()) == set(range(lead.rows or 0))
    arrays = dict(named)
    for name, part in parts.items():
        arrays[name] = part[name]
        if name in shared and lead_name not in shared:
            continue
        is_same_batch = (program.types[name].shape or ())[:1] == (program.types[lead_name].shape or ())[:1]
        if part.rows != lead.rows and part.rows != 1 and is_same_batch:
            counts = f"{lead_name} has {lead.rows} and {name} has {part.rows}"
            raise InputError(f"Each table needs a row for each candidate, but {counts}.")
        ids = part.ids or (tuple(range(part.rows or 0)) if is_sorted else None)
        if ids is not None and lead.ids is not None and part.rows == lead.rows and ids != lead.ids:
            arrays[name] = part[name][_order(name, ids, lead_name, lead.ids)]
    features = {name: names for part in parts.values() for name, names in part.features.items()}
    findings = tuple(finding for part in parts.values() for finding in part.findings)
    return Inputs(arrays, lead.rows, lead.ids, lead.id_name, features, findings=findings)


def _shared_inputs(program: Program) -> set[str]:
    """Those with a fixed length that no result has, such as a query's vector: their rows are not candidates."""
    lengths = {(program.types[name].shape or (None,))[0] for name in program.watched}
    leading = {name: (type_.shape or (None,))[0] for name, type_ in program.inputs.items()}
    return {name for name, length in leading.items() if length is not None and length not in lengths}


def _order(name: str, ids: tuple[Hashable, ...], lead_name: str, lead_ids: tuple[Hashable, ...]) -> list[int]:
    places = {each: index for index, each in enumerate(ids)}
    if lacking := [each for each in lead_ids if each not in places]:
        raise InputError(
            f"The tables must have the same ids, but {name} lacks {brief(lacking)}, which {lead_name} has."
        )
    if len(places) < len(ids) or len(set(lead_ids)) < len(ids):
        raise InputError(
            f"The ids of {name} and {lead_name} are in different orders and repeat. Put the rows in one order."
        )
    return [places[each] for each in lead_ids]


def _whole_table(name: str, type_: Type, table: Table) -> Inputs:
    if type_.element != "string":
        table.take_ids(_spare_numbers(table, _row_width(type_)))
        table.drop_blank_columns(_row_width(type_))
    if not table.columns:
        raise InputError(f"The input {name} is {expected(type_)}, but the table has no column of numbers.")
    features = _features(table.columns)
    array = _joined(name, type_, table.columns, table)
    return table.inputs({name: array}, {name: features} if features and array.ndim == 2 else {})


def _spare_numbers(table: Table, width: int | None) -> int | None:
    """How many of a row's numbers the input does not need, so that they may be ids. None leaves it to their names."""
    if width is None:
        return None
    texts = [column for column in table.columns if column.is_text]
    spare = sum(column.width for column in table.columns if not column.is_text) - width
    if spare == -1 and len(texts) > (table.ids is None) and (texts[-1].has_units or not texts[-1].is_unique):
        # It is the missing feature, spoiled by words or units. Reading it names the first of them.
        texts[-1].numbers(table.ids or texts[0])
    # An id must not pass for the first feature of a table that lacks one.
    starts_with_id = not texts and table.ids is None and width > 1 and is_plain_id(table.columns[0].name)
    return None if spare == 0 and starts_with_id else spare


def _row_width(type_: Type) -> int | None:
    sizes = None if type_.shape is None else type_.shape[1:]
    return None if sizes is None or None in sizes else math.prod(size or 0 for size in sizes)


def _joined(name: str, type_: Type, columns: list[Column], table: Table) -> Array:
    if type_.element == "string":
        texts = np.stack([column.series.to_numpy(str) for column in columns], axis=1)
        return texts[:, 0] if len(type_.shape or ()) < 2 and len(columns) == 1 else texts
    blocks = [column.numbers(table.ids) for column in columns]
    if len(blocks) == 1 and blocks[0].ndim > 2 and blocks[0].ndim == len(type_.shape or blocks[0].shape):
        return blocks[0]
    flat = np.concatenate([block.reshape(table.rows, -1) for block in blocks], axis=1)
    width, found = _row_width(type_), flat.shape[1]
    if type_.shape is not None and len(type_.shape) < 2 and table.rows == 1 and found == type_.cells:
        return flat.reshape(type_.static_shape or ())
    if width is None:
        return flat
    if found != width:
        beside = f" beside the ids in {table.ids}" if table.ids and table.ids.name else ""
        advice = " If one of them is an id, name it id or make it the index." if found > width else ""
        raise InputError(
            f"The input {name} is {expected(type_)}, so a row needs {counted(width, 'number')}, but the table has "
            f"{found}{beside}: {brief(columns, 20)}.{advice} {' '.join(table.notes)}".strip()
        )
    return flat.reshape(table.rows, *(size or 0 for size in (type_.shape or ())[1:]))


def _features(columns: list[Column]) -> tuple[str, ...]:
    if not all(column.has_header for column in columns):
        return ()
    names = [
        f"{column.name}[{index}]" if column.is_vector else column.name
        for column in columns
        for index in range(column.width)
    ]
    counts = Counter(names)
    return tuple(name if name and counts[name] == 1 else f"{name}[{at}]" for at, name in enumerate(names))


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lstrip("%")).casefold()


def _columns_named(name: str, columns: list[Column], program: Program) -> list[Column]:
    """The column with an input's name, or those with its name and a number: x[0], x_1, x.2."""
    others = [column for column in columns if column.name not in program.body.params]
    same = [column for column in columns if column.name == name] or [
        column for column in others if _plain(column.name) == _plain(name)
    ]
    if len(same) > 1:
        raise InputError(f"The table has {len(same)} columns named {name}. Keep one.")
    pattern = re.compile(rf"{re.escape(_plain(name))}[_.\[]?(\d+)\]?")
    numbered = [(int(found[1]), column) for column in others if (found := pattern.fullmatch(_plain(column.name)))]
    return same or [column for _, column in sorted(numbered, key=lambda pair: pair[0])]
