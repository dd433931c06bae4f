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
from .operands import Number, Rank4, Scalar, Spatial, Vector
from .table import at_least, axes_in, axis_in, cell_text, first_cell, ints, is_from, op, rank_of, whole, with_constants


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
    if min(sizes, default=0) < -1:
        raise EvalError(f"The shape {sizes} has a size that is less than -1.")
    try:
        return x.reshape(sizes)
    except ValueError:
        raise EvalError(f"x has shape {list(x.shape)}, which is {x.size} cells and cannot become {sizes}.") from None


@op("reshape", Reshape())
def reshape(call: Call, x: Array, shape: Vector) -> Array:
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
    if not len(ref_tensors) == len(begins) == len(ends) == len(end_masks):
        raise EvalError(f"begins, ends and end_masks need an entry for each of the {len(ref_tensors)} ref_tensors.")
    sizes: list[int] = []
    for ref, begin, end, is_open in zip(ref_tensors, begins, ends, end_masks, strict=True):
        sizes += ref.shape[whole(begin) : None if is_open else whole(end)]
    return _reshaped(x, sizes)


@op("expand_dims", Reshape())
def expand_dims(x: Array, axes: Vector) -> Array:
    return np.expand_dims(x, axes_in(axes, x.ndim + axes.size))


@op("squeeze", Reshape())
def squeeze(x: Array, axes: Vector | None = None) -> Array:
    """As in torch, an axis that is longer than 1 stays."""
    return x.squeeze(tuple(axis for axis in axes_in(axes, x.ndim) if x.shape[axis] == 1)) if x.ndim else x


@op("flatten2d", Reshape())
def flatten2d(x: Array, axis: Number = 1) -> Array:
    return x.reshape(math.prod(x.shape[: whole(axis)]), math.prod(x.shape[whole(axis) :]))


def _transpose_formula(site: Site, perm: Array) -> Expr:
    return apply("transpose", site.expr("x"), perm=axes_in(perm, perm.size))


@op("transpose", Movement(with_constants(_transpose_formula)))
def transpose(x: Array, perm: Vector) -> Array:
    if perm.size != x.ndim:
        raise EvalError(f"perm is {ints(perm)}, but must name each of the {x.ndim} axes of x once.")
    return x.transpose(axes_in(perm, x.ndim))


def _reverse_formula(site: Site, axes: Any) -> Expr | None:
    if (rank := rank_of(site)) is None:
        return None
    steps = (-1 if axis in axes_in(axes, rank) else None for axis in range(rank))
    return apply("slice", site.expr("x"), index=tuple(slice(None, None, step) for step in steps))


@op("reverse", Movement(with_constants(_reverse_formula)))
def reverse(x: Array, axes: Vector | None = None) -> Array:
    return np.flip(x, axes_in(axes, x.ndim))


@op("reverse_sequence", Movement())
def reverse_sequence(x: Array, lengths: Vector, seq_axis: Number = 0, batch_axis: Number = 0) -> Array:
    axes = axis_in(batch_axis, x.ndim), axis_in(seq_axis, x.ndim)
    if axes[0] == axes[1]:
        raise EvalError(f"seq_axis and batch_axis must differ, but both are {axes[0]}.")
    if lengths.shape != (x.shape[axes[0]],):
        raise EvalError(f"lengths has shape {list(lengths.shape)}, but x has a batch of {x.shape[axes[0]]}.")
    steps, ends = np.arange(x.shape[axes[1]]), lengths[:, None]
    if (outside := (lengths < 0) | (lengths > len(steps))).any():
        cell = first_cell(outside)
        raise EvalError(f"{cell_text('lengths', cell)} is {lengths[cell]}, but a sequence has {len(steps)} steps.")
    order = np.where(steps < ends, ends - 1 - steps, steps)
    return np.moveaxis(np.moveaxis(x, axes, (0, 1))[np.arange(x.shape[axes[0]])[:, None], order], (0, 1), axes)


