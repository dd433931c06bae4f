"""Reductions along one axis."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Reduction
from ....core.sites import Call, Site
from ....core.types import Array, integer_range
from .arithmetic import fitted, ignores_nan, is_integer, magnitude, whole
from .facts import Facts
from .formulas import named
from .rules import Rule, axis_in_range, valid_axis
from .signatures import FLOATS, FP8, INTEGERS, Row, same
from .table import op

_REDUCE = "input: T[1+] -> output: T"


def axis_of(x: Array, axis: Array) -> int:
    """TOSA has no negative axes, so NumPy's reading of one would be a guess."""
    if not 0 <= whole(axis) < x.ndim:
        raise EvalError(f"Axis {axis} does not exist in a tensor of rank {x.ndim}.")
    return whole(axis)


def _family(function: str, keepdims: bool = True) -> Reduction:
    def formula(site: Site) -> Expr:
        axis = whole(site.constant("axis"))
        if site.type("input").is_float and ignores_nan(site.constant("nan_mode")):
            return named(site, "input", axis=axis, nan_mode="IGNORE")
        return apply(function, site.expr("input"), axes=(axis,), keepdims=keepdims)

    return Reduction(formula, lambda call: [whole(call["axis"])], "input")


def _reduced_shape(facts: Facts) -> Iterator[str]:
    axis, shape = valid_axis(facts), facts.shape("input")
    return facts.expect_shape((*shape[:axis], 1, *shape[axis + 1 :]), f"the input's, with size 1 along axis {axis}")


def _shape_without_axis(facts: Facts) -> Iterator[str]:
    axis, shape = valid_axis(facts), facts.shape("input")
    return facts.expect_shape(shape[:axis] + shape[axis + 1 :], f"the input's, without axis {axis}")


def _rank_4_until(last_version: str) -> Rule:
    def rule(facts: Facts) -> Iterator[str]:
        if facts.version <= last_version and (rank := len(facts.shape("input"))) > 4:
            yield f"The input has rank {rank}, but in TOSA {facts.version} {facts.op.type} takes at most rank 4."

    return rule


_RULES = (axis_in_range, _reduced_shape, _rank_4_until("0.70"))


def _define_reduction(kind: str, function: str, reduce: Callable[..., Any], types: Sequence[Row]) -> None:
    @op(kind, _REDUCE, types, _family(function), *_RULES)
    def evaluate(input: Array, axis: Array) -> Any:
        return reduce(input, axis_of(input, axis), keepdims=True)


def _define_extreme(kind: str, propagating: np.ufunc, ignoring: np.ufunc) -> None:
    @op(kind, _REDUCE, same(*INTEGERS, *FLOATS), _family(kind.lower()), *_RULES)
    def evaluate(input: Array, axis: Array, nan_mode: Any = "PROPAGATE") -> Any:
        return (ignoring if ignores_nan(nan_mode) else propagating).reduce(input, axis_of(input, axis), keepdims=True)


def _define_search(kind: str, find: Callable[..., Any], ignoring: np.ufunc, since: str) -> None:
    @op(
        kind,
        "input: T[1+] -> output: int32",
        same("int8", "int16", *FP8, *FLOATS),
        _family(kind.lower(), keepdims=False),
        axis_in_range,
        _shape_without_axis,
        _rank_4_until("0.60"),
        int16_is_extension=True,
        versions=(since, "1.1"),
    )
    def evaluate(input: Array, axis: Array, nan_mode: Any = "PROPAGATE") -> Any:
        along = axis_of(input, axis)
        if ignores_nan(nan_mode):
            return np.argmax(input == ignoring.reduce(input, along, keepdims=True), along)
        return find(input, along)


_define_reduction("REDUCE_ALL", "all", np.all, same("bool"))
_define_reduction("REDUCE_ANY", "any", np.any, same("bool"))
_define_reduction("REDUCE_PRODUCT", "prod", np.prod, same(*FLOATS))
_define_extreme("REDUCE_MAX", np.maximum, np.fmax)
_define_extreme("REDUCE_MIN", np.minimum, np.fmin)
_define_search("ARGMAX", np.argmax, np.fmax, since="0.60")
_define_search("ARGMIN", np.argmin, np.fmin, since="1.1")


@op("REDUCE_SUM", _REDUCE, same("int32", *FLOATS), _family("sum"), *_RULES)
def reduce_sum(call: Call, input: Array, axis: Array) -> Any:
    along = axis_of(input, axis)
    if not is_integer(input):
        return input.sum(along, keepdims=True)
    if magnitude(input) * input.shape[along] > integer_range("int32")[1]:
        fitted(call, input.cumsum(along, np.int64), "the running sum", "int32")
    return input.sum(along, np.int64, keepdims=True)
