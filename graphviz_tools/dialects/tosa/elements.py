"""TOSA's types, and how their cells lie in bytes."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from ...core.ops import Literal, Unreadable
from ...core.program import SMALL_CELLS
from ...core.types import DTYPES, Array, Shape, Type, shape_text

UNKNOWN = Type("unknown", None, inferred=True)
MOST_AXES = 32
"""The largest rank of any level."""


@dataclass(frozen=True, repr=False)
class ShapeType(Type):
    """A list of sizes, held as int64."""


@dataclass(frozen=True, repr=False)
class QuantisedType(Type):
    """Integers that stand for the real values `scale * (cell - zero_point)`."""

    scale: float | None = None
    """None if each channel has its own."""
    zero_point: int = 0
    spelling: str = ""
    """The element type in MLIR."""


def shape_type(shape: Shape | None) -> Type:
    return ShapeType("int64", shape, text="shape" + ("" if shape == () else shape_text(shape)))


def element_name(type_: Type) -> str:
    """The word by which the tables of supported types know a type."""
    return "shape" if isinstance(type_, ShapeType) else type_.element


def bits_of(element: str) -> int:
    return {"int4": 4, "int48": 48}.get(element) or 8 * DTYPES[element].itemsize


def bytes_for(cells: int, bits: int) -> int:
    return -(-cells * bits // 8)


def stored(data: Array, type_: Type, bits: int) -> Literal:
    """The constant whose cells take `bits` each at the start of `data`, which must be long enough."""
    load = functools.partial(_decode, data, type_.element, type_.static_shape or (), bits)
    return Literal(type_, load()) if (type_.cells or 0) <= SMALL_CELLS else Literal(type_, load=load)


def unreadable(type_: Type, message: str, kind: str = "invalid") -> Literal:
    return Literal(type_, load=Unreadable(message, kind))


def _decode(data: Array, element: str, shape: tuple[int, ...], bits: int) -> Array:
    count, dtype = math.prod(shape), DTYPES[element]
    data = data[: bytes_for(count, bits)]
    if element == "bool":
        cells = np.unpackbits(data, count=count, bitorder="little") if bits == 1 else data != 0
    elif element == "int4":
        # Shifting a nibble to the top of a byte and back extends its sign.
        nibbles = np.stack([data << 4, data], axis=1).ravel()[:count] if bits == 4 else data << 4
        cells = nibbles.view(np.int8) >> 4
    elif bits == 48:
        padded = np.zeros((count, 8), np.uint8)
        padded[:, 2:] = data.reshape(count, 6)
        cells = padded.view(np.int64) >> 16
    else:
        cells = data.view(np.float32 if element == "bf16" and bits == 32 else dtype)
    return np.require(cells.astype(dtype, copy=False), requirements="A").reshape(shape)
