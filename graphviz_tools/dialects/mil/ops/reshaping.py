"""Ops that keep every cell and change only the shape or the order."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Masks, Movement, all_cells
from ....core.limits import limits
from ....core.sites import Call, Site
from ....core.types import Array
from .table import Number, axes_in, axis_in, cell_text, first_cell, ints, is_from, op, whole, with_constants


@dataclass(frozen=True)
class Reshape(Movement):
    """Cells keep their order, so a mask needs only the operand's shape."""

    def formula(self, site: Site, result: int = 0) -> Expr:
        return apply("reshape", site.expr("x"))

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        masks = all_cells(call, bool(cells.any())) | {"x": cells.reshape(call["x"].shape)}
        masks.pop("ref_tensors", None)
        return masks


@op("identity", Movement("identity(x)"))
def identity(x: Any) -> Any:
    return x


def _reshaped(x: Array, sizes: list[int]) -> Array:
    try:
        return x.reshape(sizes)
    except ValueError:
        raise EvalError(f"x has shape {list(x.shape)}, which is {x.size} cells and cannot become {sizes}.") from None


@op("reshape", Reshape())
def reshape(call: Call, x: Array, shape: Array) -> Array:
    sizes = ints(shape)
    # With no cells a 0 that was computed is meant as a size, where that fits.
    if 0 in sizes and (x.size or -1 in sizes or len(sizes) == x.ndim):
        if len(sizes) != x.ndim and not is_from(call, "ios17"):
            raise EvalError(f"Before ios17 a 0 in the shape {sizes} needs x to have the same rank, not {x.ndim}.")
        partners = ((1,) * len(sizes) + x.shape)[-len(sizes) :]
        copied = [size or partner for size, partner in zip(sizes, partners, strict=True)]
        sizes = copied if x.size or -1 in sizes or 0 in copied else sizes
    return _reshaped(x, sizes)


@op("reshape_like", Reshape(), variadic=("ref_tensors", "begins", "ends", "end_masks"))
def reshape_like(
    x: Array,
    ref_tensors: tuple[Array, ...],
    begins: tuple[Array, ...],
    ends: tuple[Array, ...],
    end_masks: tuple[Array, ...],
) -> Array:
    parts = zip(ref_tensors, begins, ends, end_masks, strict=True)
    return _reshaped(
        x,
        [
            size
            for ref, begin, end, is_open in parts
            for size in ref.shape[whole(begin) : None if is_open else whole(end)]
        ],
    )


@op("expand_dims", Reshape())
def expand_dims(x: Array, axes: Array) -> Array:
    return np.expand_dims(x, ints(axes))


@op("squeeze", Reshape())
def squeeze(x: Array, axes: Array | None = None) -> Array:
    """As in torch, an axis that is longer than 1 stays."""
    return x.squeeze(tuple(axis for axis in axes_in(axes, x.ndim) if x.shape[axis] == 1)) if x.ndim else x


@op("flatten2d", Reshape())
def flatten2d(x: Array, axis: Number = 1) -> Array:
    return x.reshape(math.prod(x.shape[: whole(axis)]), math.prod(x.shape[whole(axis) :]))


def _transpose_formula(site: Site, perm: Array) -> Expr:
    return apply("transpose", site.expr("x"), perm=axes_in(perm, perm.size))


@op("transpose", Movement(with_constants(_transpose_formula)))
def transpose(x: Array, perm: Array) -> Array:
    return x.transpose(ints(perm))


@op("reverse", Movement())
def reverse(x: Array, axes: Array | None = None) -> Array:
    return np.flip(x, axes_in(axes, x.ndim))


@op("reverse_sequence", Movement())
def reverse_sequence(x: Array, lengths: Array, seq_axis: Number = 0, batch_axis: Number = 0) -> Array:
    axes = axis_in(batch_axis, x.ndim), axis_in(seq_axis, x.ndim)
    if axes[0] == axes[1]:
        raise EvalError(f"seq_axis and batch_axis must differ, but both are {axes[0]}.")
    steps, ends = np.arange(x.shape[axes[1]]), lengths[:, None]
    if (outside := (lengths < 0) | (lengths > len(steps))).any():
        cell = first_cell(outside)
        raise EvalError(f"{cell_text('lengths', cell)} is {lengths[cell]}, but a sequence has {len(steps)} steps.")
    order = np.where(steps < ends, ends - 1 - steps, steps)
    return np.moveaxis(np.moveaxis(x, axes, (0, 1))[np.arange(x.shape[axes[0]])[:, None], order], (0, 1), axes)


@op("depth_to_space", Movement())
def depth_to_space(x: Array, block_size: Array) -> Array:
    (n, c, h, w), block = x.shape, whole(block_size)
    blocks = x.reshape(n, block, block, c // block**2, h, w).transpose(0, 3, 4, 1, 5, 2)
    return blocks.reshape(n, c // block**2, h * block, w * block)


@op("space_to_depth", Movement())
def space_to_depth(x: Array, block_size: Array) -> Array:
    (n, c, h, w), block = x.shape, whole(block_size)
    blocks = x.reshape(n, c, h // block, block, w // block, block).transpose(0, 3, 5, 1, 2, 4)
    return blocks.reshape(n, c * block**2, h // block, w // block)


@op("pixel_shuffle", Movement())
def pixel_shuffle(x: Array, upscale_factor: Array) -> Array:
    (n, c, h, w), block = x.shape, whole(upscale_factor)
    blocks = x.reshape(n, c // block**2, block, block, h, w).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, c // block**2, h * block, w * block)


@op("pixel_unshuffle", Movement())
def pixel_unshuffle(x: Array, downscale_factor: Array) -> Array:
    (n, c, h, w), block = x.shape, whole(downscale_factor)
    blocks = x.reshape(n, c, h // block, block, w // block, block).transpose(0, 1, 3, 5, 2, 4)
    return blocks.reshape(n, c * block**2, h // block, w // block)


@op("space_to_batch", Movement())
def space_to_batch(x: Array, block_shape: Array, paddings: Array) -> Array:
    blocks, margins = ints(block_shape), paddings.reshape(-1, 2)
    padded_sizes = [size + sum(margin) for size, margin in zip(x.shape[2:], margins.tolist(), strict=True)]
    limits.check_shape([*x.shape[:2], *padded_sizes])
    sizes = [size // block for size, block in zip(padded_sizes, blocks, strict=True)]
    pairs = [size for pair in zip(sizes, blocks, strict=True) for size in pair]
    split = np.pad(x, [(0, 0), (0, 0), *margins]).reshape(*x.shape[:2], *pairs)
    moved = split.transpose(*range(3, split.ndim, 2), 0, 1, *range(2, split.ndim, 2))
    return moved.reshape(len(x) * math.prod(blocks), x.shape[1], *sizes)


@op("batch_to_space", Movement())
def batch_to_space(x: Array, block_shape: Array, crops: Array) -> Array:
    blocks = ints(block_shape)
    count, front = len(blocks), (len(x) // math.prod(blocks), x.shape[1])
    pairs = [axis for each in range(count) for axis in (count + 2 + each, each)]
    sizes = [size * block for size, block in zip(x.shape[2:], blocks, strict=True)]
    joined = x.reshape(*blocks, *front, *x.shape[2:]).transpose(count, count + 1, *pairs).reshape(*front, *sizes)
    kept = (slice(before, size - after) for size, (before, after) in zip(sizes, crops.reshape(-1, 2), strict=True))
    return joined[:, :, *kept]
