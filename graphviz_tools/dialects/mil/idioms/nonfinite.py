"""The expansions of `nan_to_num`, `isnan` and `isinf`, which make NaN on purpose."""

from collections.abc import Callable

import numpy as np

from ....core.definitions import OpDef
from ....core.expr import Expr, apply
from ....core.families import Elementwise
from ....core.idioms import Capture, Constant, Either, Idiom, Made, Pattern
from ....core.sites import Site
from ....core.types import Array
from .patterns import MaybeCast, either_order, number, word

_X = Capture("x")
_ZERO = number(0)
_IS_NAN = Made("not_equal", x=_X, y=_X)
_TIMES_ZERO = either_order("mul", _X, _ZERO)
_IS_NONFINITE = Made("not_equal", x=_TIMES_ZERO, y=_TIMES_ZERO)


def _is_infinite(sign: int) -> Pattern:
    return Either(
        either_order("logical_and", _IS_NONFINITE, Made("greater" if sign > 0 else "less", x=_X, y=_ZERO)),
        either_order("equal", _X, number(sign * np.inf)),
    )


def _filler(param: str) -> Pattern:
    return Constant(lambda value: value.size == 1, param)


def _scattered(data: Pattern, mask: Pattern, param: str) -> Pattern:
    """A filler is repeated once for each true cell of the mask, and scattered to them."""
    cells = Made("non_zero", x=MaybeCast(mask))
    count = Made("expand_dims", x=Made("slice_by_index", x=Made("shape", x=cells), begin=_ZERO))
    filler = Either(_filler(param), Made("expand_dims", x=_filler(param)))
    updates = MaybeCast(Made("tile", x=filler, reps=count))
    return Made("scatter_nd", data=data, mode=word("update"), indices=cells, updates=updates)


def _selected(data: Pattern, mask: Pattern, param: str) -> Pattern:
    return Made("select", cond=mask, a=_filler(param), b=data)


def _all_replaced(replace: Callable[[Pattern, Pattern, str], Pattern]) -> Pattern:
    return replace(replace(replace(_X, _IS_NAN, "nan"), _is_infinite(1), "posinf"), _is_infinite(-1), "neginf")


def _nan_to_num_formula(site: Site) -> Expr:
    def filler(param: str) -> Expr:
        is_cast = site.type(param).element != site.result.element
        return apply("cast", site.expr(param), to=site.result.element) if is_cast else site.expr(param)

    return apply("nan_to_num", site.expr("x"), *map(filler, ("nan", "posinf", "neginf")))


def _nan_to_num(x: Array, nan: Array, posinf: Array, neginf: Array) -> Array:
    return np.where(np.isnan(x), nan, np.where(x == np.inf, posinf, np.where(x == -np.inf, neginf, x)))


NAN_TO_NUM = Idiom(
    "nan_to_num",
    ("scatter_nd", "select"),
    Either(_all_replaced(_scattered), _all_replaced(_selected)),
    OpDef(_nan_to_num, Elementwise(_nan_to_num_formula)),
)
