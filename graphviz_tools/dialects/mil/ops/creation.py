"""Ops that make a tensor from a description: constants, shapes, fills, ranges and random numbers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import apply
from ....core.families import Family, Masks, Movement, ShapeOnly
from ....core.limits import limits
from ....core.sites import Call
from ....core.types import Array
from ....kernels import special
from .operands import Number, Rows, Scalar, Vector, Word
from .reductions import Lanes
from .table import axis_in, ints, one_of, op, single, whole


def _checked_shape(shape: Any) -> list[int]:
    sizes = ints(shape)
    if min(sizes, default=0) < 0:
        raise EvalError(f"The shape {sizes} has a negative size.")
    limits.check_shape(sizes)
    return sizes


@op("const", Movement(lambda site: site.expr("val"), data=("val",)), constant=True)
def const(val: Any) -> Any:
    return val


@op("shape", ShapeOnly(lambda site: apply("shape", site.expr("x"))))
def shape_of(x: Array) -> Array:
    return np.array(x.shape, np.int32)


@op("fill", Movement(data=("value",)))
def fill(shape: Vector, value: Number = 0.0) -> Array:
    return np.full(_checked_shape(shape), value)


@op("fill_like", ShapeOnly(measured=("ref_tensor",)))
def fill_like(ref_tensor: Array, value: Number = 0.0) -> Array:
    return np.full(ref_tensor.shape, value)


@dataclass(frozen=True)
class Generator(Family):
    """Every result cell does depend on all of a few settings."""

    name = "generator"
    exact = True


@op("range_1d", Generator())
def range_1d(start: Scalar, end: Scalar, step: Scalar) -> Array:
    first, last, stride = start.item(), end.item(), step.item()
    # Floats divide in their own type, as the converter's do: in fp64, 0.3 is a little over 3 steps of 0.1.
    steps = (np.asarray(last - first, step.dtype if step.dtype.kind == "f" else np.float64) / step).item()
    if not math.isfinite(steps):
        raise EvalError(f"A range from {first} to {last} in steps of {stride} never ends.")
    count = max(0, math.ceil(steps))
    limits.check_shape([count])
    return np.asarray(first + stride * np.arange(count))


@op("non_zero", sized_by_data=True)
def non_zero(x: Array) -> Array:
    return np.argwhere(x)


@dataclass(frozen=True)
class OneHot(Family):
    """A result cell depends on the index of its own lane."""

    name = "elementwise"
    exact = True

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        return super().depends(call, cells) | {"indices": np.asarray(cells.any(axis=whole(call["axis"])))}


@op("one_hot", OneHot())
def one_hot(
    indices: Array, one_hot_vector_size: Scalar, axis: Number = -1, on_value: Number = 1, off_value: Number = 0
) -> Array:
    """An index outside the vector turns no cell on."""
    size = _checked_shape([*indices.shape, whole(one_hot_vector_size)])[-1]
    hot: Array = np.where(indices[..., None] == np.arange(size), single(on_value), single(off_value))
    return np.moveaxis(hot, -1, axis_in(axis, hot.ndim))


def _rng(call: Call, seed: Number) -> np.random.Generator:
    """An op's own seed picks another stream of the run's. No device's numbers are reproduced."""
    return np.random.default_rng([int(call.rng().integers(2**63)), whole(seed) % 2**32])


@op("random_uniform", Generator())
def random_uniform(call: Call, shape: Vector, low: Number = 0.0, high: Number = 1.0, seed: Number = -1) -> Array:
    shares = _rng(call, seed).random(_checked_shape(shape), np.float32)
    return np.asarray(single(low) + (single(high) - single(low)) * shares)


@op("random_normal", Generator())
def random_normal(call: Call, shape: Vector, mean: Number = 0.0, stddev: Number = 1.0, seed: Number = -1) -> Array:
    deviations = _rng(call, seed).standard_normal(_checked_shape(shape), np.float32)
    return np.asarray(single(mean) + single(stddev) * deviations)


@op("random_bernoulli", Generator())
def random_bernoulli(call: Call, shape: Vector, prob: Number = 0.5, seed: Number = -1) -> Array:
    return np.asarray(_rng(call, seed).random(_checked_shape(shape)) < single(prob), np.float32)


@op("random_categorical", Lanes(axes=lambda call: [-1]))
def random_categorical(call: Call, x: Rows, mode: Word = "logits", size: Number = 1, seed: Number = -1) -> Array:
    """The classes drawn, in the type of `x`."""
    weights = special.softmax(x, -1) if one_of(mode, ("logits", "probs"), "mode") == "logits" else x
    bounds = weights.cumsum(-1, np.float64)[..., None, :]
    shape = _checked_shape([*x.shape[:-1], whole(size), x.shape[-1]])
    draws = _rng(call, seed).random([*shape[:-1], 1]) * bounds[..., -1:]
    return np.asarray((bounds[..., :-1] <= draws).sum(-1), x.dtype)
