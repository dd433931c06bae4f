"""An operator's operands, results and supported types, in a short notation.

    input: in[N,H,W,C], const input_zp: in[1] -> output: in[N,H,W,C]; stride[2]

A port has a name, an element type and perhaps a shape. The element is a concrete type or a variable, whose allowed
values are the rows of the type table. Equal letters in shapes are equal sizes, and `[1+]` is any rank from 1. `const`
marks a compile-time constant, and `...` a list of tensors. The lengths of attributes follow the semicolon.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

Row = dict[str, str]
"""An element type for each variable."""

FLOATS = ("fp16", "bf16", "fp32")
FP8 = ("fp8e4m3", "fp8e5m2")
INTEGERS = ("int8", "int16", "int32")
MOVABLE = ("bool", *INTEGERS, *FP8, *FLOATS)
CONCRETE = frozenset(("bool", "int8", "int32", "shape"))

_PORT = re.compile(r"(const )?(\w+)(?:: (\w+))?(?:\[([^\]]*)\])?(\.\.\.)?")


@dataclass(frozen=True)
class Port:
    name: str
    element: str
    sizes: tuple[str, ...] | None
    least_rank: int
    is_constant: bool
    is_list: bool


def _ports(text: str) -> tuple[Port, ...]:
    return tuple(
        Port(
            name,
            element,
            tuple(sizes.split(",")) if sizes and not sizes.endswith("+") else None,
            int(sizes[:-1]) if sizes.endswith("+") else 0,
            bool(constant),
            bool(listed),
        )
        for constant, name, element, sizes, listed in _PORT.findall(text)
    )


@dataclass(frozen=True)
class Signature:
    operands: tuple[Port, ...]
    results: tuple[Port, ...]
    attributes: tuple[Port, ...]

    @classmethod
    def parse(cls, text: str) -> "Signature":
        ports, _, attributes = text.partition(";")
        operands, _, results = ports.partition("->")
        return cls(_ports(operands), _ports(results), _ports(attributes))

    @cached_property
    def ports(self) -> dict[str, Port]:
        return {port.name: port for port in (*self.operands, *self.results, *self.attributes)}


def rows(variables: str, *combinations: str) -> tuple[Row, ...]:
    """A type table, as in `rows("in out", "int8 int32", "fp32 fp32")`."""
    return tuple(dict(zip(variables.split(), each.split(), strict=True)) for each in combinations)


def same(*elements: str) -> tuple[Row, ...]:
    """The table of an operator whose one variable is T."""
    return rows("T", *elements)


def pairs(inputs: Iterable[str], *outputs: str) -> tuple[Row, ...]:
    """A table with each of `inputs` for `in` and each of `outputs` for `out`."""
    return rows("in out", *(f"{given} {output}" for given in inputs for output in outputs))
