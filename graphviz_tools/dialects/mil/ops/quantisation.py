"""Quantised activations, and the compressed forms of weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply, from_template
from ....core.families import Elementwise, Movement
from ....core.limits import limits
from ....core.numbers import widen
from ....core.sites import Call, Site
from ....core.types import Array, integer_range
from .operands import Rows, Scalar, Vector, Word
from .table import along, axis_in, cell_text, first_cell, ints, one_of, op, rank_of, whole, with_constants


def _over(vector: Array | None, data: Array, axis: Array | None, param: str) -> Any:
    """A scale or zero point, ready to broadcast. One that is left out is 0."""
    if vector is None:
        return 0
    if vector.size == 1:
        return vector.reshape(())
    if vector.ndim > 1:
        return np.broadcast_to(vector, data.shape)
    if axis is None:
        raise EvalError(f"{param} has {vector.size} cells, so axis must be given.")
    return along(vector, data, axis_in(axis, data.ndim), param)


def _scaled_axis(call: Call) -> int:
    return -1 if call["axis"] is None else whole(call["axis"])


def _broadcasts_plainly(site: Site, axis: Any) -> bool:
    return axis is None or site.type("scale").shape == () or whole(axis) in (-1, (rank_of(site, "input") or 0) - 1)


def _range_of(output_dtype: Word) -> tuple[int, int]:
    return integer_range(one_of(output_dtype, ("int8", "uint8"), "output_dtype"))


def _quantize_formula(site: Site, axis: Any, output_dtype: Any) -> Expr | None:
    shift = " + zero_point" if "zero_point" in site.op.args else ""
    low, high = _range_of(output_dtype)
    template = f"clip(round(input / scale){shift}, {low}, {high})"
    return from_template(template, site.expr) if _broadcasts_plainly(site, axis) else None


def _levels(call: Call) -> Array:
    """The quantised values before they are clipped."""
    scale, zero_point = (_over(call[param], call["input"], call["axis"], param) for param in ("scale", "zero_point"))
    return np.asarray(np.round(call["input"] / scale) + zero_point)


def _saturated(call: Call) -> Array:
    (low, high), levels = _range_of(call["output_dtype"]), _levels(call)
    return (levels < low) | (levels > high)


@op("quantize", Elementwise(with_constants(_quantize_formula), axis=_scaled_axis), saturation=_saturated)
def quantize(
    call: Call,
    input: Array,
    scale: Array,
    output_dtype: Word,
    zero_point: Array | None = None,
    axis: Scalar | None = None,
) -> Array:
    levels = _levels(call)
    if (undefined := np.isnan(levels)).any():
        cell = cell_text("input", first_cell(undefined))
        call.report(
            "unpredictable", f"{cell} divided by its scale is NaN, which no integer stands for. 0 is used here."
        )
    return np.where(undefined, 0, levels).clip(*_range_of(output_dtype)).astype(np.int16)


def _dequantize_formula(site: Site, axis: Any) -> Expr | None:
    template = "scale * (input - zero_point)" if "zero_point" in site.op.args else "scale * input"
    return from_template(template, site.expr) if _broadcasts_plainly(site, axis) else None


@op("dequantize", Elementwise(with_constants(_dequantize_formula), axis=_scaled_axis))
def dequantize(input: Array, scale: Array, zero_point: Array | None = None, axis: Scalar | None = None) -> Array:
    real = input.astype(np.float32)
    real -= _over(zero_point, input, axis, "zero_point")
    real *= _over(scale, input, axis, "scale")
    return real


@op("constexpr_affine_dequantize", Elementwise(axis=_scaled_axis), constant=True)
def constexpr_affine_dequantize(
    quantized_data: Array, scale: Array, zero_point: Array | None = None, axis: Scalar | None = None
) -> Array:
    return dequantize(quantized_data, scale, zero_point, axis)


@op(
    "constexpr_cast",
    Elementwise(lambda site: apply("cast", site.expr("source_val"), to=site.result.element)),
    constant=True,
)
def constexpr_cast(source_val: Array) -> Array:
    return source_val


def _in_blocks(data: Array, counts: Sequence[int], what: str) -> Array:
    """`data` with each axis split in two: which block, and where within it."""
    if len(counts) != data.ndim or any(
        not count or size % count for size, count in zip(data.shape, counts, strict=True)
    ):
        raise EvalError(
            f"Data of shape {list(data.shape)} does not split into {list(counts)} blocks, one for each {what}."
        )
    return data.reshape(
        [part for size, count in zip(data.shape, counts, strict=True) for part in (count, size // count)]
    )


def _by_block(values: Array) -> Array:
    """One value for each block, ready to broadcast over `_in_blocks`."""
    return values.reshape([part for count in values.shape for part in (count, 1)])


@op("constexpr_blockwise_shift_scale", constant=True)
def constexpr_blockwise_shift_scale(data: Array, scale: Array, offset: Array | None = None) -> Array:
    blocks = _in_blocks(data.astype(np.float32), scale.shape, "scale")
    if offset is not None:
        blocks -= _by_block(offset)
    blocks *= _by_block(scale)
    return blocks.reshape(data.shape)


def _unpacked(packed: Array, bits: int, shape: Array) -> Array:
    """Numbers of `bits` bits each from a stream of bytes, lowest bit first."""
    sizes = ints(shape)
    limits.check_shape(sizes)
    count = math.prod(sizes)
    if packed.size * 8 < count * bits:
        raise EvalError(f"{packed.size} bytes cannot hold the {count} entries of {bits} bits that shape {sizes} needs.")
    if bits == 8:
        return packed.ravel()[:count].reshape(sizes)
    columns = np.unpackbits(packed, count=count * bits, bitorder="little").reshape(count, bits)
    numbers = np.zeros(count, np.uint8)
    for bit in range(bits):
        numbers |= columns[:, bit] << bit
    return numbers.reshape(sizes)


@op("constexpr_lut_to_dense", Movement(data=("lut",)), constant=True)
def constexpr_lut_to_dense(
    indices: Array, lut: Rows, shape: Vector | None = None, vector_axis: Scalar | None = None
) -> Array:
    """Up to ios17 the indices are packed bytes, with a `shape`. From ios18 `lut` is [*groups, entry, vector]."""
    if shape is not None:
        return np.asarray(lut[_unpacked(indices, (len(lut) - 1).bit_length(), shape)])
    groups, width = lut.shape[:-2], lut.shape[-1]
    limits.check_shape([indices.size, width])
    tables = _by_block(np.arange(math.prod(groups)).reshape(groups))
    entries = lut.reshape(-1, *lut.shape[-2:])[tables, _in_blocks(widen(indices), groups, "table")]
    if width == 1:
        return entries.reshape(indices.shape)
    if vector_axis is None:
        raise EvalError(f"The table holds vectors of {width} cells, so vector_axis must be given.")
    axis = axis_in(vector_axis, indices.ndim)
    vectors = np.moveaxis(entries.reshape(*indices.shape, width), -1, axis + 1)
    return vectors.reshape(*indices.shape[:axis], -1, *indices.shape[axis + 1 :])


@op("constexpr_sparse_to_dense", Movement(data=("nonzero_data",)), constant=True)
def constexpr_sparse_to_dense(nonzero_data: Vector, mask: Array, shape: Vector | None = None) -> Array:
    """Up to ios17 the mask is packed bytes, with a `shape`."""
    is_set = (mask if shape is None else _unpacked(mask, 1, shape)).astype(bool)
    if (count := np.count_nonzero(is_set)) != nonzero_data.size:
        raise EvalError(f"The mask has {count} cells set, but there are {nonzero_data.size} values for them.")
    dense = np.zeros(is_set.shape, nonzero_data.dtype)
    dense[is_set] = nonzero_data
    return dense


@op("constexpr_lut_to_sparse", constant=True)
def constexpr_lut_to_sparse(
    indices_mask: Array, indices_nonzero_data: Array, lut: Rows, vector_axis: Scalar | None = None
) -> tuple[Array, Array]:
    indices = constexpr_sparse_to_dense(indices_nonzero_data, indices_mask)
    dense = constexpr_lut_to_dense(indices, lut, vector_axis=vector_axis)
    mask = indices_mask if vector_axis is None else indices_mask.repeat(lut.shape[-1], whole(vector_axis))
    return mask, dense[mask.astype(bool)]


@op("constexpr_sparse_blockwise_shift_scale", constant=True)
def constexpr_sparse_blockwise_shift_scale(
    data_mask: Array, nonzero_data: Vector, scale: Array, offset: Array | None = None
) -> tuple[Array, Array]:
    dense = constexpr_blockwise_shift_scale(constexpr_sparse_to_dense(nonzero_data, data_mask), scale, offset)
    return data_mask, dense[data_mask.astype(bool)]
