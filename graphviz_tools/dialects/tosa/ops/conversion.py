"""CAST, RESCALE and TABLE."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Elementwise
from ....core.findings import counted
from ....core.ops import Literal
from ....core.sites import Call, Site
from ....core.types import Array, integer_range
from ..elements import bits_of
from .arithmetic import (
    clipped,
    fitted,
    is_clipped,
    is_integer,
    magnitude,
    peak,
    require,
    require_within,
    scaled,
    whole,
    wide,
)
from .facts import Facts
from .formulas import clip_to, named, number, plus
from .rules import attribute_fits, same_shape
from .signatures import FLOATS, FP8, INTEGERS, Row, pairs, rows
from .table import op

TABLE_SIZES = {"int8": 256, "int16": 513}

_CASTS = (
    *pairs(["bool"], *INTEGERS),
    *(row for row in pairs(INTEGERS, "bool", *INTEGERS, *FLOATS) if row["in"] != row["out"]),
    *pairs(FLOATS, *INTEGERS, *FP8),
    *pairs(FP8, *FLOATS),
    *rows("in out", "fp16 fp32", "bf16 fp32", "fp32 fp16", "fp32 bf16"),
)


def _cast_types(facts: Facts) -> Sequence[Row]:
    return _CASTS + rows("in out", "bool fp32", "fp32 bool") if facts.version >= "1.1" else _CASTS


def _unsigned_cast(facts: Facts) -> Iterator[str]:
    if facts.number("input_unsigned") and facts.element("input") not in (*INTEGERS, "int64"):
        yield f"input_unsigned is set, but the input is {facts.element('input')}, which is no integer type."


def _cast_formula(site: Site) -> Expr:
    value = site.expr("input")
    if site.constant("input_unsigned"):
        value = _unsigned_expr(site, "input")
    elif site.type("input").is_float and site.result.is_integer:
        value = clip_to(apply("round", value), site.result.element)
    return apply("cast", value, to=site.result.element)


def _cast_saturation(call: Call) -> Array:
    return is_clipped(np.rint(call["input"].astype(np.float64)), call.result.element) & call.type("input").is_float


@op(
    "CAST",
    "input: in -> output: out",
    _cast_types,
    Elementwise(_cast_formula),
    same_shape,
    _unsigned_cast,
    in_both_profiles=(),
    saturation=_cast_saturation,
)
def cast(call: Call, input: Array, input_unsigned: Any = False) -> Array:
    if input_unsigned and is_integer(input):
        input = input.view(f"u{input.itemsize}")
    if call.result.element == "bool":
        return np.asarray(input != 0)
    if call.result.is_float:
        return input.astype(np.float64 if call.result.element == "fp64" else np.float32)
    if input.dtype.kind != "f":
        return input.astype(np.int64)
    require(call, input == input, "a number to round to an integer", input, "the input")
    return clipped(np.rint(np.nan_to_num(input.astype(np.float64))), call.result.element).astype(np.int64)


def _unsigned_expr(site: Site, param: str) -> Expr:
    type_ = site.type(param)
    is_so_already = type_.element.startswith("u")
    return site.expr(param) if is_so_already else apply("mod", site.expr(param), number(2 ** bits_of(type_.element)))


class Side(NamedTuple):
    """How RESCALE reads the integers of its input or output."""

    element: str
    """With a "u" in front if they are unsigned."""
    zero_point: int

    @classmethod
    def of(cls, element: str, is_unsigned: Any, zero_point: Any) -> "Side":
        if (is_unsigned or element.startswith("u")) and element.removeprefix("u") in INTEGERS:
            return cls("u" + element.removeprefix("u"), whole(zero_point) % 2 ** bits_of(element))
        return cls(element, whole(zero_point))


class Scaling(NamedTuple):
    """A RESCALE whose operands are constant, as real numbers."""

    scale: Array
    """One number, or one for each channel."""
    input: Side
    output: Side


def scaling_of(site: Site) -> Scaling | None:
    read = site.__getitem__ if isinstance(site, Call) else site.constant
    multiplier, shift, input_zp, output_zp = map(read, ("multiplier", "shift", "input_zp", "output_zp"))
    if any(value is None for value in (multiplier, shift, input_zp, output_zp)):
        return None
    return Scaling(
        np.ldexp(multiplier.astype(np.float64), -shift.astype(np.int32)).squeeze(),
        Side.of(site.type("input").element, read("input_unsigned"), input_zp),
        Side.of(site.result.element, read("output_unsigned"), output_zp),
    )


def _centred_input(site: Site, side: Side) -> Expr:
    return plus(_unsigned_expr(site, "input") if side.element.startswith("u") else site.expr("input"), -side.zero_point)


def _rescale_formula(site: Site) -> Expr:
    if (scaling := scaling_of(site)) is None:
        return named(site, "input", "multiplier", "shift", "input_zp", "output_zp")
    shown = number(scaling.scale.astype(np.float32))
    rounded = apply("round", apply("mul", _centred_input(site, scaling.input), shown))
    result = plus(rounded, scaling.output.zero_point)
    # A result that does not fit int32 breaks a REQUIRE, so nothing is clipped to it.
    return result if scaling.output.element == "int32" else clip_to(result, scaling.output.element)


def _rescale_expansion(site: Site) -> Expr:
    if (scaling := scaling_of(site)) is None:
        return _rescale_formula(site)
    value, half = _centred_input(site, scaling.input), number(0.5)
    shift = site.constant("shift").astype(np.int32).squeeze()
    if site.constant("rounding_mode") == "DOUBLE_ROUND" and np.any(shift > 31):
        nudge = np.where(shift > 31, np.ldexp(1.0, 30 - shift), 0)
        half = apply("select", apply("ge", value, number(0)), number(0.5 + nudge), number(0.5 - nudge))
    rounded = apply("floor", apply("add", apply("mul", value, number(scaling.scale)), half))
    result = clip_to(plus(rounded, scaling.output.zero_point), scaling.output.element)
    return result if scaling.output.element == site.result.element else apply("cast", result, to=site.result.element)


def _side(facts: Facts, name: str) -> Side:
    return Side.of(facts.element(name), facts.number(f"{name}_unsigned"), facts.number(f"{name}_zp"))


def _rescale_zero_points(facts: Facts) -> Iterator[str]:
    for name in ("input", "output"):
        element, zero_point = _side(facts, name)
        if element == "uint16" and zero_point not in (0, 32768):
            yield f"{name}_zp is {zero_point}, but for unsigned int16 it must be 0 or 32768."
        elif element not in ("int8", "uint8", "uint16") and zero_point:
            yield (
                f"{name}_zp is {zero_point}, but must be 0: the {name} is {element}, "
                "and only int8 and unsigned int16 have a zero point."
            )


def _rescale_modes(facts: Facts) -> Iterator[str]:
    if facts.number("scale32") and facts.element("input") == "int48":
        yield "scale32 is set, but an int48 input allows only a 16-bit multiplier: scale32 must be false."
    if not facts.number("scale32") and facts.number("rounding_mode") == "DOUBLE_ROUND":
        yield "Double rounding needs a 32-bit multiplier, but scale32 is false. Set it, or round once."


def _rescale_signs(facts: Facts) -> Iterator[str]:
    given, result = (facts.element(name).removeprefix("u") for name in ("input", "output"))
    unsigned = [name for name in ("input_unsigned", "output_unsigned") if facts.number(name)]
    if facts.version < "1.0":
        forbidden = {"input_unsigned": ("int16", "int32"), "output_unsigned": ("int32", "int16")}
        unsigned = [name for name in unsigned if forbidden[name] == (given, result)]
    elif len(unsigned) == 2:
        yield "input_unsigned and output_unsigned are both set, but at most one side may be unsigned."
    if not {given, result}.isdisjoint(("int32", "int48")):
        for name in unsigned:
            yield f"{name} is set from {given} to {result}, but unsigned values go only between int8 and int16."


def _rescale_channels(facts: Facts) -> Iterator[str]:
    shape, per_channel = facts.shape("input"), facts.number("per_channel")
    if per_channel and not shape:
        yield "per_channel is set, but the input has rank 0 and so no channels. It needs a rank of at least 1."
        return
    wanted = shape[-1] if per_channel else 1
    reason = "one for each channel of the input's last axis" if per_channel else "per_channel is false"
    for name in ("multiplier", "shift"):
        if wanted is not None and (length := facts.types(name)[0].cells) not in (None, wanted):
            yield f"{name} has {counted(length or 0, 'value')}, but must have {wanted}: {reason}."


def _multiplier_type(facts: Facts) -> Iterator[str]:
    wanted = "int32" if facts.number("scale32") else "int16"
    if not isinstance(facts.op.args["multiplier"], Literal) and facts.element("multiplier") != wanted:
        setting = str(bool(facts.number("scale32"))).lower()
        yield f"multiplier is {facts.element('multiplier')}, but must be {wanted} when scale32 is {setting}."
    yield from attribute_fits(facts, "multiplier", wanted)


_RESCALES = pairs((*INTEGERS, "int48"), *INTEGERS)
_OLD_UNSIGNED = rows("in out", "int8 uint8", "int16 uint8", "int16 uint16", "uint8 int8", "uint8 int16", "uint16 int16")


def _rescale_types(facts: Facts) -> Sequence[Row]:
    # From 1.0 only MLIR has unsigned types, and it uses them beside the flags.
    has_unsigned = facts.version < "1.0" or facts.number("input_unsigned") or facts.number("output_unsigned")
    return _RESCALES + _OLD_UNSIGNED if has_unsigned else _RESCALES


def _unclipped(call: Call) -> tuple[Array, str]:
    """RESCALE's result before it is clipped, and the type that it is clipped to."""
    given = Side.of(call.type("input").element, call["input_unsigned"], call["input_zp"])
    result = Side.of(call.result.element, call["output_unsigned"], call["output_zp"])
    if not (is_integer(call["input"]) and call.result.is_integer):
        raise EvalError(f"{call.op.type} goes from integers to integers, not from {given.element} to {result.element}.")
    multiplier, shift = (wide(call[name]).ravel() for name in ("multiplier", "shift"))
    require(call, multiplier >= 0, "a multiplier that is not negative", multiplier, "it")
    require_within(call, shift, 2, 62, "the shift")
    if not call["per_channel"] or call["input"].ndim == 0:
        multiplier, shift = multiplier[0], shift[0]
    shift = shift.clip(1, 63)
    cells = call["input"].view(f"u{call['input'].itemsize}") if given.element.startswith("u") else call["input"]
    value = cells.astype(np.int64)
    if given.zero_point:
        value -= given.zero_point
    if call["scale32"]:
        _require_room(call, value, shift, peak(cells, np.asarray(given.zero_point)))
    if call["rounding_mode"] == "INEXACT_ROUND":
        # The specification allows any result near the true one. This is the reference model's.
        scale = np.ldexp(multiplier.astype(np.float32), -shift.astype(np.int32))
        value = np.array(np.rint(value.astype(np.float32) * scale), np.int64)
    else:
        value = scaled(value, multiplier, shift, call["rounding_mode"] == "DOUBLE_ROUND")
    if result.zero_point:
        value += result.zero_point
    return value if call["scale32"] else fitted(call, value, "the scaled value", "int32"), result.element


