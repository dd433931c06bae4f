"""Moving numbers between declared types and the types that NumPy computes in, and printing them."""

from typing import Any

import numpy as np

from . import halves
from .types import DTYPES, FLOAT_DTYPES, Array

FP16, FP32 = DTYPES["fp16"], DTYPES["fp32"]
NARROW_FLOATS = FLOAT_DTYPES - {FP32, DTYPES["fp64"]}
WIDER = dict.fromkeys(NARROW_FLOATS, FP32) | {
    DTYPES["int4"]: DTYPES["int8"],
    DTYPES["uint2"]: DTYPES["uint8"],
    DTYPES["uint4"]: DTYPES["uint8"],
}


def widen(value: Any) -> Any:
    """An array in the type that it is computed in: fp32 for narrow floats, a byte for sub-byte integers."""
    if isinstance(value, np.ndarray) and value.dtype in WIDER:
        return halves.from_fp16(value) if _is_many(value, FP16) else value.astype(WIDER[value.dtype])
    return value


def round_to(array: Array, dtype: np.dtype[Any]) -> Array:
    """`array` in `dtype`, rounded to nearest even. Overflow gives what the type gives, without a warning."""
    return array if array.dtype == dtype else _converted(array, dtype)


@np.errstate(all="ignore")
def _converted(array: Array, dtype: np.dtype[Any]) -> Array:
    return halves.to_fp16(array) if _is_many(array, FP32) and dtype == FP16 else array.astype(dtype)


def _is_many(array: Array, dtype: np.dtype[Any]) -> bool:
    return array.size >= halves.FEW_CELLS and array.dtype == dtype and type(array) is np.ndarray


def is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype in FLOAT_DTYPES


def is_numeric(value: Any) -> bool:
    """Whether `value` is an array of floats, integers or booleans."""
    return isinstance(value, np.ndarray | np.generic) and (value.dtype.kind in "biuf" or value.dtype in WIDER)


def number_text(number: Any, digits: int | None = None) -> str:
    """One cell in decimal: whole numbers in full, fractions in `digits` digits or the fewest that identify them."""
    if isinstance(number, np.ndarray):
        number = number[()] if number.ndim == 0 else number.flat[0]
    if isinstance(number, bool | np.bool_):
        return "true" if number else "false"
    if not (isinstance(number, float) or is_float(number)):
        return str(number)
    real = float(number)
    if real != real:
        return "NaN"
    if real.is_integer() and abs(real) < 1e15:
        return f"{real:.0f}"
    if digits is not None:
        return f"{real:.0f}" if 10**digits <= abs(real) < 1e9 else f"{real:.{digits}g}"
    with np.errstate(all="ignore"):
        return next(text for count in range(1, 18) if type(number)(float(text := f"{real:.{count}g}")) == number)
