"""Parts that MIL's patterns share."""

from collections.abc import Iterator

import numpy as np

from ....core.idioms import Constant, Either, Made, Match, Pattern
from ....core.ops import Argument
from ....core.program import Program


def number(wanted: float, rtol: float = 0.0) -> Pattern:
    """A constant of one cell that is `wanted`."""
    return Constant(lambda value: value.size == 1 and np.isclose(value, wanted, rtol, 0))


def word(wanted: str) -> Pattern:
    return Constant(lambda value: str(value) == wanted)


def either_order(kind: str, one: Pattern, other: Pattern) -> Pattern:
    """A commutative op."""
    return Either(Made(kind, x=one, y=other), Made(kind, x=other, y=one))


class MaybeCast(Pattern):
    """`inner`, or up to two casts of it, as the converter's precision passes leave them."""

    def __init__(self, inner: Pattern) -> None:
        once = Made("cast", x=inner)
        self._choices = Either(inner, once, Made("cast", x=once))

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        return self._choices.matches(program, argument, found)
