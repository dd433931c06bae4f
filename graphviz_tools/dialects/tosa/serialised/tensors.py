"""The types and data of a serialised block's tensors, and the attributes that are stored as bytes."""

from typing import Any

import numpy as np

from ....core.errors import LoadError
from ....core.ops import Literal
from ....core.types import DTYPES, Type
from ..elements import MOST_AXES, bits_of, bytes_for, shape_type, stored, unreadable
from .flatbuffer import Table

_ALIGNMENT = 8
_FLOAT_BYTES = ("min_fp", "max_fp", "pad_const_fp")


def tensor_type(tensor: Table) -> Type:
    if "rank" in tensor:
        return shape_type((tensor["rank"],))
    if len(tensor["shape"]) > MOST_AXES:
        raise LoadError(
            f"The tensor {tensor['name']!r} has rank {len(tensor['shape'])}. No level has over {MOST_AXES}."
        )
    shape = None if tensor["is_unranked"] else tuple(None if size < 0 else size for size in tensor["shape"].tolist())
    if tensor["type"] == "SHAPE":
        return shape_type(shape)
    element = tensor["type"].lower() + ("" if tensor["scale_type"] == "UNKNOWN" else "_block_scaled")
    return Type("unknown" if element == "string" else element, shape)


def tensor_data(tensor: Table, version: str) -> tuple[Literal, str]:
    """A constant's value, and what is wrong with its data, if anything is."""
    type_, data = tensor_type(tensor), tensor["data"]
    if type_.element not in DTYPES:
        return unreadable(type_, f"Constants of type {type_.element} cannot be read here.", "unsupported"), ""
    if type_.cells is None:
        fault = f"{tensor['name']} is a constant, so its shape must be fixed, but it is {type_}."
        return unreadable(type_, fault), fault
    # Before 1.0 a bf16 was stored as the fp32 of the same value.
    bits = 32 if type_.element == "bf16" and version < "1.0" else bits_of(type_.element)
    needed = bytes_for(type_.cells, bits)
    fault = f"{tensor['name']} has {len(data):,} bytes of data, but {type_} takes {needed:,}."
    if len(data) < needed:
        return unreadable(type_, fault), fault
    return stored(data, type_, bits), fault if len(data) > max(needed + -needed % _ALIGNMENT, _ALIGNMENT) else ""


def decoded(attributes: Table, first: Type) -> Table:
    """Attributes with their bytes turned into numbers. One that is too short to hold its number is left out."""
    result: dict[str, Any] = {}
    for name, value in attributes.items():
        if name in _FLOAT_BYTES or (name in ("min_val", "max_val") and first.element in DTYPES):
            element = "fp32" if name in _FLOAT_BYTES else first.element
            if len(value) >= bytes_for(1, bits_of(element)):
                result[name] = stored(value, Type(element), bits_of(element))
        elif name == "table" and first.element == "int8" and np.array_equal(value, value.astype(np.int8)):
            result[name] = value.astype(np.int8)
        elif name in ("acc_type", "accum_dtype"):
            result[name] = value.lower()
        elif not (name == "nan_mode" and value == "UNKNOWN"):
            result[name] = value
    return result
