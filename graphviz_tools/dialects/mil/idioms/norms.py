"""Layer norm, RMS norm, scaling to unit length and cosine similarity, as people write them by hand."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....core.definitions import OpDef
from ....core.idioms import Capture, Constant, Either, Idiom, Made, Match, Pattern
from ....core.ops import Argument, operands_of
from ....core.program import Program
from .patterns import MaybeShared, Reduced, either_order, expanded, guarded, maybe, number, root, squared
from .replay import over_lanes, replay

_X, _Y = Capture("x"), Capture("y")


@dataclass(frozen=True)
class _PerFeature(Pattern):
    """A constant with several cells along one axis alone. A table of positions that is added is no beta."""

    param: str

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        for match in Constant(param=self.param).matches(program, argument, found):
            if sum(size != 1 for size in program.type_of(operands_of(argument)[0]).shape or ()) == 1:
                yield match


_GAMMA, _BETA = _PerFeature("gamma"), _PerFeature("beta")


def _times_gamma(inner: Pattern) -> Pattern:
    return either_order("mul", inner, _GAMMA)


def _plus_beta(inner: Pattern) -> Pattern:
    return either_order("add", inner, _BETA)


def _inverse_root(square: Pattern) -> Pattern:
    inner, length = guarded(square), guarded(root(guarded(square)))
    return Either(
        Made("rsqrt", x=inner),
        Made("pow", x=inner, y=number(-0.5)),
        Made("inverse", x=length),
        Made("real_div", x=number(1), y=length),
    )


def _over_root(top: Pattern, square: Pattern) -> Pattern:
    return Either(
        Made("real_div", x=top, y=guarded(root(guarded(square)))), either_order("mul", top, _inverse_root(square))
    )


def _scaled_over_root(top: Pattern, square: Pattern) -> Pattern:
    """With gamma, if there is one, at any place in the product."""
    return Either(
        _times_gamma(_over_root(top, square)),
        _over_root(_times_gamma(top), square),
        either_order("mul", top, _times_gamma(_inverse_root(square))),
        _over_root(top, square),
    )


_MEAN = Reduced("reduce_mean", _X)
_CENTRED = Made("sub", x=_X, y=_MEAN)
_MEAN_SQUARE = Reduced("reduce_mean", squared(_X))
# n / (n - 1), which torch's var and std multiply by.
_CORRECTION = Constant(lambda value: value.size == 1 and 1 <= value <= 2)
_VARIANCE = Either(
    maybe(lambda inner: Made("mul", x=inner, y=_CORRECTION), Reduced("reduce_mean", squared(_CENTRED))),
    guarded(Made("sub", x=_MEAN_SQUARE, y=squared(_MEAN))),
)
# TensorFlow writes x * factor + (beta - mean * factor).
_FACTOR = maybe(_times_gamma, _inverse_root(_VARIANCE))
_DISTRIBUTED = either_order(
    "add", either_order("mul", _X, _FACTOR), Made("sub", x=_BETA, y=either_order("mul", _MEAN, _FACTOR))
)

LAYER_NORM = Idiom(
    "layer_norm",
    ("add", "mul", "real_div"),
    Either(maybe(_plus_beta, _scaled_over_root(_CENTRED, _VARIANCE)), _DISTRIBUTED),
    OpDef(replay, over_lanes("x", "gamma", "beta")),
)
RMS_NORM = Idiom(
    "rms_norm", ("mul", "real_div"), _scaled_over_root(_X, _MEAN_SQUARE), OpDef(replay, over_lanes("x", "gamma"))
)


def _sum_of_squares(vector: Pattern, keeps: bool) -> Pattern:
    return Either(Reduced("reduce_sum", squared(vector), keeps), Reduced("reduce_sum_square", vector, keeps))


def _length(vector: Pattern, keeps: bool) -> Pattern:
    return Either(Reduced("reduce_l2_norm", vector, keeps), root(guarded(_sum_of_squares(vector, keeps))))


def _unit(vector: Capture) -> Pattern:
    length = guarded(_length(vector, True))
    own, wanted = Made("shape", x=length), MaybeShared(Made("shape", x=vector), f"{vector.param}_shape")
    repeats = Either(Constant(), Made("real_div", x=expanded(wanted, own), y=own))
    return Either(
        Made("real_div", x=vector, y=Either(Made("tile", x=length, reps=repeats), length)),
        either_order("mul", vector, _inverse_root(_sum_of_squares(vector, True))),
    )


NORMALIZE = Idiom("normalize", ("real_div", "mul"), _unit(_X), OpDef(replay, over_lanes("x")))


@dataclass(frozen=True)
class _LengthOfConstant(Pattern):
    """The length of the operand `param` to some power, which the converter works out if that is a constant."""

    param: str
    power: int

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        (operand,) = operands_of(found.args[self.param])
        if (vector := program.small_constant(operand)) is not None:
            length = np.linalg.norm(vector) ** self.power
            is_length = Constant(lambda value: value.size == 1 and np.isclose(value, length, rtol=5e-3, atol=0))
            yield from is_length.matches(program, argument, found)


def _lengths(param: str) -> tuple[Pattern, Pattern]:
    """One operand's length, and its square."""
    vector, shared = Capture(param), f"{param}_length"
    return (
        Either(MaybeShared(guarded(_length(vector, False)), shared), _LengthOfConstant(param, 1)),
        Either(MaybeShared(_sum_of_squares(vector, False), shared), _LengthOfConstant(param, 2)),
    )


(_X_LENGTH, _X_SQUARE), (_Y_LENGTH, _Y_SQUARE) = _lengths("x"), _lengths("y")
_BOTH_LENGTHS = Either(
    root(guarded(either_order("mul", _X_SQUARE, _Y_SQUARE))), either_order("mul", _X_LENGTH, _Y_LENGTH)
)
_QUOTIENT = Made("real_div", x=Reduced("reduce_sum", Made("mul", x=_X, y=_Y), False), y=guarded(_BOTH_LENGTHS))

COSINE_SIMILARITY = Idiom(
    "cosine_similarity",
    ("real_div", "reduce_sum"),
    Either(_QUOTIENT, Reduced("reduce_sum", Made("mul", x=_unit(_X), y=_unit(_Y)), False)),
    OpDef(replay, over_lanes("x", "y")),
)