def _require_room(call: Call, value: Array, shift: Array, largest: int) -> None:
    """`largest` is what the value's type allows, which is mostly so little that no cell need be looked at."""
    least = int(shift.min())
    if largest.bit_length() >= least and magnitude(value).bit_length() >= least:
        bound = 1 << (shift - 1)
        rule = f"input - input_zp to lie within ±2^(shift - 1), where shift is {'at least ' * bool(shift.ndim)}{least}"
        require(call, (value >= -bound) & (value < bound), rule, value, "it")


@op(
    "RESCALE",
    "input: in, const multiplier[NC], const shift: int8[NC], const input_zp: in[1], const output_zp: out[1]"
    " -> output: out",
    _rescale_types,
    Elementwise(_rescale_formula, expansion=_rescale_expansion),
    same_shape,
    _rescale_zero_points,
    _rescale_modes,
    _rescale_signs,
    _rescale_channels,
    _multiplier_type,
    saturation=lambda call: is_clipped(*_unclipped(call)),
)
def rescale(
    call: Call,
    input: Array,
    multiplier: Array,
    shift: Array,
    input_zp: Array,
    output_zp: Array,
    scale32: Array,
    rounding_mode: Array,
    per_channel: Array,
    input_unsigned: Any = False,
    output_unsigned: Any = False,
) -> Array:
    value, element = _unclipped(call)
    return np.clip(value, *integer_range(element), out=value)


