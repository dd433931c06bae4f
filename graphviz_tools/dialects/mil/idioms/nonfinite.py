"""`nan_to_num` and its parts: tests that make NaN on purpose, and assignment to the cells of a mask."""

from collections.abc import Callable, Iterator

import numpy as np

from ....core.definitions import OpDef
from ....core.expr import Expr, apply
from ....core.families import Elementwise, Select
from ....core.idioms import Capture, Constant, Either, Idiom, Made, Match, Pattern
from ....core.ops import Op, operands_of
from ....core.program import Program
from ....core.sites import Site
from ....core.types import Array
from ..ops.elementwise import select
from ..ops.operands import Number
from .patterns import MaybeShared, either_order, expanded, maybe, maybe_cast, number, scalar, word, wrapped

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


def _row_count(table: Pattern) -> Pattern:
    shape = maybe_cast(Made("shape", x=table))
    first = Either(
        Made("slice_by_index", x=shape, begin=_ZERO),
        Made("slice_by_size", x=shape, begin=_ZERO),
        Made("gather", x=shape, indices=_ZERO),
    )
    size = maybe_cast(first)
    count = Either(Made("expand_dims", x=size), Made("concat", values=size), size)
    return Either(expanded(count, number(1)), count)


def _scattered(data: Pattern, mask: Pattern, param: str) -> Pattern:
    """A filler is repeated once for each true cell of the mask, and scattered to them."""
    cells = Made("non_zero", x=maybe_cast(mask))
    filler, count = maybe(lambda inner: Made("expand_dims", x=inner), scalar(param)), _row_count(cells)
    updates = maybe_cast(Either(Made("tile", x=filler, reps=count), Made("fill", value=filler, shape=count)))
    indices = Either(wrapped(cells, Either(Constant(), MaybeShared(Made("shape", x=data), "shape"))), cells)
    return Made("scatter_nd", data=data, mode=word("update"), indices=indices, updates=updates)


def _selected(data: Pattern, mask: Pattern, param: str) -> Pattern:
    return Made("select", cond=mask, a=scalar(param), b=data)


def _replacements(replace: Callable[[Pattern, Pattern, str], Pattern]) -> Pattern:
    """NaNs, and then perhaps both infs."""
    without_nan = replace(_X, _IS_NAN, "nan")
    return Either(replace(replace(without_nan, _is_infinite(1), "posinf"), _is_infinite(-1), "neginf"), without_nan)


def _filler(site: Site, param: str) -> Expr:
    is_cast = param in site.op.args and site.type(param).element != site.result.element
    return apply("cast", site.expr(param), to=site.result.element) if is_cast else site.expr(param)


def _nan_to_num_formula(site: Site) -> Expr:
    return apply("nan_to_num", site.expr("x"), *(_filler(site, param) for param in ("nan", "posinf", "neginf")))


def _nan_to_num(x: Array, nan: Array, posinf: Number = np.inf, neginf: Number = -np.inf) -> Array:
    return np.where(np.isnan(x), nan, np.where(x == np.inf, posinf, np.where(x == -np.inf, neginf, x)))


NAN_TO_NUM = Idiom(
    "nan_to_num",
    ("scatter_nd", "select"),
    Either(_replacements(_scattered), _replacements(_selected)),
    OpDef(_nan_to_num, Elementwise(_nan_to_num_formula)),
    absorbs_nonfinite=True,
)
IS_NONFINITE = Idiom(
    "is_nonfinite",
    ("not_equal",),
    _IS_NONFINITE,
    OpDef(lambda x: ~np.isfinite(x), Elementwise("isnan(x * 0)")),
    absorbs_nonfinite=True,
)

_FILLED = _scattered(Capture("b"), Capture("cond"), "a")


def _match_masked_fill(program: Program, last: Op) -> Iterator[Match]:
    """A mask with fewer axes than the data picks whole slices, and does not line up as it would in a select."""
    for match in _FILLED(program, last):
        mask, data = (program.type_of(operands_of(match.args[param])[0]) for param in ("cond", "b"))
        if mask.shape == data.shape and not mask.is_float:
            yield match


MASKED_FILL = Idiom("masked_fill", ("scatter_nd",), _match_masked_fill, OpDef(select, Select()))
