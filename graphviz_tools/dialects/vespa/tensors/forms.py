"""Tensors from the JSON forms of results and constant files, and from arrays."""

import re
from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from ....core.errors import EvalError
from ....core.types import Array
from .tensor import Placement, Tensor
from .types import UNNAMED, TensorType

_BY_SIZE = {1: np.dtype(np.int8), 2: np.dtype(ml_dtypes.bfloat16), 4: np.dtype(np.float32), 8: np.dtype(np.float64)}
_KEYS = ("values", "cells", "blocks")


def is_wrapped(data: Any) -> bool:
    """Whether `data` holds its cells under one of Vespa's keys. A bare tensor may have labels of the same spelling."""
    if not isinstance(data, Mapping) or not data.keys() <= {"type", *_KEYS}:
        return False
    return any(isinstance(data.get(key), Mapping | list | str) for key in (*_KEYS, "type"))


def from_json(data: Any, layout: TensorType | None, name: str) -> Tensor:
    """With no `layout`, the form gives one, in which dimensions are named after `name` unless it has addresses."""
    if is_wrapped(data):
        data = next((data[key] for key in _KEYS if key in data), {})
    try:
        layout = layout or _apparent_type(data, name)
        placement = Placement(layout)
        return placement.tensor(np.concatenate([np.zeros(0), *_placed(data, placement)]))
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise EvalError(f"Its value is not in one of Vespa's forms for {layout or 'a tensor'}.") from None


def hex_cells(digits: str, layout: TensorType) -> Array:
    """The cells of one block. Their width follows from the number of digits."""
    size, rest = divmod(len(digits), 2 * layout.block_cells)
    if rest or size not in _BY_SIZE or not re.fullmatch("[0-9A-Fa-f]*", digits):
        raise EvalError(f"These {len(digits):,} characters are not the hex form of a block of {layout}.")
    bits = np.frombuffer(bytes.fromhex(digits), f">u{size}").astype(f"u{size}")
    with np.errstate(invalid="ignore"):
        return np.asarray(bits.view(_BY_SIZE[size]), np.float64)


def _is_addressed(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)


def _placed(data: Any, placement: Placement) -> list[Array]:
    layout = placement.layout
    entries: list[tuple[dict[str, str], Any]] = [({}, data)]
    if _is_addressed(data):
        entries = [(each["address"], each["values" if "values" in each else "value"]) for each in data]
    elif isinstance(data, list) and not data and layout.mapped:
        entries = []
    elif isinstance(data, Mapping):
        for dimension in layout.mapped or layout.indexed:
            entries = [(at | {dimension: label}, inner) for at, outer in entries for label, inner in outer.items()]
    parts = []
    for given, value in entries:
        address = {dimension: str(label) for dimension, label in given.items()}
        if address.keys() == layout.sizes.keys():
            placement.add_cell(address)
            parts.append(np.array([value], np.float64).reshape(1))
        else:
            cells = hex_cells(value, layout) if isinstance(value, str) else np.array(value, np.float64)
            if cells.ndim > 1 and cells.shape != layout.shape:
                raise EvalError(f"{layout} needs cells of shape {list(layout.shape)}, not {list(cells.shape)}.")
            placement.add_block(address, cells.size)
            parts.append(cells.ravel())
    return parts


def _apparent_type(data: Any, name: str) -> TensorType:
    named: dict[str, int | None] = {}
    unnamed: list[int | None] = []
    if _is_addressed(data):
        named, data = dict.fromkeys(data[0]["address"]), data[0].get("values", 0)
    while isinstance(data, Mapping):
        unnamed.append(None)
        data = next(iter(data.values()), 0)
    unnamed += [size or None for size in np.shape(data)]
    numbers = [f"/{at}" if len(unnamed) > 1 else "" for at in range(len(unnamed))]
    sizes = {f"{UNNAMED}{name}{number}": size for number, size in zip(numbers, unnamed, strict=True)}
    return TensorType.of("double", named | sizes)