def _table_length(facts: Facts) -> Iterator[str]:
    element, length = facts.element("input1"), facts.types("table")[0].cells
    if element in TABLE_SIZES and length not in (None, TABLE_SIZES[element]):
        yield f"The table has {length} entries, but for an {element} input it must have {TABLE_SIZES[element]}."


def _table_formula(site: Site) -> Expr:
    return named(site, "input1", "table")


def _table_expansion(site: Site) -> Expr:
    if site.type("input1").element != "int8":
        return _table_formula(site)
    return apply("gather", site.expr("table"), plus(site.expr("input1"), 128), axis=0)


@op(
    "TABLE",
    "input1: in, const table: in[SIZE] -> output: out",
    rows("in out", "int8 int8", "int16 int32"),
    Elementwise(_table_formula, whole=("table",), expansion=_table_expansion),
    same_shape,
    _table_length,
    lambda facts: attribute_fits(facts, "table", facts.element("input1")),
    int16_is_extension=True,
)
def lookup(call: Call, input1: Array, table: Array) -> Array:
    element = call.type("input1").element
    if table.shape != (TABLE_SIZES.get(element),):
        raise EvalError(f"A table of {table.size} entries cannot be looked up with {element}.")
    if element == "int8":
        return table.take(input1.astype(np.intp) + 128)
    index, fraction = (wide(input1) + 32768) >> 7, input1 & 127
    base = wide(table)[index]
    slope = fitted(call, np.asarray(wide(table)[index + 1] - base), "the step between two entries", "int16")
    return np.asarray((base << 7) + slope * fraction)
