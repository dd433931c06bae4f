"""Normalisation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Elementwise, Masks
from ....core.sites import Call, Site
from ....core.types import Array
from ....kernels.pooling import pool
from ....kernels.windows import Window
from .operands import Number, Planes, Scalar, Vector
from .reductions import Lanes, given_axes
from .table import along, at_least, axes_in, by_channel, laid_along, named, op, rank_of, showing, single


@dataclass(frozen=True)
class Normalisation(Lanes):
    """A result cell depends on its lane, and on the one cell of gamma and of beta that lies over it."""

    scaled_axes: Callable[[Call], Sequence[int]] = field(kw_only=True)

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        masks, kept = super().depends(call, cells), self.scaled_axes(call)
        over = cells.any(tuple(axis for axis in range(cells.ndim) if axis not in kept))
        scales = (param for param in ("gamma", "beta") if param in call.args and call[param].size == over.size)
        return masks | {param: np.reshape(over, call[param].shape) for param in scales}


def _standardised(x: Array, axes: Sequence[int], epsilon: Number) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    centred: Array = x - x.sum(tuple(axes), keepdims=True) / count
    if list(axes) == [x.ndim - 1]:
        squares = np.vecdot(centred, centred)[..., None]
    else:
        squares = (centred * centred).sum(tuple(axes), keepdims=True)
    centred *= 1 / np.sqrt(squares / count + single(epsilon))
    return centred


def _scaled(result: Array, axes: Sequence[int], gamma: Array | None, beta: Array | None) -> Array:
    """Changes `result`. gamma and beta have the sizes of `axes`."""
    shape = [size if axis in axes else 1 for axis, size in enumerate(result.shape)]
    for combine, vector, param in ((np.multiply, gamma, "gamma"), (np.add, beta, "beta")):
        if vector is None:
            continue
        if vector.size not in (1, math.prod(shape)):
            raise EvalError(f"{param} has {vector.size} cells, but x needs {math.prod(shape)}.")
        combine(result, vector.reshape(shape if vector.size != 1 else ()), out=result)
    return result


def _scaled_expansion(site: Site, centred: Expr, variance: Expr, axes: Sequence[int]) -> Expr:
    """`axes` are those that gamma and beta lie along."""
    shape = [(size or -1) if axis in axes else 1 for axis, size in enumerate(site.type("x").shape or ())]
    result = apply("div", centred, apply("sqrt", apply("add", variance, site.expr("epsilon"))))
    for function, param in (("mul", "gamma"), ("add", "beta")):
        if param in site.op.args:
            result = apply(function, result, laid_along(site, param, shape[min(axes) :]))
    return result


def _standardised_expansion(site: Site, axes: Sequence[int], scaled_axes: Sequence[int]) -> Expr:
    centred = apply("sub", site.expr("x"), apply("mean", site.expr("x"), axes=tuple(axes), keepdims=True))
    variance = apply("mean", apply("square", centred), axes=tuple(axes), keepdims=True)
    return _scaled_expansion(site, centred, variance, scaled_axes)


def _layer_norm_expansion(site: Site) -> Expr:
    axes = axes_in(site.constant("axes"), rank_of(site) or 0)
    return _standardised_expansion(site, axes, axes)


_LAYER_NORM = Normalisation(
    showing("x", "gamma", "beta", "epsilon"),
    given_axes,
    scaled_axes=lambda call: axes_in(call["axes"], call["x"].ndim),
    expansion=_layer_norm_expansion,
)
_INSTANCE_NORM = Normalisation(
    axes=lambda call: range(2, call["x"].ndim),
    scaled_axes=lambda call: [1],
    expansion=lambda site: _standardised_expansion(site, range(2, rank_of(site) or 0), [1]),
)


@op("layer_norm", _LAYER_NORM)
def layer_norm(
    x: Array, axes: Vector | None = None, gamma: Array | None = None, beta: Array | None = None, epsilon: Number = 1e-5
) -> Array:
    counted = axes_in(axes, x.ndim)
    return _scaled(_standardised(x, counted, epsilon), counted, gamma, beta)


@op("instance_norm", _INSTANCE_NORM)
def instance_norm(x: Planes, gamma: Vector | None = None, beta: Vector | None = None, epsilon: Number = 1e-5) -> Array:
    return _scaled(_standardised(x, range(2, x.ndim), epsilon), [1], gamma, beta)


def _batch_norm_expansion(site: Site) -> Expr:
    return _scaled_expansion(site, by_channel("x - mean")(site), by_channel("variance")(site), [1])


@op("batch_norm", Elementwise(axis=lambda call: 1, expansion=_batch_norm_expansion))
def batch_norm(
    x: Planes,
    mean: Vector,
    variance: Vector,
    gamma: Vector | None = None,
    beta: Vector | None = None,
    epsilon: Number = 1e-5,
) -> Array:
    factor = 1 / np.sqrt(along(variance, x, 1, "variance") + single(epsilon))
    if gamma is not None:
        factor = factor * along(gamma, x, 1, "gamma")
    return _scaled(x - along(mean, x, 1, "mean"), [1], factor, beta)


def _last_three(rank: int) -> tuple[int, ...]:
    return tuple(range(rank))[-3:]


def _l2_norm_formula(site: Site) -> Expr | Sequence[Expr]:
    if (rank := rank_of(site)) is None:
        return named(site)
    squares = apply("sum", apply("square", site.expr("x")), axes=_last_three(rank), keepdims=True)
    return apply("div", site.expr("x"), apply("sqrt", apply("add", squares, site.expr("epsilon"))))


@op("l2_norm", Lanes(_l2_norm_formula, lambda call: _last_three(call["x"].ndim)))
def l2_norm(x: Array, epsilon: Number = 1e-6) -> Array:
    return np.asarray(x / np.sqrt((x * x).sum(_last_three(x.ndim), keepdims=True) + single(epsilon)))


@op("local_response_norm", Lanes(axes=lambda call: [1]))
def local_response_norm(x: Planes, size: Scalar, alpha: Number = 1e-4, beta: Number = 0.75, k: Number = 1.0) -> Array:
    count = at_least(1, size, "size")
    window = Window([count, 1], [1, 1], [1, 1], [(count // 2, (count - 1) // 2), (0, 0)])
    squares = pool((x * x).reshape(len(x), 1, x.shape[1], math.prod(x.shape[2:])), window, np.add, 0)
    return np.asarray(x / (single(k) + single(alpha) / count * squares.reshape(x.shape)) ** single(beta))
