"""Ops whose result cells each depend on a whole lane of cells: reductions, softmax, running sums and sorting."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply, from_template
from ....core.families import Masks, Reduction, Terms
from ....core.sites import Call, Site
from ....core.types import Array
from ....kernels import special
from .operands import Number, Vector
from .table import Formula, axes_in, axis_in, ints, op, rank_of, whole, with_constants


@dataclass(frozen=True)
class Lanes(Reduction):
    """A result cell depends on a whole lane, but is no sum of its cells."""

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        return []


def given_axes(call: Call) -> list[int] | None:
    return None if call["axes"] is None else ints(call["axes"])


def given_axis(call: Call) -> list[int]:
    return [whole(call["axis"])]


def _counted_axes(site: Site, axes: Any) -> tuple[int, ...] | None:
    rank = rank_of(site)
    if rank is None:
        return None if axes is None else tuple(ints(axes))
    return axes_in(axes, rank)


def _reduction_formula(function: str, before: str, after: str) -> Formula:
    def build(site: Site, axes: Any, keep_dims: Any) -> Expr | None:
        if (counted := _counted_axes(site, axes)) is None:
            return None
        reduced = apply(function, from_template(before, site.expr), axes=counted, keepdims=bool(keep_dims))
        whole_formula = from_template(after, lambda _: reduced)
        truncates = site.result.is_integer and (function == "mean" or after != "x")
        return apply("cast", whole_formula, to=site.result.element) if truncates else whole_formula

    return with_constants(build)


def _define_reduction(
    kind: str,
    reduce: Callable[..., Array],
    function: str,
    before: str = "x",
    after: str = "x",
    contribution: Callable[[Array], Array] | None = None,
) -> None:
    """Its formula is `after` of the reduction `function` of `before`."""

    @op(kind, Reduction(_reduction_formula(function, before, after), given_axes, contribution=contribution))
    def evaluate(x: Array, axes: Vector | None = None, keep_dims: Number = False) -> Array:
        result = reduce(x, axis=axes_in(axes, x.ndim), keepdims=bool(keep_dims))
        return result.astype(x.dtype, copy=False)


def _lowest(x: Array) -> float:
    return -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min


def _highest(x: Array) -> float:
    return np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).max


def _mean(x: Array, **how: Any) -> Array:
    total: Array = x.sum(**how)
    return total / (x.size // max(total.size, 1))


def _log_sum_exp(x: Array, axis: tuple[int, ...], keepdims: bool) -> Array:
    peak = x.max(axis, keepdims=True, initial=_lowest(x))
    peak = np.where(np.isfinite(peak), peak, 0)
    result: Array = np.log(np.exp(x - peak).sum(axis, keepdims=True)) + peak
    return result if keepdims else result.squeeze(axis)


_define_reduction("reduce_sum", np.add.reduce, "sum")
_define_reduction("reduce_mean", _mean, "mean", contribution=lambda cells: cells / len(cells))
_define_reduction("reduce_prod", np.multiply.reduce, "prod")
_define_reduction("reduce_max", lambda x, **how: x.max(initial=_lowest(x), **how), "reduce_max")
_define_reduction("reduce_min", lambda x, **how: x.min(initial=_highest(x), **how), "reduce_min")
_define_reduction("reduce_l1_norm", lambda x, **how: abs(x).sum(**how), "sum", "abs(x)", "x", np.abs)
_define_reduction("reduce_sum_square", lambda x, **how: (x * x).sum(**how), "sum", "square(x)", "x", np.square)
_define_reduction(
    "reduce_l2_norm", lambda x, **how: np.sqrt((x * x).sum(**how)), "sum", "square(x)", "sqrt(x)", np.square
)
_define_reduction("reduce_log_sum", lambda x, **how: np.log(x.sum(**how)), "sum", "x", "log(x)")
_define_reduction("reduce_log_sum_exp", _log_sum_exp, "sum", "exp(x)", "log(x)", np.exp)


def _define_arg_reduction(function: str, find: Callable[..., Array]) -> None:
    def formula(site: Site, axis: Any, keep_dims: Any) -> Expr:
        return apply(function, site.expr("x"), axes=_counted_axes(site, [whole(axis)]), keepdims=bool(keep_dims))

    @op(f"reduce_{function}", Lanes(with_constants(formula), given_axis))
    def evaluate(x: Array, axis: Number = -1, keep_dims: Number = False) -> Array:
        return find(x, axis_in(axis, x.ndim), keepdims=bool(keep_dims))


_define_arg_reduction("argmax", np.argmax)
_define_arg_reduction("argmin", np.argmin)


def _softmax_formula(site: Site, axis: Any) -> Expr:
    return apply("softmax", site.expr("x"), axes=_counted_axes(site, [whole(axis)]))


@op("softmax", Lanes(with_constants(_softmax_formula), given_axis))
def softmax(x: Array, axis: Number = -1) -> Array:
    return special.softmax(x, axis_in(axis, x.ndim))


@dataclass(frozen=True)
class RunningSum(Reduction):
    """A result cell depends on the cells of its lane that were summed before it."""

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        # A cell is behind those that come after it, so the same sum taken the other way finds them.
        (reached,) = call.evaluate(x=cells.astype(np.int64), reverse=not call["reverse"])
        return super().depends(call, cells) | {"x": reached > 0}

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        cells = np.zeros(call["x"].shape, bool)
        cells[index] = True
        flat = np.flatnonzero(self.depends(call, cells)["x"])
        return [Terms(call["x"].ravel()[flat].astype(np.float64), {"x": flat})]


@op("cumsum", RunningSum(axes=given_axis))
def cumsum(x: Array, axis: Number = 0, exclusive: Number = False, reverse: Number = False) -> Array:
    axis = axis_in(axis, x.ndim)
    lanes = x.swapaxes(axis, -1)[..., :: -1 if reverse else 1]
    if exclusive:
        lanes = np.concatenate([np.zeros_like(lanes[..., :1]), lanes[..., :-1]], -1)
    return lanes.cumsum(-1)[..., :: -1 if reverse else 1].swapaxes(axis, -1)


@op("argsort", Lanes(axes=given_axis))
def argsort(x: Array, axis: Number = -1, ascending: Number = False) -> Array:
    """Equal cells keep their order, and NaN is the greatest."""
    axis = axis_in(axis, x.ndim)
    if ascending:
        return np.argsort(x, axis, kind="stable")
    return np.asarray(x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis))


@op("topk", Lanes(axes=given_axis))
def topk(
    x: Array, k: Number = 1, axis: Number = -1, ascending: Number = False, return_indices: Number = True
) -> Array | tuple[Array, Array]:
    """Always sorted, which is one of the orders that `sort=false` allows."""
    axis, k = axis_in(axis, x.ndim), whole(k)
    if not 0 <= k <= x.shape[axis]:
        raise EvalError(f"k is {k}, but axis {axis} of x has {x.shape[axis]} cells.")
    indices = argsort(x, axis, ascending).take(np.arange(k), axis)
    values = np.take_along_axis(x, indices, axis)
    return (values, indices) if return_indices else values
