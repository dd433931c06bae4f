"""Functions that NumPy lacks, in few passes over memory."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.types import Array

# erf(x) = tanh(x * P(x * x)) on [-4, 4], to within fp32's rounding. P is a minimax fit, highest power first.
_ERF_POLYNOMIAL = (
    1.41941206e-07,
    -5.66966605e-06,
    8.76428025e-05,
    -0.000619795188,
    -0.000191822612,
    0.102769054,
    1.12837927,
)
_POWERS = tuple(zip(range(len(_ERF_POLYNOMIAL))[::-1], _ERF_POLYNOMIAL, strict=True))
# From here on erf is 1 in fp32.
_ERF_LIMIT = 4.25
# Few enough cells for the passes over one block to stay in the processor's cache.
_BLOCK_CELLS = 24576


def erf(x: Array) -> Array:
    if x.dtype == np.float64:
        return np.asarray(np.vectorize(math.erf, otypes=[np.float64])(x))
    result = np.empty(x.shape, np.float32)
    for _, total in _polynomial_by_blocks(x, result, 1.0, 1.0):
        np.tanh(total, out=total)
    return result


def gelu(x: Array) -> Array:
    """(1 + tanh(z)) / 2 is 1 / (1 + exp(-2 * z)), which is quicker and keeps its precision for negative x."""
    result = np.empty(x.shape, np.float32)
    for block, total in _polynomial_by_blocks(x, result, math.sqrt(0.5), -2.0):
        np.exp(total, out=total)
        total += 1
        np.divide(block, total, out=total)
    return result


def _polynomial_by_blocks(x: Array, result: Array, scale: float, factor: float) -> Iterator[tuple[Array, Array]]:
    """Each block of `x` and of `result`, which then holds factor * atanh(erf(scale * x))."""
    cells, totals = np.ravel(x).astype(np.float32, copy=False), result.reshape(-1)
    first, *middle, last = (np.float32(factor * each * scale ** (2 * power + 1)) for power, each in _POWERS)
    for start in range(0, cells.size, _BLOCK_CELLS):
        block, total = cells[start : start + _BLOCK_CELLS], totals[start : start + _BLOCK_CELLS]
        square = block * block
        square.clip(0, (_ERF_LIMIT / scale) ** 2, out=square)
        np.multiply(square, first, out=total)
        for coefficient in middle:
            total += coefficient
            total *= square
        total += last
        total *= block
        yield block, total


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def softmax(x: Array, axis: int) -> Array:
    result: Array = x - x.max(axis=axis, keepdims=True, initial=-np.inf)
    np.exp(result, out=result)
    result /= result.sum(axis=axis, keepdims=True)
    return result