def _block(size: Array, param: str, x: Array, into_space: bool) -> int:
    """The side of a square block, whose cells move between channels and space."""
    block = at_least(1, size, param)
    if x.shape[1] % block**2 if into_space else x.shape[2] % block or x.shape[3] % block:
        moved = "channels do" if into_space else "height and width do"
        raise EvalError(f"x has shape {list(x.shape)}, and its {moved} not split into blocks of {block} by {block}.")
    return block


@op("depth_to_space", Movement())
def depth_to_space(x: Rank4, block_size: Scalar) -> Array:
    (n, c, h, w), block = x.shape, _block(block_size, "block_size", x, into_space=True)
    blocks = x.reshape(n, block, block, c // block**2, h, w).transpose(0, 3, 4, 1, 5, 2)
    return blocks.reshape(n, c // block**2, h * block, w * block)


@op("space_to_depth", Movement())
def space_to_depth(x: Rank4, block_size: Scalar) -> Array:
    (n, c, h, w), block = x.shape, _block(block_size, "block_size", x, into_space=False)
    blocks = x.reshape(n, c, h // block, block, w // block, block).transpose(0, 3, 5, 1, 2, 4)
    return blocks.reshape(n, c * block**2, h // block, w // block)


@op("pixel_shuffle", Movement())
def pixel_shuffle(x: Rank4, upscale_factor: Scalar) -> Array:
    (n, c, h, w), block = x.shape, _block(upscale_factor, "upscale_factor", x, into_space=True)
    blocks = x.reshape(n, c // block**2, block, block, h, w).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, c // block**2, h * block, w * block)


@op("pixel_unshuffle", Movement())
def pixel_unshuffle(x: Rank4, downscale_factor: Scalar) -> Array:
    (n, c, h, w), block = x.shape, _block(downscale_factor, "downscale_factor", x, into_space=False)
    blocks = x.reshape(n, c, h // block, block, w // block, block).transpose(0, 1, 3, 5, 2, 4)
    return blocks.reshape(n, c * block**2, h // block, w // block)


def _blocks_and_margins(x: Array, block_shape: Array, margins: Array) -> tuple[list[int], list[list[int]]]:
    blocks, count = ints(block_shape), x.ndim - 2
    if len(blocks) != count or margins.size != 2 * count or min(blocks) < 1 or margins.min() < 0:
        raise EvalError(
            f"The blocks are {blocks} and the margins {margins.tolist()}, but each of the {count} spatial axes of x "
            "needs a block of at least 1 and two margins of at least 0."
        )
    return blocks, margins.reshape(count, 2).tolist()


@op("space_to_batch", Movement())
def space_to_batch(x: Spatial, block_shape: Vector, paddings: Array) -> Array:
    blocks, margins = _blocks_and_margins(x, block_shape, paddings)
    padded_sizes = [size + sum(margin) for size, margin in zip(x.shape[2:], margins, strict=True)]
    limits.check_shape([*x.shape[:2], *padded_sizes])
    sizes = [size // block for size, block in zip(padded_sizes, blocks, strict=True)]
    pairs = [size for pair in zip(sizes, blocks, strict=True) for size in pair]
    split = np.pad(x, [(0, 0), (0, 0), *margins]).reshape(*x.shape[:2], *pairs)
    moved = split.transpose(*range(3, split.ndim, 2), 0, 1, *range(2, split.ndim, 2))
    return moved.reshape(len(x) * math.prod(blocks), x.shape[1], *sizes)


@op("batch_to_space", Movement())
def batch_to_space(x: Spatial, block_shape: Vector, crops: Array) -> Array:
    blocks, margins = _blocks_and_margins(x, block_shape, crops)
    count, front = len(blocks), (len(x) // math.prod(blocks), x.shape[1])
    pairs = [axis for each in range(count) for axis in (count + 2 + each, each)]
    sizes = [size * block for size, block in zip(x.shape[2:], blocks, strict=True)]
    joined = x.reshape(*blocks, *front, *x.shape[2:]).transpose(count, count + 1, *pairs).reshape(*front, *sizes)
    kept = (slice(before, max(size - after, 0)) for size, (before, after) in zip(sizes, margins, strict=True))
    return joined[:, :, *kept]
