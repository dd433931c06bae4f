"""Resizing the last axes of a tensor on a regular grid."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.families import Movement
from ....core.limits import limits
from ....core.sites import Call
from ....core.types import Array
from ....kernels.resizing import Grid, Resizing, interpolate
from .operands import Number, Planes, Scalar, Vector, Word
from .table import ints, one_of, op, showing, single, whole

_SAMPLING_MODES = ("DEFAULT", "STRICT_ALIGN_CORNERS", "ALIGN_CORNERS", "OFFSET_CORNERS", "UNALIGN_CORNERS")


def positions(size: Any, count: int, sampling_mode: Word) -> Array:
    """Where each of `count` result cells is read among `size` input cells, before clamping."""
    steps, mode = np.arange(count), one_of(sampling_mode, _SAMPLING_MODES, "sampling_mode")
    if mode == "DEFAULT":
        at = steps * size / count
    elif mode == "UNALIGN_CORNERS":
        at = (steps + 0.5) * size / count - 0.5
    elif mode == "OFFSET_CORNERS" or (mode == "ALIGN_CORNERS" and count == 1):
        at = (steps + 0.5) * (size - 1) / count
    else:
        at = steps * (size - 1) / max(count - 1, 1)
    return np.asarray(at)


def _grid(x: Array, counts: Sequence[int], place: Callable[[int, int], Array]) -> Grid:
    """`counts` are the sizes of the result's last axes, and `place` gives the positions along one of them."""
    first = x.ndim - len(counts)
    if first < 0 or min(counts, default=1) < 1:
        raise EvalError(f"x has shape {list(x.shape)}, and its last axes cannot be resized to {list(counts)}.")
    limits.check_shape([*x.shape[:first], *map(max, x.shape[first:], counts)])
    return {axis: place(x.shape[axis], count) for axis, count in enumerate(counts, first)}


def _cell_at_corner(size: int, count: int) -> Array:
    return np.arange(count) * size // count


def _cell_at_centre(size: int, count: int) -> Array:
    return (2 * np.arange(count) + 1) * size // (2 * count)


def _picked(x: Array, grid: Grid) -> Array:
    for axis in sorted(grid, reverse=True):
        x = x.take(grid[axis], axis)
    return x


def _scaled_sizes(call: Call) -> list[int]:
    factors = call["scale_factor_height"], call["scale_factor_width"]
    sizes = []
    for size, factor, declared in zip(
        call["x"].shape[-2:], factors, (call.result.shape or (None, None))[-2:], strict=True
    ):
        exact = size * single(factor)
        if not math.isfinite(exact):
            raise EvalError(f"A scale factor is {factor}, but must be finite.")
        # A factor such as 0.7 is stored rounded, and converters differ in which side of a whole size they then land.
        low, high = (math.floor(exact * slack) for slack in (1 - 2e-7, 1 + 2e-7))
        sizes.append(low if low == declared else high)
    return sizes


def _target_sizes(call: Call) -> list[int]:
    return [whole(call["target_size_height"]), whole(call["target_size_width"])]


@op("upsample_nearest_neighbor", Movement())
def upsample_nearest_neighbor(
    call: Call, x: Planes, scale_factor_height: Number = 1, scale_factor_width: Number = 1
) -> Array:
    return _picked(x, _grid(x, _scaled_sizes(call), _cell_at_corner))


@op("resize_nearest_neighbor", Movement())
def resize_nearest_neighbor(call: Call, x: Planes, target_size_height: Scalar, target_size_width: Scalar) -> Array:
    return _picked(x, _grid(x, _target_sizes(call), _cell_at_centre))


def _linear_grid(x: Array, counts: Sequence[int], mode: Word) -> Grid:
    return _grid(x, counts, lambda size, count: positions(size, count, mode))


def _upsample_grid(call: Call) -> Grid:
    if call["align_corners"]:
        return _linear_grid(call["x"], _scaled_sizes(call), "STRICT_ALIGN_CORNERS")
    return _linear_grid(call["x"], _scaled_sizes(call), "UNALIGN_CORNERS" if call["half_pixel_centers"] else "DEFAULT")


@op("upsample_bilinear", Resizing(showing("x", "scale_factor_height", "scale_factor_width"), grid=_upsample_grid))
def upsample_bilinear(
    call: Call,
    x: Planes,
    scale_factor_height: Number = 1,
    scale_factor_width: Number = 1,
    align_corners: Number = True,
    half_pixel_centers: Number = True,
) -> Array:
    return interpolate(x, _upsample_grid(call))


def _bilinear_grid(call: Call) -> Grid:
    return _linear_grid(call["x"], _target_sizes(call), call["sampling_mode"])


@op("resize_bilinear", Resizing(showing("x", "target_size_height", "target_size_width"), grid=_bilinear_grid))
def resize_bilinear(
    call: Call,
    x: Planes,
    target_size_height: Number = 1,
    target_size_width: Number = 1,
    sampling_mode: Word = "DEFAULT",
) -> Array:
    return interpolate(x, _bilinear_grid(call))


def _resize_grid(call: Call) -> Grid:
    x, shape, count, mode = call["x"], ints(call["shape"]), whole(call["resized_dims"]), call["sampling_mode"]
    if not 0 <= count <= min(len(shape), x.ndim):
        raise EvalError(f"resized_dims is {count}, but shape has {len(shape)} sizes and x has rank {x.ndim}.")
    counts = [shape[axis] or x.shape[axis] for axis in range(-count, 0)]
    if one_of(call["interpolation_mode"], ("LINEAR", "NEAREST_NEIGHBOR"), "interpolation_mode") == "LINEAR":
        return _linear_grid(x, counts, mode)
    if one_of(mode, _SAMPLING_MODES, "sampling_mode") in ("DEFAULT", "UNALIGN_CORNERS"):
        return _grid(x, counts, _cell_at_centre)
    return {axis: np.floor(at + 0.5) for axis, at in _linear_grid(x, counts, mode).items()}


@op("resize", Resizing(showing("x", "shape"), grid=_resize_grid))
def resize(
    call: Call,
    x: Array,
    shape: Vector,
    resized_dims: Scalar,
    interpolation_mode: Word = "LINEAR",
    sampling_mode: Word = "DEFAULT",
) -> Array:
    real = x if x.dtype.kind == "f" else x.astype(np.float64)
    return interpolate(real, _resize_grid(call)).astype(x.dtype, copy=False)
