"""Elementwise operators, activations, comparisons and SELECT."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ....core.expr import Expr, apply
from ....core.families import Elementwise, Select
from ....core.limits import limits
from ....core.numbers import number_text
from ....core.sites import Call, Site
from ....core.types import Array, integer_range
from ....kernels import special
from .arithmetic import clipped, fitted, ignores_nan, is_clipped, is_integer, require, require_within, whole, wide
from .facts import Facts
from .formulas import centred_expr, clip_to, is_zero, named, number, plus, scalar
from .rules import broadcast, same_shape, zero_point
from .signatures import FLOATS, INTEGERS, Row, pairs, rows, same
from .table import Table, op

_UNARY = "input1: T -> output: T"
_BINARY = "input1: T, input2: T -> output: T"
_NUMBERS = same("int32", *FLOATS)


def or_shapes(table: Sequence[Row]) -> Table:
    """In 0.80 shapes were tensors of a type of their own, which ordinary operators took."""
    return lambda facts: (*table, dict.fromkeys(table[0], "shape")) if "0.80" <= facts.version < "1.0" else table


def _guard(*operands: Array) -> None:
    """Small operands can broadcast to a result that no machine holds."""
    if len({operand.shape for operand in operands if operand.size > 1}) > 1:
        limits.check_shape(np.broadcast_shapes(*(operand.shape for operand in operands)))


def _define_unary(
    kind: str, compute: Callable[[Array], Array], formula: str | None, types: Table, since: str = "0.60"
) -> None:
    @op(kind, _UNARY, types, Elementwise(formula), same_shape, versions=(since, "1.1"))
    def evaluate(input1: Array) -> Array:
        return compute(input1)


def _define_activation(kind: str, compute: Callable[[Array], Array], since: str = "0.60") -> None:
    family = Elementwise(f"{kind.lower()}(input)")

    @op(kind, "input: T -> output: T", same(*FLOATS), family, same_shape, versions=(since, "1.1"))
    def evaluate(input: Array) -> Array:
        return compute(input)


def _define_binary(
    kind: str, compute: Callable[..., Array], formula: str | None, types: Table, signature: str = _BINARY
) -> None:
    @op(kind, signature, types, Elementwise(formula), broadcast)
    def evaluate(input1: Array, input2: Array) -> Array:
        _guard(input1, input2)
        return compute(input1, input2)


def _leading_zeros(x: Array) -> Array:
    return np.asarray(32 - np.frexp(x.astype(np.uint32).astype(np.float64))[1])


for _kind in ("CEIL", "FLOOR", "EXP", "LOG"):
    _define_unary(_kind, getattr(np, _kind.lower()), f"{_kind.lower()}(input1)", same(*FLOATS))
_define_unary("SIN", np.sin, "sin(input1)", same(*FLOATS), since="1.0")
_define_unary("COS", np.cos, "cos(input1)", same(*FLOATS), since="1.0")
_define_unary("RECIPROCAL", lambda x: 1 / x, "1 / input1", same(*FLOATS))
_define_unary("RSQRT", lambda x: 1 / np.sqrt(x), "1 / sqrt(input1)", same(*FLOATS))
_define_unary("BITWISE_NOT", np.invert, None, same(*INTEGERS))
_define_unary("CLZ", _leading_zeros, None, same("int32"))
_define_unary("LOGICAL_NOT", np.logical_not, "not input1", same("bool"))

_define_activation("SIGMOID", special.sigmoid)
_define_activation("TANH", np.tanh)
_define_activation("ERF", special.erf, since="0.80")

for _kind in ("BITWISE_AND", "BITWISE_OR", "BITWISE_XOR"):
    _define_binary(_kind, getattr(np, _kind.lower()), None, same(*INTEGERS))
for _kind, _sign in (("LOGICAL_AND", "and"), ("LOGICAL_OR", "or"), ("LOGICAL_XOR", "^")):
    _define_binary(_kind, getattr(np, _kind.lower()), f"input1 {_sign} input2", same("bool"))
for _kind, _sign in (("EQUAL", "=="), ("GREATER", ">"), ("GREATER_EQUAL", ">=")):
    _define_binary(
        _kind, getattr(np, _kind.lower()), f"input1 {_sign} input2", _NUMBERS, "input1: T, input2: T -> output: bool"
    )


def _define_sum(kind: str, combine: np.ufunc, sign: str) -> None:
    @op(kind, _BINARY, or_shapes(_NUMBERS), Elementwise(f"input1 {sign} input2"), broadcast, in_both_profiles=["int32"])
    def evaluate(call: Call, input1: Array, input2: Array) -> Array:
        _guard(input1, input2)
        return fitted(call, combine(wide(input1), input2))


def _define_extreme(kind: str, propagating: np.ufunc, ignoring: np.ufunc, function: str) -> None:
    def formula(site: Site) -> Expr:
        # Under IGNORE a NaN loses, which the plain function does not say.
        is_plain = not (site.result.is_float and ignores_nan(site.constant("nan_mode")))
        return apply(function if is_plain else f"f{function}", site.expr("input1"), site.expr("input2"))

    @op(kind, _BINARY, _NUMBERS, Elementwise(formula), broadcast)
    def evaluate(input1: Array, input2: Array, nan_mode: Any = "PROPAGATE") -> Any:
        _guard(input1, input2)
        return (ignoring if ignores_nan(nan_mode) else propagating)(input1, input2)


_define_sum("ADD", np.add, "+")
_define_sum("SUB", np.subtract, "-")
_define_extreme("MAXIMUM", np.maximum, np.fmax, "max")
_define_extreme("MINIMUM", np.minimum, np.fmin, "min")


@op("ABS", _UNARY, _NUMBERS, Elementwise("abs(input1)"), same_shape)
def absolute(call: Call, input1: Array) -> Array:
    return fitted(call, np.abs(wide(input1)))


@op(
    "INTDIV",
    _BINARY,
    or_shapes(same("int32")),
    Elementwise("sign(input1) * sign(input2) * (abs(input1) // abs(input2))"),
    broadcast,
    in_both_profiles=["int32"],
)
def intdiv(call: Call, input1: Array, input2: Array) -> Array:
    _guard(input1, input2)
    require(call, input2 != 0, "a divisor other than 0", input2, "input2")
    return fitted(call, np.sign(input1) * np.sign(input2) * (abs(wide(input1)) // abs(wide(input2))))


def _mul_formula(site: Site) -> Expr:
    product = apply("mul", site.expr("input1"), site.expr("input2"))
    if site.result.is_float or is_zero(site, "shift"):
        return product
    return apply("floor", plus(apply("div", product, apply("pow", number(2), scalar(site, "shift"))), 0.5))


def _shift_needs_int32(facts: Facts) -> Iterator[str]:
    # From 0.70 this is a REQUIRE.
    if facts.version == "0.60" and facts.element("input1") != "int32" and facts.number("shift") > 0:
        yield f"shift is {facts.number('shift')}, but must be 0: only int32 products are shifted."


@op(
    "MUL",
    "input1: in, input2: in, const shift: int8[1] -> output: out",
    or_shapes(pairs(INTEGERS, "int32") + rows("in out", "fp16 fp16", "bf16 bf16", "fp32 fp32")),
    Elementwise(_mul_formula),
    broadcast,
    _shift_needs_int32,
    in_both_profiles=["int32"],
)
def mul(call: Call, input1: Array, input2: Array, shift: Array) -> Array:
    _guard(input1, input2)
    product, places = wide(input1) * input2, whole(shift)
    if places == 0:
        return product
    require(call, 0 <= places <= 63, "a shift from 0 to 63", places, "shift")
    require(call, input1.dtype == np.int32, "a shift of 0 unless its inputs are int32", places, "shift")
    if input1.dtype != np.int32 or not 0 < places <= 63:
        return product
    # Rounding after all but the last place keeps the sum within int64.
    return fitted(call, ((product >> (places - 1)) + 1) >> 1)


@op("POW", _BINARY, same(*FLOATS), Elementwise("input1 ** input2"), broadcast)
def power(call: Call, input1: Array, input2: Array) -> Array:
    _guard(input1, input2)
    if call.program.version >= "1.0":
        require(call, np.isfinite(input1) & (input1 >= 0), "a finite base that is not negative", input1, "input1")
        require(call, np.isfinite(input2), "a finite exponent", input2, "input2")
        require(call, (input1 != 0) | (input2 > 0), "a positive exponent where the base is 0", input2, "input2")
    return np.asarray(input1**input2)


def _places(call: Call, input1: Array, input2: Array) -> Array:
    _guard(input1, input2)
    is_by_width = call.program.version >= "1.0" or call.op.kind == "ARITHMETIC_RIGHT_SHIFT"
    require_within(call, input2, 0, 8 * input1.itemsize - 1 if is_by_width else 31, "the shift input2")
    return wide(input2).clip(0, 63)


def _shift_formula(site: Site) -> Expr:
    quotient = apply("div", site.expr("input1"), apply("pow", number(2), site.expr("input2")))
    return apply("floor", plus(quotient, 0.5 if site.constant("round") else 0))


@op("ARITHMETIC_RIGHT_SHIFT", _BINARY, same(*INTEGERS), Elementwise(_shift_formula), broadcast)
def arithmetic_right_shift(call: Call, input1: Array, input2: Array, round: Array) -> Array:
    places = _places(call, input1, input2)
    return np.asarray((wide(input1) + ((1 << places) >> 1 if round else 0)) >> places)


@op("LOGICAL_LEFT_SHIFT", _BINARY, same(*INTEGERS), Elementwise(), broadcast, in_both_profiles=INTEGERS)
def logical_left_shift(call: Call, input1: Array, input2: Array) -> Array:
    return wide(input1) << _places(call, input1, input2)


@op("LOGICAL_RIGHT_SHIFT", _BINARY, same(*INTEGERS), Elementwise(), broadcast, in_both_profiles=INTEGERS)
def logical_right_shift(call: Call, input1: Array, input2: Array) -> Array:
    return wide(input1.astype(f"u{input1.itemsize}")) >> _places(call, input1, input2)


def _negate_formula(site: Site) -> Expr:
    negated: Expr = apply("neg", centred_expr(site, "input1", "input1_zp"))
    if not is_zero(site, "output_zp"):
        negated = apply("add", negated, scalar(site, "output_zp"))
    return clip_to(negated, site.result.element) if site.result.element in ("int8", "int16") else negated


def _negated(input1: Array, input1_zp: Array, output_zp: Array) -> Array:
    return np.asarray(whole(input1_zp) + whole(output_zp) - wide(input1))


@op(
    "NEGATE",
    "input1: T, const input1_zp: T[1], const output_zp: T[1] -> output: T",
    same(*INTEGERS, *FLOATS),
    Elementwise(_negate_formula),
    same_shape,
    zero_point("input1_zp", "input1"),
    zero_point("output_zp", "input1"),
    saturation=lambda call: is_clipped(_negated(**call.args), call.result.element),
)
def negate(call: Call, input1: Array, input1_zp: Array, output_zp: Array) -> Array:
    if not is_integer(input1):
        return -input1
    return clipped(fitted(call, _negated(input1, input1_zp, output_zp), element="int32"), call.type("input1").element)


def _clamp_bounds(facts: Facts) -> Iterator[str]:
    low, high = facts.number("min_val"), facts.number("max_val")
    if high < low:
        yield f"max_val is {number_text(high, 7)}, but must not be below min_val, which is {number_text(low, 7)}."
    if facts.version >= "1.0":
        for name, bound in (("min_val", low), ("max_val", high)):
            if bound != bound:
                yield f"{name} is NaN, but a bound must be a number."


def _clamp_formula(site: Site) -> Expr:
    if site.result.is_float and ignores_nan(site.constant("nan_mode")):
        return named(site, "input", "min_val", "max_val", nan_mode="IGNORE")
    return apply("clip", site.expr("input"), scalar(site, "min_val"), scalar(site, "max_val"))


@op(
    "CLAMP",
    "input: T -> output: T",
    same("int8", "int16", *FLOATS),
    Elementwise(_clamp_formula),
    same_shape,
    _clamp_bounds,
    int16_is_extension=True,
)
def clamp(call: Call, input: Array, min_val: Array, max_val: Array, nan_mode: Any = "PROPAGATE") -> Any:
    low, high = min_val.item(), max_val.item()
    if is_integer(input):
        # Before 1.0 the bounds were int32 whatever the input was.
        low, high = (int(bound) for bound in np.clip([low, high], *integer_range(call.type("input").element)))
    elif ignores_nan(nan_mode):
        return np.fmin(np.fmax(input, low), high)
    return input.clip(low, high)


@op(
    "SELECT",
    "input1: bool, input2: T, input3: T -> output: T",
    same("bool", *INTEGERS, *FLOATS),
    Select(params=("input1", "input2", "input3")),
    broadcast,
)
def select(input1: Array, input2: Array, input3: Array) -> Array:
    _guard(input1, input2, input3)
    return np.where(input1, input2, input3)
