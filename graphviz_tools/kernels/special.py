"""Functions that NumPy lacks, in few passes over memory."""

import math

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
_BLOCK_CELLS = 32768


def erf(x: Array) -> Array:
    if x.dtype == np.float64:
        return np.asarray(np.vectorize(math.erf, otypes=[np.float64])(x))
    return _erf(x, 1.0)


def gelu(x: Array) -> Array:
    result = _erf(x, math.sqrt(0.5))
    result *= 0.5
    result += 0.5
    result *= x
    return result


def _erf(x: Array, scale: float) -> Array:
    """erf(scale * x) in fp32."""
    flat, result = np.ravel(x), np.empty(x.size, np.float32)
    first, *middle, last = (each * scale ** (2 * power + 1) for power, each in _POWERS)
    for start in range(0, flat.size, _BLOCK_CELLS):
        block = flat[start : start + _BLOCK_CELLS].clip(-_ERF_LIMIT / scale, _ERF_LIMIT / scale)
        square = block * block
        total = np.multiply(square, first, out=result[start : start + _BLOCK_CELLS])
        for coefficient in middle:
            total += coefficient
            total *= square
        total += last
        total *= block
        np.tanh(total, out=total)
    return result.reshape(x.shape)


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def softmax(x: Array, axis: int) -> Array:
    result: Array = x - x.max(axis=axis, keepdims=True, initial=-np.inf)
    np.exp(result, out=result)
    result /= result.sum(axis=axis, keepdims=True)
    return result
