"""Constants, variables, IDENTITY and CUSTOM."""

from collections.abc import Iterator, Sequence
from typing import Any

from ....core.errors import EvalError
from ....core.families import Movement
from ....core.sites import Call
from ....core.types import Array
from .facts import Facts, agree
from .rules import same_shape
from .signatures import MOVABLE, Row, same
from .table import op

_ALL = same(*MOVABLE, "int4", "int48")
_COPY = Movement("identity(input1)", ("input1",))
_ANY_PROFILE = ("bool", "int8", "int16", "int32")


def _constant_types(facts: Facts) -> Sequence[Row]:
    # Before 1.0 constants also held what were attributes on paper, in types that no table lists.
    return _ALL if facts.version >= "1.0" else ()


def _matches_result(facts: Facts) -> Iterator[str]:
    (given,), (declared,) = facts.types("values"), facts.types("output")
    if not agree(given.shape, declared.shape):
        yield f"The values are {given}, but the output is declared as {declared}. The shapes must be equal."


@op(
    "CONST",
    "-> output: T",
    _constant_types,
    Movement("identity(values)", ("values",)),
    _matches_result,
    constant=True,
    in_both_profiles=_ANY_PROFILE,
)
@op(
    "CONST_SHAPE",
    "-> output: shape",
    (),
    Movement("identity(values)", ("values",)),
    _matches_result,
    constant=True,
    versions=("0.90", "1.1"),
)
def const(values: Array) -> Array:
    return values


def _variable_types(facts: Facts) -> Sequence[Row]:
    return same("int8", "fp16", "fp32") if facts.version >= "1.0" else ()


_VARIABLES: dict[str, Any] = {"extension": "EXT-VARIABLE", "versions": ("0.80", "1.1")}


# The tables before 0.90 omit int4 and int48, which the specification later added as "missing types".
@op("IDENTITY", "input1: T -> output: T", _ALL, _COPY, same_shape, in_both_profiles=_ANY_PROFILE)
@op("VARIABLE_READ", "input1: T -> output: T", _variable_types, _COPY, same_shape, **_VARIABLES)
@op("VARIABLE_WRITE", "input1: T -> output: T", _variable_types, _COPY, same_shape, **_VARIABLES)
def identity(input1: Array) -> Array:
    return input1


@op("VARIABLE", "-> output: T", _variable_types, None, constant=True, **_VARIABLES)
def variable(initial_value: Array) -> Array:
    """A declaration. Its result is the value that the variable starts from."""
    return initial_value


@op("CUSTOM", "input_list... -> output_list...", ())
def custom(call: Call, input_list: tuple[Array, ...]) -> Array:
    raise EvalError(custom_message(call.op.attrs), "unpredictable")


def custom_message(attrs: dict[str, str]) -> str:
    name = attrs.get("operator_name") or attrs.get("identifier") or "operator"
    return f"TOSA does not define what the custom {name} computes. Supply its results with overrides=."
