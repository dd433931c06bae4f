"""One feature's value from what a user or a result gave for it."""

import numbers
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from ....core.errors import EvalError, InputError, LoadError
from ..ops.columns import Column, Entry, as_entry, column_of, with_unknown
from ..ops.scalars import string_hash
from ..syntax.literals import NUMBER, read_literal, read_type
from ..syntax.scanner import Place
from ..tensors.forms import from_json, is_wrapped
from ..tensors.tensor import Tensor
from ..tensors.types import DOUBLE, TensorType
from .facts import Facts


def read_column(facts: Facts, name: str, given: Any) -> Column:
    """One value, or a sequence with one for each hit."""
    given = _plain(given)
    layout = facts.types.get(name)
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf" and given.ndim < 2 and layout in (None, DOUBLE):
        return with_unknown(np.array(given, np.float64), np.ma.getmaskarray(given))
    if not _has_rows(given, layout):
        return column_of([read_entry(facts, name, given)], ())
    return column_of([read_entry(facts, name, each) for each in given], (len(given),))


def read_entry(facts: Facts, name: str, given: Any) -> Entry:
    layout = facts.types.get(name)
    try:
        entry = _entry(name, _plain(given), layout, name in facts.strings)
    except (EvalError, LoadError, OverflowError) as error:
        raise InputError(f"The value of {name} cannot be read. {error}") from None
    found = entry.layout if isinstance(entry, Tensor) else DOUBLE
    if entry is None or layout is None or found == layout:
        return entry
    if not isinstance(entry, Tensor) or found.dimensions != layout.dimensions:
        raise InputError(f"{name} is {layout}, but the value given for it is {found}.")
    return entry.with_cells(layout.cell, entry.blocks)


def _plain(given: Any) -> Any:
    """Arrays of other libraries as NumPy's."""
    if isinstance(given, np.ndarray):
        return given[()] if given.ndim == 0 else given
    if hasattr(given, "to_numpy"):
        return _plain(
            given.to_numpy() if isinstance(getattr(given, "dtype", None), np.dtype) else given.to_numpy(object)
        )
    return np.asarray(given) if hasattr(given, "__array__") and not isinstance(given, np.generic) else given


def _has_rows(given: Any, layout: TensorType | None) -> bool:
    """Whether a sequence lists hits, and not the cells of one tensor."""
    depth, first = 0, given
    while isinstance(first, list | tuple | np.ndarray) and len(first):
        depth, first = depth + 1, first[0]
    if layout is None or not layout.dimensions:
        return depth > 0
    is_address = isinstance(first, Mapping) and "address" in first
    holds_tensors = not is_address and not isinstance(first, numbers.Number | np.bool_)
    return depth > (0 if holds_tensors else len(layout.dimensions))


def _entry(name: str, given: Any, layout: TensorType | None, may_be_string: bool) -> Entry:
    if given is None or given is np.ma.masked or given is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    if isinstance(given, numbers.Real | np.bool_):
        # A table marks an absent tensor as NaN.
        return None if given != given and layout not in (None, DOUBLE) else float(given)
    if isinstance(given, Tensor):
        return as_entry(given)
    if isinstance(given, str):
        return _from_text(name, given, layout, may_be_string)
    if not isinstance(given, Mapping | list | tuple | np.ndarray):
        raise EvalError(f"Give a number or a tensor literal, not {type(given).__name__}.")
    if is_wrapped(given) and isinstance(declared := given.get("type"), str):  # type: ignore[union-attr]
        layout = read_type(declared, f"the type of {name}")
    return as_entry(from_json(given, layout, name))


def _from_text(name: str, text: str, layout: TensorType | None, may_be_string: bool) -> Entry:
    if may_be_string and not text.lstrip().startswith("tensor"):
        return string_hash(text)
    word = text.strip()
    if layout in (None, DOUBLE) and (NUMBER.fullmatch(word) or word.lower() in ("true", "false")):
        return float({"true": "1", "false": "0"}.get(word.lower(), word))
    return as_entry(read_literal(Place.whole(text, name), None if layout == DOUBLE else layout))
