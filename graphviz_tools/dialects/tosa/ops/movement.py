"""Operators that copy cells: data layout, GATHER and SCATTER."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Masks, Movement, all_cells
from ....core.limits import limits
from ....core.sites import Call, Site
from ....core.types import Array, shape_text
from ....kernels import indexing
from .arithmetic import ints, require, require_within, whole
from .elementwise import or_shapes
from .facts import Facts, NotKnownError, agree
from .formulas import constant_ints, named, showing
from .reductions import axis_of
from .rules import at_least, attribute_fits, axis_in_range, one_each, same_shape, valid_axis
from .signatures import FLOATS, FP8, INTEGERS, MOVABLE, same
from .table import op
from .windows import paired

_TYPES = same(*MOVABLE)
_DATA = ("input1",)


def _per_axis(facts: Facts, name: str, count: int = 1) -> list[int]:
    values = facts.ints(name)
    if len(values) != count * len(facts.shape("input1")):
        raise NotKnownError
    return values


def _has_inputs(facts: Facts) -> Iterator[str]:
    if not facts.types("input1"):
        yield f"{facts.op.type} has no inputs, but needs at least one."


def _concatenated_shape(facts: Facts) -> Iterator[str]:
    axis, first = valid_axis(facts), facts.shape("input1")
    total: int | None = 0
    for index, shape in enumerate(facts.shapes("input1")):
        if shape is not None and not agree(shape, (*first[:axis], None, *first[axis + 1 :])):
            yield (
                f"Input {index} has shape {shape_text(shape)} and input 0 has {shape_text(first)}, "
                f"but they must have one rank, and differ only along axis {axis}."
            )
        size = shape[axis] if shape is not None and len(shape) == len(first) else None
        total = None if total is None or size is None else total + size
    yield from facts.expect_shape((*first[:axis], total, *first[axis + 1 :]), f"the inputs joined along axis {axis}")


@op(
    "CONCAT",
    "input1: T[1+]... -> output: T",
    or_shapes(_TYPES),
    Movement(lambda site: apply("concat", *site.exprs("input1"), axis=whole(site.constant("axis"))), _DATA),
    _has_inputs,
    axis_in_range,
    _concatenated_shape,
    int16_is_extension=True,
)
def concat(input1: tuple[Array, ...], axis: Array) -> Array:
    limits.check_shape([sum(part.size for part in input1)])
    parts = [np.atleast_1d(part) for part in input1]
    return np.concatenate(parts, axis_of(parts[0], axis))


def _padded_shape(facts: Facts) -> Iterator[str]:
    padding = paired(_per_axis(facts, "padding", 2))
    expected = [size and size + sum(pad) for size, pad in zip(facts.shape("input1"), padding, strict=True)]
    return facts.expect_shape(expected, "that of input1 with the padding")


@op(
    "PAD",
    "input1: T[1+], const padding: shape, const pad_const: T[1] -> output: T",
    _TYPES,
    Movement(showing("input1", "padding", "pad_const"), ("input1", "pad_const")),
    one_each("padding", 2),
    at_least("padding", 0),
    _padded_shape,
    lambda facts: attribute_fits(facts, "pad_const", facts.element("input1")),
)
def pad(input1: Array, padding: Array, pad_const: Array) -> Array:
    widths = paired(ints(padding))
    if min(padding.flat) < 0:
        raise EvalError(f"padding is {ints(padding)}, but each value must be at least 0.")
    shape = [size + sum(width) for size, width in zip(input1.shape, widths, strict=True)]
    limits.check_shape(shape)
    result = np.full(shape, pad_const.astype(input1.dtype).reshape(()), input1.dtype)
    result[*(slice(before, before + size) for (before, _), size in zip(widths, input1.shape, strict=True))] = input1
    return result


@dataclass(frozen=True)
class Reshape(Movement):
    """Cells keep their order, so a mask needs only the operand's shape."""

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        return all_cells(call, bool(cells.any())) | {"input1": cells.reshape(call["input1"].shape)}


def _same_cells(facts: Facts) -> Iterator[str]:
    given, result = facts.shape("input1"), facts.shape("output")
    counts = [math.prod(size or 0 for size in shape) for shape in (given, result)]
    if all(counts) and counts[0] != counts[1]:
        yield (
            f"input1 has shape {shape_text(given)}, which is {counts[0]:,} cells, but the output has "
            f"{shape_text(result)}, which is {counts[1]:,}. The counts must be equal."
        )


def _reshaped_shape(facts: Facts) -> Iterator[str]:
    sizes = facts.ints("shape")
    if sizes.count(-1) > 1:
        yield f"shape is {sizes}, but at most one size may be left open as -1."
    yield from facts.expect_shape([None if size == -1 else size for size in sizes], "what the shape operand says")


@op(
    "RESHAPE",
    "input1: T, const shape: shape -> output: T",
    _TYPES,
    Reshape("reshape(input1)", _DATA),
    _same_cells,
    _reshaped_shape,
)
def reshape(input1: Array, shape: Array) -> Array:
    return input1.reshape(ints(shape))


def _reverse_formula(site: Site) -> Expr:
    index = (*[slice(None)] * min(whole(site.constant("axis")), 64), slice(None, None, -1))
    return apply("slice", site.expr("input1"), index=index)


@op(
    "REVERSE",
    "input1: T[1+] -> output: T",
    or_shapes(_TYPES),
    Movement(_reverse_formula, _DATA),
    axis_in_range,
    same_shape,
)
def reverse(input1: Array, axis: Array) -> Array:
    return np.flip(input1, axis_of(input1, axis))


