"""The specification's REQUIREs and integer helpers. A failed REQUIRE is reported, and the op goes on."""

import math
from typing import Any

import numpy as np

from ....core.findings import counted
from ....core.numbers import number_text
from ....core.sites import Call
from ....core.types import Array, integer_range

# Below this, fp32 holds every integer.
_EXACT_IN_FP32 = 2**24
_SHORTEST_RUN = 128


def require(call: Call, holds: Any, rule: str, value: Any, what: str) -> None:
    """Report the first cell of `value` for which `holds` is false."""
    if np.all(holds):
        return
    broken, value = np.broadcast_arrays(np.logical_not(holds), value)
    cell = np.unravel_index(np.argmax(broken), broken.shape)
    place = f" at {[int(at) for at in cell]}" if cell else ""
    others = f" (and at {counted(int(broken.sum()) - 1, 'other cell')})" if broken.sum() > 1 else ""
    found = f"{what} is {number_text(value[cell])}{place}{others}"
    call.report("unpredictable", f"{call.op.type} requires {rule}, but {found}. A back end may give any result.")


def require_within(call: Call, value: Array, low: int, high: int, what: str, name: str = "") -> None:
    if value.size and not low <= value.min() <= value.max() <= high:
        rule = f"{what} to {f'fit {name}' if name else f'be from {low} to {high}'}"
        require(call, (value >= low) & (value <= high), rule, value, "it")


def fitted(call: Call, value: Array, what: str = "the result", element: str = "") -> Array:
    """`value`, after a REQUIRE that its integers fit `element`, by default the type that the op computes in."""
    if value.dtype.kind == "i":
        element = element or (call.result.element if call.result.element in ("int48", "int64") else "int32")
        require_within(call, np.asarray(value), *integer_range(element), what, f"{element} without overflow")
    return value


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def wide(x: Array) -> Array:
    """Integers as int64, in which TOSA's arithmetic cannot wrap; floats as they are."""
    return x.astype(np.int64) if is_integer(x) else x


def whole(scalar: Any) -> int:
    return int(np.asarray(scalar).item())


def ints(vector: Array) -> list[int]:
    return [int(cell) for cell in vector.ravel()]


def ignores_nan(nan_mode: Any) -> bool:
    return str(nan_mode) == "IGNORE"


def scaled(value: Array, multiplier: Any, shift: Any, double_round: bool = False) -> Array:
    """`value * multiplier / 2**shift`, with halves rounded up. `value` is int64, and is overwritten."""
    value *= multiplier
    rounding = np.left_shift(1, shift - 1, dtype=np.int64)
    if double_round:
        nudge = np.where(shift > 31, 2**30, 0)
        signs = value >> 63
        signs &= 2 * nudge
        value -= signs
        rounding = rounding + nudge
    value += rounding
    value >>= shift
    return value


def clipped(value: Array, element: str) -> Array:
    return value.clip(*integer_range(element))


def is_clipped(value: Array, element: str) -> Array:
    low, high = integer_range(element)
    return (value < low) | (value > high)


def centred(x: Array, zero_point: Array, dtype: Any) -> Array:
    """`x - zero_point` in `dtype`."""
    result, zero = x.astype(dtype, copy=False), zero_point.item()
    return result - zero if zero else result


def magnitude(x: Array) -> int:
    return max(-int(x.min()), int(x.max()))


def peak(x: Array, zero_point: Array) -> int:
    """The largest magnitude that integers of the type of `x` can have once they are centred."""
    bounds, zero = np.iinfo(x.dtype), whole(zero_point)
    return max(abs(bounds.min - zero), abs(bounds.max - zero))


def exact_float(largest_product: int) -> type[np.floating[Any]]:
    """The float type for BLAS to multiply integers in. fp32 is twice as fast, if it holds sums of enough products."""
    return np.float32 if largest_product * _SHORTEST_RUN <= _EXACT_IN_FP32 else np.float64


def exact_product(left: Array, right: Array, right_zero: Array, largest_product: int) -> Array:
    """`left @ (right - right_zero)` as integers. `left` is centred already, and has the type of `exact_float`.

    The products are summed in runs so short that the float holds every partial sum.
    """
    depth = left.shape[-1]
    run = max(2 ** (np.finfo(left.dtype).nmant + 1) // largest_product, _SHORTEST_RUN)
    step = math.ceil(depth / math.ceil(depth / run))
    first, *rest = (slice(start, start + step) for start in range(0, depth, step))

    def part(cells: slice) -> Array:
        product: Array = left[..., cells] @ centred(right[..., cells, :], right_zero, left.dtype)
        return product.astype(np.int32 if depth * largest_product < 2**31 else np.int64)

    total = part(first)
    for cells in rest:
        total += part(cells)
    return total
