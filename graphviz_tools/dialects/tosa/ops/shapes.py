"""DIM, and the arithmetic on shapes of the 1.1 draft."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import apply
from ....core.families import Elementwise, Movement, ShapeOnly
from ....core.sites import Call
from ....core.types import Array
from .arithmetic import require, require_within, whole
from .facts import Facts
from .reductions import axis_of
from .rules import at_least, axis_in_range
from .signatures import MOVABLE, same
from .table import op

_SINCE_0_90: dict[str, Any] = {"extension": "EXT-SHAPE", "versions": ("0.90", "1.1")}
_DRAFT: dict[str, Any] = {"extension": "EXT-SHAPE", "versions": ("1.1", "1.1")}
_BINARY = "input1: shape[L], input2: shape[L]"


def _one_size(facts: Facts) -> Iterator[str]:
    if facts.version >= "1.1":
        yield from facts.expect_shape([1], "it holds one size")


@op(
    "DIM",
    "input1: T[1+] -> output: shape",
    same(*MOVABLE),
    ShapeOnly(measured=("input1",)),
    axis_in_range,
    _one_size,
    extension="EXT-SHAPE",
    versions=("0.80", "1.1"),
)
def dim(call: Call, input1: Array, axis: Array) -> Array:
    return np.full(() if call.result.shape == () else (1,), input1.shape[axis_of(input1, axis)])


def _define_arithmetic(kind: str, compute: Callable[..., Any], formula: str, traits: dict[str, Any]) -> None:
    @op(kind, f"{_BINARY} -> output: shape[L]", (), Elementwise(formula), **traits)
    def evaluate(call: Call, input1: Array, input2: Array) -> Any:
        if kind.startswith(("DIV", "MOD")):
            require(call, input1 >= 0, "a dividend that is not negative", input1, "input1")
            require(call, input2 >= 1, "a divisor of at least 1", input2, "input2")
        return compute(input1, input2)


def _define_logarithm(kind: str, rounding: str, bit_length: Callable[[int], int]) -> None:
    @op(kind, "input: shape[L] -> output: shape[L]", (), Elementwise(f"{rounding}(log2(input))"), **_DRAFT)
    def evaluate(call: Call, input: Array) -> Array:
        require(call, input >= 1, "sizes of at least 1", input, "one")
        return np.array([bit_length(size) for size in input.tolist()], np.int64)


_define_arithmetic("ADD_SHAPE", np.add, "input1 + input2", _SINCE_0_90)
_define_arithmetic("SUB_SHAPE", np.subtract, "input1 - input2", _SINCE_0_90)
_define_arithmetic("MUL_SHAPE", np.multiply, "input1 * input2", _SINCE_0_90)
_define_arithmetic("DIV_SHAPE", np.floor_divide, "input1 // input2", _SINCE_0_90 | {"versions": ("0.90", "0.90")})
_define_arithmetic("DIV_FLOOR_SHAPE", np.floor_divide, "input1 // input2", _DRAFT)
_define_arithmetic("DIV_CEIL_SHAPE", lambda a, b: -(-a // b), "ceil(input1 / input2)", _DRAFT)
_define_arithmetic("MOD_SHAPE", np.mod, "input1 % input2", _DRAFT)
_define_arithmetic("MAX_SHAPE", np.maximum, "max(input1, input2)", _DRAFT)
_define_arithmetic("MIN_SHAPE", np.minimum, "min(input1, input2)", _DRAFT)
_define_logarithm("LOG2_FLOOR_SHAPE", "floor", lambda size: size.bit_length() - 1)
_define_logarithm("LOG2_CEIL_SHAPE", "ceil", lambda size: (size - 1).bit_length())


@op("EXP2_SHAPE", "input: shape[L] -> output: shape[L]", (), Elementwise("2 ** input"), **_DRAFT)
def exp2_shape(call: Call, input: Array) -> Array:
    require_within(call, input, 0, 62, "each exponent")
    return 1 << input


def _joined_length(facts: Facts) -> Iterator[str]:
    lengths = [type_.cells for type_ in facts.types("input")]
    if not lengths or 0 in lengths:
        yield f"The inputs have lengths {lengths}, but there must be at least one input, and none may be empty."
    elif None not in lengths:
        yield from facts.expect_shape([sum(filter(None, lengths))], "the inputs' lengths added up")


@op(
    "CONCAT_SHAPE",
    "input: shape... -> output: shape",
    (),
    Movement(lambda site: apply("concat", *site.exprs("input"), axis=0), ("input",)),
    _joined_length,
    **_SINCE_0_90,
)
def concat_shape(input: tuple[Array, ...]) -> Array:
    return np.concatenate(input, axis=None)


def _sliced_length(facts: Facts) -> Iterator[str]:
    start, size, (length,) = facts.number("start"), facts.number("size"), facts.shape("input")
    if length is not None and start + size > length:
        yield f"start {start} + size {size} must be at most the input's length, {length}."
    yield from facts.expect_shape([size], "what the size operand says")


@op(
    "SLICE_SHAPE",
    "input: shape[L], const start: int32[1], const size: int32[1] -> output: shape",
    (),
    Movement(data=("input",)),
    at_least("start", 0),
    at_least("size", 1),
    _sliced_length,
    **_DRAFT,
)
def slice_shape(input: Array, start: Array, size: Array) -> Array:
    return input[whole(start) : whole(start) + whole(size)]


def _unequal(input1: Array, input2: Array, allow_broadcast: Array) -> Iterator[str]:
    if not np.all((input1 == input2) | (allow_broadcast & ((input1 == 1) | (input2 == 1)))):
        relation = "broadcast together" if allow_broadcast else "be equal"
        yield f"The shapes {input1.tolist()} and {input2.tolist()} must {relation}."


def _equal_constants(facts: Facts) -> Iterator[str]:
    if facts.shape("input1") == facts.shape("input2"):
        yield from _unequal(*map(facts.value, ("input1", "input2", "allow_broadcast")))


@op("ASSERT_EQUAL_SHAPE", f"{_BINARY} ->", (), None, _equal_constants, **_DRAFT)
def assert_equal_shape(input1: Array, input2: Array, allow_broadcast: Array) -> tuple[()]:
    for message in _unequal(input1, input2, allow_broadcast):
        raise EvalError(message)
    return ()
