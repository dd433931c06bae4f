"""Declared types of values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int | None, ...]

_STORAGE: dict[str, Any] = {
    "bool": np.bool_,
    "string": np.str_,
    "fp16": np.float16,
    "fp32": np.float32,
    "fp64": np.float64,
    "bf16": ml_dtypes.bfloat16,
    "fp8e4m3": ml_dtypes.float8_e4m3fn,
    "fp8e5m2": ml_dtypes.float8_e5m2,
    "int4": ml_dtypes.int4,
    "uint2": ml_dtypes.uint2,
    "uint4": ml_dtypes.uint4,
    **{name: name for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")},
    # NumPy has no dtype of these widths, so they are held in the next wider one.
    "int48": np.int64,
    "uint1": np.uint8,
    "uint3": np.uint8,
    "uint6": np.uint8,
}
DTYPES: dict[str, np.dtype[Any]] = {element: np.dtype(storage) for element, storage in _STORAGE.items()}
_ELEMENTS = {dtype: element for element, dtype in reversed(DTYPES.items())}
FLOAT_DTYPES = frozenset(dtype for element, dtype in DTYPES.items() if element.startswith(("fp", "bf")))
OBJECT = np.dtype(object)


def element_of(dtype: np.dtype[Any]) -> str:
    """The project's name for a dtype, such as "fp16"."""
    return "string" if dtype.kind == "U" else _ELEMENTS.get(dtype, dtype.name)


def integer_range(element: str) -> tuple[int, int]:
    """The least and greatest value of an integer type, such as "int48"."""
    bits = int(element.removeprefix("u").removeprefix("int"))
    return (0, 2**bits - 1) if element.startswith("u") else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def shape_text(shape: Sequence[int | None] | None) -> str:
    return "[*]" if shape is None else f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


@dataclass(frozen=True)
class FlexibleShape:
    """The shapes that an input with free sizes accepts."""

    default: tuple[int, ...] | None = None
    ranges: tuple[tuple[int, int | None], ...] = ()
    """Inclusive bounds for each axis; None is no upper bound."""
    choices: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True)
class Type:
    element: str
    """A key of DTYPES. Any other word means cells that are left as the op made them."""
    shape: Shape | None = ()
    """None for a free size; None in place of the tuple if even the rank is unknown."""
    kind: Literal["tensor", "state", "object"] = "tensor"
    """A state is a tensor that lasts between runs. An object (a list, a dictionary) is no ndarray."""
    text: str = field(default="", compare=False)
    """The declared spelling, where element and shape do not say it all."""
    flexible: FlexibleShape | None = field(default=None, compare=False)
    inferred: bool = field(default=False, compare=False)
    """The file did not say this; the loader worked it out."""

    @classmethod
    def of(cls, array: Array) -> "Type":
        return cls(element_of(array.dtype), array.shape)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return OBJECT if self.kind == "object" else DTYPES.get(self.element, OBJECT)

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOAT_DTYPES

    @property
    def is_integer(self) -> bool:
        return self.dtype != OBJECT and "int" in self.element

    @cached_property
    def static_shape(self) -> tuple[int, ...] | None:
        """The shape, if every size is known."""
        if self.shape is None or None in self.shape:
            return None
        return tuple(size for size in self.shape if size is not None)

    @cached_property
    def cells(self) -> int | None:
        shape = self.static_shape
        return None if shape is None else math.prod(shape)

    def fits(self, shape: Sequence[int]) -> bool:
        """Whether `shape` agrees with the declared rank and fixed sizes."""
        if self.shape is None:
            return True
        return len(shape) == len(self.shape) and all(
            declared in (None, size) for declared, size in zip(self.shape, shape, strict=True)
        )

    def __str__(self) -> str:
        plain = self.element if self.shape == () else self.element + shape_text(self.shape)
        return self.text or (f"state<{plain}>" if self.kind == "state" else plain)

    __repr__ = __str__