def _slice_bounds(facts: Facts) -> Iterator[str]:
    starts, sizes = _per_axis(facts, "start"), _per_axis(facts, "size")
    expected: list[int | None] = []
    for axis, (start, size, whole_size) in enumerate(zip(starts, sizes, facts.shape("input1"), strict=True)):
        # In MLIR a size of -1 takes the rest of the axis.
        is_rest = size == -1 and facts.is_mlir
        expected.append(None if is_rest else size)
        if size < 1 and not is_rest:
            yield f"Along axis {axis}, size is {size}, but must be at least 1."
        elif whole_size is not None and start + size > whole_size:
            yield f"Along axis {axis}, start {start} + size {size} must be at most the size of input1, {whole_size}."
    yield from facts.expect_shape(expected, "what the size operand says")


def _slice_formula(site: Site) -> Expr:
    starts, sizes, shape = constant_ints(site, "start"), constant_ints(site, "size"), site.type("input1").shape
    if starts is None or sizes is None or shape is None:
        return named(site)
    index = tuple(
        slice(start or None, None) if size == -1 or (start, size) == (0, whole_size) else slice(start, start + size)
        for start, size, whole_size in zip(starts, sizes, shape, strict=True)
    )
    return apply("slice", site.expr("input1"), index=index)


@op(
    "SLICE",
    "input1: T[1+], const start: shape, const size: shape -> output: T",
    _TYPES,
    Movement(_slice_formula, _DATA),
    one_each("start"),
    one_each("size"),
    at_least("start", 0),
    _slice_bounds,
)
def slice_(input1: Array, start: Array, size: Array) -> Array:
    index = []
    for first, count, whole_size in zip(ints(start), ints(size), input1.shape, strict=True):
        end = whole_size if count == -1 else first + count
        if not 0 <= first < end <= whole_size:
            raise EvalError(f"Cells {first} to {end} do not lie within an axis of size {whole_size}.")
        index.append(slice(first, end))
    return input1[*index]


def _tiled_shape(facts: Facts) -> Iterator[str]:
    sizes = zip(facts.shape("input1"), _per_axis(facts, "multiples"), strict=True)
    expected = [None if size is None or (times == -1 and facts.is_mlir) else size * times for size, times in sizes]
    return facts.expect_shape(expected, "that of input1 times the multiples")


def _with_option(function: str, option: str, param: str) -> Movement:
    def formula(site: Site) -> Expr:
        values = constant_ints(site, param)
        return named(site) if values is None else apply(function, site.expr("input1"), **{option: values})

    return Movement(formula, _DATA)


@op(
    "TILE",
    "input1: T[1+], const multiples: shape -> output: T",
    _TYPES,
    _with_option("tile", "reps", "multiples"),
    one_each("multiples"),
    _tiled_shape,
)
def tile(input1: Array, multiples: Array) -> Array:
    limits.check_shape(size * times for size, times in zip(input1.shape, ints(multiples), strict=True))
    return np.tile(input1, ints(multiples))


def _permutation(facts: Facts) -> Iterator[str]:
    perms, shape = _per_axis(facts, "perms"), facts.shape("input1")
    if sorted(perms) != list(range(len(shape))):
        yield f"perms is {perms}, but must name each axis from 0 to {len(shape) - 1} exactly once."
    else:
        yield from facts.expect_shape([shape[axis] for axis in perms], f"that of input1 in the order {perms}")


@op(
    "TRANSPOSE",
    "input1: T[1+] -> output: T",
    _TYPES,
    _with_option("transpose", "perm", "perms"),
    one_each("perms"),
    _permutation,
)
def transpose(input1: Array, perms: Array) -> Array:
    return input1.transpose([axis_of(input1, axis) for axis in perms.ravel()])


def _indexed_types(facts: Facts) -> tuple[dict[str, str], ...]:
    return _TYPES if facts.version >= "1.1" else same(*INTEGERS, *FP8, *FLOATS)


def _checked_indices(call: Call, indices: Array, count: int) -> Array:
    require_within(call, indices, 0, count - 1, "each index")
    return indices.clip(0, count - 1)


def _gather_expansion(site: Site) -> Expr:
    if (site.type("values").shape or ())[:1] != (1,):
        return named(site)
    return apply("gather", apply("slice", site.expr("values"), index=(0,)), site.expr("indices"), axis=0)


@op(
    "GATHER",
    "values: T[N,K,C], indices: int32[N,W] -> output: T[N,W,C]",
    _indexed_types,
    Movement(
        data=("values",),
        chosen_by=lambda call, cells: {"indices": np.asarray(cells.any(-1))},
        expansion=_gather_expansion,
    ),
)
def gather(call: Call, values: Array, indices: Array) -> Array:
    limits.check_shape([*indices.shape, values.shape[2]])
    return indexing.gather(values, _checked_indices(call, indices, values.shape[1]), axis=1, batch_dims=1)


def _require_distinct(call: Call, indices: Array) -> None:
    order = np.argsort(indices, axis=1, kind="stable")
    is_first = np.ones(indices.shape, bool)
    np.put_along_axis(is_first, order[:, 1:], np.diff(np.take_along_axis(indices, order, 1)) != 0, 1)
    require(call, is_first, "each index to occur once in its batch", indices, "a repeated one")


@op(
    "SCATTER",
    "values_in: T[N,K,C], indices: int32[N,W], input: T[N,W,C] -> output: T[N,K,C]",
    _indexed_types,
    Movement(
        data=("values_in", "input"),
        chosen_by=lambda call, cells: {
            "indices": np.broadcast_to(np.expand_dims(cells.any((1, 2)), 1), call["indices"].shape)
        },
    ),
)
def scatter(call: Call, values_in: Array, indices: Array, input: Array) -> Array:
    _require_distinct(call, indices)
    places = _checked_indices(call, indices, values_in.shape[1])
    return indexing.scatter(values_in, (np.arange(len(indices))[:, None], places), input)
