"""Between fp32 and fp16 by whole-array bit arithmetic, giving the same bits as `astype`.

`astype` converts a cell at a time, with branches that zeros and subnormals keep mispredicting. Here a few vector passes
run over blocks that stay in the processor's cache, and only NaNs are left to `astype`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .types import Array

FEW_CELLS = 16384
"""Below this, the passes take longer to start than `astype` takes to finish."""

_BLOCK_CELLS = 49152
# The fp32 exponent fields of the least normal fp16, 2**-14, and of the greatest, 2**15.
_LEAST, _GREATEST = 113, 142
_OVERFLOWING = np.float32(65535)
# NumPy has vector code for the maximum of two arrays, but not of an array and a number.
_ALL_LEAST = np.full(_BLOCK_CELLS, _LEAST, np.uint32).view(np.uint8)
_WIDENED = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


def to_fp16(array: Array) -> Array:
    return _by_blocks(_round_block, array, np.float16)


def from_fp16(array: Array) -> Array:
    return _by_blocks(_widen_block, array, np.float32)


def _by_blocks(convert: Callable[[Array, Array], None], array: Array, dtype: Any) -> Array:
    if not array.flags.c_contiguous:
        # In the order of memory a transposed array needs no copy.
        order = np.argsort([-abs(stride) for stride in array.strides], kind="stable")
        return _by_blocks(convert, np.ascontiguousarray(array.transpose(order)), dtype).transpose(np.argsort(order))
    cells, result = array.ravel(), np.empty(array.size, dtype)
    for start in range(0, array.size, _BLOCK_CELLS):
        convert(cells[start : start + _BLOCK_CELLS], result[start : start + _BLOCK_CELLS])
    return result.reshape(array.shape)


def _round_block(cells: Array, result: Array) -> None:
    """Adding a number 2**13 times as large makes the processor round away the 13 bits that fp16 lacks.

    The low bits of that number hold the exponent in fp16, so the low half of the sum is the answer but for its sign.
    """
    large = cells.view(np.uint32) >> 23
    # The exponent now has a byte to itself, and the sign has the next.
    fields = large.view(np.uint8)
    if np.maximum.reduce(fields) > _GREATEST:
        # What is larger still gives the same inf. `fmin` passes over NaN.
        _round_block(np.fmax(np.fmin(cells, _OVERFLOWING), -_OVERFLOWING), result)
        nans = np.flatnonzero(cells != cells)
        result[nans] = cells[nans]
        return
    np.maximum(fields, _ALL_LEAST[: len(fields)], out=fields)
    large *= (1 << 23) + (1 << 10)
    large += (13 << 23) - (_LEAST << 10)
    total = large.view(np.float32)
    total += cells
    bits = result.view(np.uint16)
    bits[...] = large
    large >>= 16
    bits |= large.astype(np.uint16) & 0x8000


def _widen_block(cells: Array, result: Array) -> None:
    _WIDENED.take(cells.view(np.uint16), out=result, mode="wrap")
