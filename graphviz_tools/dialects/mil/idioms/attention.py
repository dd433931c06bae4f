"""Attention: a product of queries and keys, scaled and masked, a softmax, and a product with values."""

from collections.abc import Iterator

from ....core.definitions import OpDef
from ....core.expr import Expr, apply
from ....core.idioms import Capture, Either, Idiom, Made, Match, Pattern
from ....core.ops import Argument
from ....core.program import Program
from ....core.sites import Site
from ..ops.table import rank_of
from .patterns import cast, either_order, maybe, repeated, scalar
from .replay import Composition, replay


class _Mask(Pattern):
    """Any operand. There may be several, such as a causal mask, one for padding and a bias for positions."""

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        masks = [operand for param, operand in found.args.items() if param.startswith("mask")]
        param = f"mask_{len(masks) + 1}" if masks else "mask"
        yield found if argument in masks else Match(found.members, found.args | {param: argument})


_MASK, _NUMBER = _Mask(), scalar()


def _scaled(inner: Pattern) -> Pattern:
    return Either(either_order("mul", inner, _NUMBER), Made("real_div", x=inner, y=_NUMBER))


def _filled(inner: Pattern) -> Pattern:
    return Either(Made("select", a=_NUMBER, b=inner, cond=_MASK), Made("select", b=_NUMBER, a=inner, cond=_MASK))


def _retyped(inner: Pattern) -> Pattern:
    return Either(cast(inner), Made("dequantize", _has_one_scale, input=Made("quantize", _has_one_scale, input=inner)))


def _has_one_scale(site: Site) -> bool:
    return site.type("scale").cells == 1


def _adjusted(inner: Pattern) -> Pattern:
    added = Either(Made("add", x=inner, y=_MASK), Made("add", y=inner, x=_MASK))
    return Either(_scaled(inner), added, _filled(inner), _retyped(inner))


def _is_over_last_axis(site: Site) -> bool:
    return site.constant("axis") in (-1, (rank_of(site) or 0) - 1)


_PRODUCTS = Made("matmul", x=maybe(_scaled, Capture("query")), y=maybe(_scaled, Capture("key")))
_SOFTMAX = Made("softmax", _is_over_last_axis, x=repeated(_adjusted, _PRODUCTS, 6))
_WEIGHTS = repeated(lambda inner: Either(_filled(inner), _retyped(inner)), _SOFTMAX, 3)


def _formula(site: Site) -> Expr:
    masks = [param for param in site.op.args if param.startswith("mask")]
    return apply("attention", *map(site.expr, ("query", "key", "value", *masks)))


ATTENTION = Idiom(
    "attention",
    ("matmul",),
    Made("matmul", lambda site: not site.constant("transpose_x"), x=_WEIGHTS, y=Capture("value")),
    OpDef(replay, Composition(_formula)),
)
