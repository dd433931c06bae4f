"""The functions of numbers, as Vespa's content nodes compute them. Each also works cell by cell on tensors."""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import xxhash

from ....core.types import Array
from ....kernels.special import erf, sigmoid
from ..tensors.types import as_int8

_EXPONENT_BITS = 0x7FF << 52
_LARGEST_SHIFT = 4096


class Scalar(NamedTuple):
    function: Callable[..., Any]
    name: str
    """What formulas call it."""


def string_hash(text: str) -> float:
    """The number that Vespa uses for a string, in expressions and in results: the bits of its XXH3 hash."""
    bits = xxhash.xxh3_64_intdigest(text.encode(errors="replace"))
    if bits & _EXPONENT_BITS == _EXPONENT_BITS:
        bits ^= 1 << 52
    return float(struct.unpack("<d", struct.pack("<Q", bits))[0])


def _about_equal(a: Array, b: Array) -> Any:
    """Within one step of float32."""
    is_large = np.abs(a) > 1
    wanted, found = np.where(is_large, 1, a).astype(np.float32), np.where(is_large, b / a, b).astype(np.float32)
    return (a == b) | (np.nextafter(found, wanted) == wanted)


def _bit(value: Array, place: Array) -> Any:
    return (place > -1) & (place < 8) & (as_int8(value) >> (as_int8(place) & 7) & 1 == 1)


def _hamming(a: Array, b: Array) -> Any:
    return np.bitwise_count((as_int8(a) ^ as_int8(b)).astype(np.uint8))


def _ldexp(a: Array, b: Array) -> Any:
    return np.ldexp(a, np.clip(b, -_LARGEST_SHIFT, _LARGEST_SHIFT).astype(np.int32))


def _max(a: Array, b: Array | float) -> Array:
    """As C++'s, which gives `a` if either is NaN."""
    return np.where(a < b, b, a)


UNARY = {
    **{name: Scalar(getattr(np, name), name) for name in ("ceil", "floor", "exp", "log", "log10", "sqrt", "square")},
    **{name: Scalar(getattr(np, name), name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": Scalar(getattr(np, f"arc{name}"), f"a{name}") for name in ("sin", "cos", "tan")},
    "abs": Scalar(np.abs, "abs"),
    "fabs": Scalar(np.abs, "abs"),
    "elu": Scalar(lambda a: np.where(a < 0, np.exp(a) - 1, a), "elu"),
    "erf": Scalar(erf, "erf"),
    "isNan": Scalar(np.isnan, "isnan"),
    "relu": Scalar(lambda a: _max(a, 0.0), "relu"),
    "round": Scalar(lambda a: np.floor(a) + (a - np.floor(a) >= 0.5), "round"),
    "sigmoid": Scalar(sigmoid, "sigmoid"),
    "sign": Scalar(lambda a: np.where(a >= 0, 1, -1), "sign"),
}
BINARY = {
    "atan2": Scalar(np.arctan2, "atan2"),
    "bit": Scalar(_bit, "bit"),
    "fmod": Scalar(np.fmod, "fmod"),
    "hamming": Scalar(_hamming, "hamming"),
    "ldexp": Scalar(_ldexp, "ldexp"),
    "max": Scalar(_max, "max"),
    "min": Scalar(lambda a, b: np.where(b < a, b, a), "min"),
    "pow": Scalar(np.power, "pow"),
}
PREFIXES = {"neg": Scalar(np.negative, "neg"), "!": Scalar(np.logical_not, "not")}
OPERATORS = {
    "+": Scalar(np.add, "add"),
    "-": Scalar(np.subtract, "sub"),
    "*": Scalar(np.multiply, "mul"),
    "/": Scalar(np.divide, "div"),
    "%": Scalar(np.fmod, "fmod"),
    "^": Scalar(np.power, "pow"),
    "==": Scalar(np.equal, "eq"),
    "!=": Scalar(np.not_equal, "ne"),
    "~=": Scalar(_about_equal, "about_equal"),
    "<": Scalar(np.less, "lt"),
    "<=": Scalar(np.less_equal, "le"),
    ">": Scalar(np.greater, "gt"),
    ">=": Scalar(np.greater_equal, "ge"),
    "&&": Scalar(np.logical_and, "and"),
    "||": Scalar(np.logical_or, "or"),
}
SCALARS = UNARY | BINARY | PREFIXES | OPERATORS
