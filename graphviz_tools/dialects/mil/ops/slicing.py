"""Ops that cut, join, repeat and pad."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Movement
from ....core.limits import limits
from ....core.sites import Call, Site
from ....core.types import Array
from .operands import Number, Planes, Scalar, Vector, Word
from .table import at_least, axis_in, ints, one_of, op, rank_of, whole, with_constants

Index = tuple[int | slice, ...]
_PAD_MODES: dict[str, Any] = {"constant": "constant", "reflect": "reflect", "replicate": "edge"}


def _index(
    rank: int | None, begin: Any, end: Any, stride: Any, begin_mask: Any, end_mask: Any, squeeze_mask: Any
) -> Index:
    starts = ints(begin)
    unset = [0] * len(starts)
    steps = [1] * len(starts) if stride is None else ints(stride)
    masks = [unset if mask is None else ints(mask) for mask in (begin_mask, end_mask, squeeze_mask)]
    if any(len(each) != len(starts) for each in (ints(end), steps, *masks)) or rank not in (None, len(starts)):
        raise EvalError("begin, end, stride and the masks must all have one entry for each axis of x.")
    return tuple(
        (0 if from_start else start)
        if squeezed
        else slice(None if from_start else start, None if to_end else stop, None if step == 1 else step)
        for start, stop, step, from_start, to_end, squeezed in zip(starts, ints(end), steps, *masks, strict=True)
    )


def _slice_formula(site: Site, index: Index) -> Expr:
    """Bounds that change nothing are left out, so that a column reads as x[:, 3:4]."""

    def tidy(entry: int | slice, size: int | None) -> int | slice:
        if isinstance(entry, int) or (entry.step or 1) < 0:
            return entry
        is_whole = not entry.start and size is not None and entry.stop is not None and entry.stop >= size
        return slice(None, None, entry.step) if is_whole or not (entry.start or entry.stop is not None) else entry

    sizes = itertools.chain(site.type("x").shape or (), itertools.repeat(None))
    return apply("slice", site.expr("x"), index=tuple(map(tidy, index, sizes)))


def _by_index_formula(
    site: Site, begin: Any, end: Any, stride: Any, begin_mask: Any, end_mask: Any, squeeze_mask: Any
) -> Expr:
    return _slice_formula(site, _index(rank_of(site), begin, end, stride, begin_mask, end_mask, squeeze_mask))


@op("slice_by_index", Movement(with_constants(_by_index_formula)))
def slice_by_index(
    x: Array,
    begin: Vector,
    end: Vector,
    stride: Vector | None = None,
    begin_mask: Vector | None = None,
    end_mask: Vector | None = None,
    squeeze_mask: Vector | None = None,
) -> Array:
    return x[*_index(x.ndim, begin, end, stride, begin_mask, end_mask, squeeze_mask), ...]


@op("slice_update", Movement(data=("x", "update")))
def slice_update(
    x: Array,
    update: Array,
    begin: Vector,
    end: Vector,
    stride: Vector | None = None,
    begin_mask: Vector | None = None,
    end_mask: Vector | None = None,
    squeeze_mask: Vector | None = None,
) -> Array:
    result = x.copy()
    result[_index(x.ndim, begin, end, stride, begin_mask, end_mask, squeeze_mask)] = update
    return result


def _sized_index(begin: Array, size: Array) -> Index:
    """A slice that counts from the end, and reaches it, cannot stop at 0."""
    return tuple(
        slice(start, None if count < 0 or start < 0 <= start + count else start + count)
        for start, count in zip(ints(begin), ints(size), strict=True)
    )


@op(
    "slice_by_size", Movement(with_constants(lambda site, begin, size: _slice_formula(site, _sized_index(begin, size))))
)
def slice_by_size(x: Array, begin: Vector, size: Vector) -> Array:
    starts, counts = ints(begin), ints(size)
    fits = len(starts) == len(counts) == x.ndim and all(
        -length <= start <= length and -1 <= count <= (length - start if start >= 0 else -start)
        for start, count, length in zip(starts, counts, x.shape, strict=True)
    )
    if not fits:
        raise EvalError(f"A slice of size {counts} from {starts} does not lie within x, which is {list(x.shape)}.")
    return x[_sized_index(begin, size)]


@op("crop", Movement())
def crop(x: Planes, crop_height: Vector, crop_width: Vector) -> Array:
    if crop_height.size != 2 or crop_width.size != 2 or min(*crop_height, *crop_width) < 0:
        raise EvalError("crop_height and crop_width must each be two numbers that are not negative.")
    (top, bottom), (left, right) = ints(crop_height), ints(crop_width)
    return x[..., top : max(x.shape[-2] - bottom, 0), left : max(x.shape[-1] - right, 0)]


def _parts(axis: int, length: int, count: int, split_sizes: Any) -> list[Index]:
    sizes = [length // max(count, 1)] * count if split_sizes is None else ints(split_sizes)
    if sum(sizes) != length or min(sizes, default=0) < 0:
        wanted = f"{count} equal parts" if split_sizes is None else f"parts of {sizes}"
        raise EvalError(f"Axis {axis} of x has {length} cells, which do not split into {wanted}.")
    bounds = itertools.pairwise([0, *itertools.accumulate(sizes)])
    return [(*[slice(None)] * axis, slice(start, stop)) for start, stop in bounds]


def _split_formula(site: Site, axis: Any, split_sizes: Any) -> Sequence[Expr] | None:
    if (shape := site.type("x").shape) is None:
        return None
    axis = axis_in(axis, len(shape))
    length = shape[axis] if split_sizes is None else sum(ints(split_sizes))
    if length is None:
        return None
    return [_slice_formula(site, part) for part in _parts(axis, length, len(site.op.results), split_sizes)]


@op("split", Movement(with_constants(_split_formula)))
def split(call: Call, x: Array, axis: Scalar, split_sizes: Vector | None = None) -> tuple[Array, ...]:
    """`num_splits` can only repeat the number of results."""
    along = axis_in(axis, x.ndim)
    return tuple(x[part] for part in _parts(along, x.shape[along], len(call.op.results), split_sizes))


def _concat_formula(site: Site, axis: Any, interleave: Any) -> Expr:
    rank = rank_of(site, "values")
    if rank == 0:
        return apply("stack", *site.exprs("values"), axis=0)
    function = "interleave" if interleave else "concat"
    return apply(function, *site.exprs("values"), axis=whole(axis) if rank is None else axis_in(axis, rank))


@op("concat", Movement(with_constants(_concat_formula), data=("values",)), variadic=("values",))
def concat(values: tuple[Array, ...], axis: Scalar, interleave: Number = False) -> Array:
    limits.check_shape([sum(value.size for value in values)])
    # Scalars join as vectors of one cell, which is how converters build shapes.
    parts = [value if value.ndim else value[None] for value in values]
    if not interleave:
        return np.concatenate(parts, whole(axis))
    along, shape = axis_in(axis, parts[0].ndim), parts[0].shape
    return np.stack(parts, along + 1).reshape(*shape[:along], shape[along] * len(parts), *shape[along + 1 :])


def _stack_formula(site: Site, axis: Any) -> Expr:
    rank = rank_of(site, "values")
    return apply("stack", *site.exprs("values"), axis=whole(axis) if rank is None else axis_in(axis, rank + 1))


@op("stack", Movement(with_constants(_stack_formula), data=("values",)), variadic=("values",))
def stack(values: tuple[Array, ...], axis: Scalar) -> Array:
    limits.check_shape([sum(value.size for value in values)])
    return np.stack(values, axis_in(axis, values[0].ndim + 1))


def _tile_formula(site: Site) -> Expr:
    if (reps := site.constant("reps")) is None:
        return apply("repeat", site.expr("x"), site.expr("reps"))
    return apply("tile", site.expr("x"), reps=tuple(ints(reps)))


@op("tile", Movement(_tile_formula))
def tile(x: Array, reps: Vector) -> Array:
    counts = ints(reps)
    if min(counts, default=0) < 0:
        raise EvalError(f"reps is {counts}, but a number of repeats cannot be negative.")
    limits.check_shape([x.size, *counts])
    return np.tile(x, counts)


@op("pad", Movement(data=("x", "constant_val")))
def pad(x: Array, pad: Vector, mode: Word = "constant", constant_val: Number = 0) -> Array:
    """`pad` gives (before, after) for the last axes, in their order."""
    if pad.size % 2 or pad.size > 2 * x.ndim or pad.min(initial=0) < 0:
        raise EvalError(f"pad is {ints(pad)}, but must be at most {x.ndim} pairs of sizes that are not negative.")
    margins = [[0, 0]] * (x.ndim - pad.size // 2) + pad.reshape(-1, 2).tolist()
    limits.check_shape(size + sum(margin) for size, margin in zip(x.shape, margins, strict=True))
    how = _PAD_MODES[one_of(mode, _PAD_MODES, "mode")]
    if how == "reflect" and any(max(margin) >= max(size, 1) for size, margin in zip(x.shape, margins, strict=True)):
        raise EvalError(f"pad is {ints(pad)}, but a reflection must be shorter than its axis of x, {list(x.shape)}.")
    return np.pad(x, margins, constant_values=constant_val) if how == "constant" else np.pad(x, margins, how)


@op("sliding_windows", Movement())
def sliding_windows(x: Array, axis: Scalar, size: Scalar, stride: Number = 1) -> Array:
    along = axis_in(axis, x.ndim)
    windows = np.lib.stride_tricks.sliding_window_view(x, at_least(1, size, "size"), along)
    return np.moveaxis(windows, -1, along + 1)[*[slice(None)] * along, :: at_least(1, stride, "stride")]


@op("band_part", Movement())
def band_part(x: Planes, lower: Number = -1, upper: Number = -1) -> Array:
    below, above = whole(lower), whole(upper)
    offset = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    return np.where(((below < 0) | (-offset <= below)) & ((above < 0) | (offset <= above)), x, x.dtype.type(0))
