"""Parts that MIL's patterns share. Choices are listed largest first, so that a fold takes in all that it can."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ....core.idioms import Capture, Constant, Either, Made, Match, Pattern
from ....core.ops import Argument
from ....core.program import Program
from ....core.sites import Site
from ..ops.table import axes_in, rank_of

Step = Callable[[Pattern], Pattern]
"""Gives the pattern of an op, or a few, around that of their operand."""


def number(wanted: float) -> Pattern:
    """A constant of one cell that is `wanted`."""
    return Constant(lambda value: value.size == 1 and value == wanted)


def scalar(param: str = "") -> Pattern:
    return Constant(lambda value: value.size == 1, param)


def word(wanted: str) -> Pattern:
    return Constant(lambda value: str(value) == wanted)


EPSILON = Constant(lambda value: value.size == 1 and 0 <= value <= 0.01)
"""Small enough to be meant only to keep a divisor from 0. It may have been rounded to 0."""


def either_order(kind: str, one: Pattern, other: Pattern) -> Pattern:
    """A commutative op."""
    return Either(Made(kind, x=one, y=other), Made(kind, x=other, y=one))


def maybe(step: Step, inner: Pattern) -> Pattern:
    return Either(step(inner), inner)


def repeated(step: Step, inner: Pattern, most: int) -> Pattern:
    """`inner` after anything up to `most` steps."""
    pattern = inner
    for _ in range(most):
        pattern = Either(step(pattern), inner)
    return pattern


def cast(inner: Pattern) -> Pattern:
    return Made("cast", x=inner)


def maybe_cast(inner: Pattern) -> Pattern:
    """The converter's precision passes leave up to two casts in a row."""
    return repeated(cast, inner, 2)


def squared(inner: Pattern) -> Pattern:
    return Either(Made("square", x=inner), Made("pow", x=inner, y=number(2)), Made("mul", x=inner, y=inner))


def root(inner: Pattern) -> Pattern:
    return Either(Made("sqrt", x=inner), Made("pow", x=inner, y=number(0.5)))


def guarded(inner: Pattern) -> Pattern:
    """`inner`, perhaps kept from 0 by an epsilon."""
    upwards = Constant(lambda value: value.size == 1 and value >= np.finfo(np.float16).max)
    return Either(
        either_order("add", inner, EPSILON),
        either_order("maximum", inner, EPSILON),
        Made("clip", x=inner, alpha=EPSILON, beta=upwards),
        inner,
    )


def wrapped(indices: Pattern, size: Pattern) -> Pattern:
    """Negative indices, made to count from the end. From ios17 the converter puts this before gathers and scatters."""
    is_plain = Made("greater_equal", x=indices, y=number(0))
    return Made("select", cond=is_plain, a=indices, b=Made("add", x=indices, y=size))


def expanded(wanted: Pattern, own: Pattern) -> Pattern:
    """The shape that torch's `expand` gives, where -1 keeps a size."""
    return Made("select", cond=Made("equal", x=wanted, y=number(-1)), a=own, b=wanted)


def reduced_axes(site: Site) -> tuple[int, ...]:
    """A reduction's axes, counted from the end, so that they line up as broadcasting does."""
    if (rank := rank_of(site)) is None or ("axes" in site.op.args and site.constant("axes") is None):
        raise ValueError("the axes are not known")
    return tuple(sorted(axis - rank for axis in axes_in(site.constant("axes"), rank)))


def is_reduction(kind: str) -> bool:
    return kind.startswith("reduce_")


class Reduced(Made):
    """A reduction over the same axes as the others of its match. `keeps` is whether they must stay as axes of 1."""

    def __init__(self, kind: str, inner: Pattern, keeps: bool = True) -> None:
        super().__init__(kind, lambda site: not keeps or site.constant("keep_dims"), x=inner)

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        for match in super().matches(program, argument, found):
            if len({reduced_axes(program.site(op)) for op in match.members if is_reduction(op.kind)}) == 1:
                yield match


@dataclass(frozen=True)
class MaybeShared(Pattern):
    """`inner`. The converter computes it once for all who need it, and then it stays outside as the operand `param`."""

    inner: Pattern
    param: str

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        for match in self.inner.matches(program, argument, found):
            yield match
            yield from Capture(self.param).matches(program, argument, Match(found.members, match.args))
