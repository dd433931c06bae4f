"""Expression trees: what an op computes, in words that no dialect owns.

The printer, pattern findings and export all read these. A function that is not listed here is still a valid named
call, but only the printer understands it.

Elementwise, broadcasting from the right:
    add sub mul div floordiv mod pow neg, lt le gt ge eq ne, and or xor not, select(condition, a, b),
    min max clip(x, low, high) abs sign floor ceil round sqrt square exp log erf relu sigmoid isnan,
    sin cos tan asin acos atan sinh cosh tanh, cast(x; to), nan_to_num(x, nan, posinf, neginf)
Movement:
    identity, slice(x; index: a tuple of ints and slices), reshape(x) to the result's shape (also for squeezing
    and expanding), transpose(x; perm), concat(*xs; axis), stack(*xs; axis), tile(x; reps), gather(x, indices; axis)
Reductions, with the options axes (a tuple) and keepdims:
    sum mean prod reduce_max reduce_min any all argmax argmin, softmax(x; axes)
Contractions:
    matmul(a, b) as NumPy's, linear(x, weight[, bias]) for x @ weight.T + bias
"""

import ast
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Value:
    """A value of the program, by name. It may be a constant."""

    name: str


@dataclass(frozen=True, eq=False)
class Const:
    """A literal of the file, or a number that is part of the op's own formula."""

    value: Any


@dataclass(frozen=True, eq=False)
class Apply:
    function: str
    args: tuple["Expr", ...]
    options: dict[str, Any] = field(default_factory=dict)
    """Plain Python values that are fixed before the run."""


Expr = Value | Const | Apply


def apply(function: str, /, *args: Expr, **options: Any) -> Apply:
    return Apply(function, args, options)


def walk(expr: Expr) -> Iterator[Expr]:
    """An expression and all its parts, outermost and leftmost first."""
    stack = [expr]
    while stack:
        yield (part := stack.pop())
        if isinstance(part, Apply):
            stack.extend(reversed(part.args))


_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.BitXor: "xor", ast.MatMult: "matmul", ast.USub: "neg", ast.Not: "not", ast.And: "and",
    ast.Or: "or", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne",
}  # fmt: skip


@functools.cache
def _parse(template: str) -> ast.expr:
    return ast.parse(template, mode="eval").body


def from_template(template: str, operand: Callable[[str], Expr]) -> Expr:
    """The tree for one of the project's own formulas, written in Python's syntax, such as "x * (x >= alpha)"."""

    def build(node: ast.expr) -> Expr:
        match node:
            case ast.Name(name):
                return operand(name)
            case ast.Constant(number):
                return Const(np.asarray(number))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return apply(_OPERATORS[type(operator)], build(left), build(right))
            case ast.UnaryOp(unary, only):
                return apply(_OPERATORS[type(unary)], build(only))
            case ast.BoolOp(logical, args):
                return apply(_OPERATORS[type(logical)], *map(build, args))
            case ast.Call(ast.Name(function), args):
                return apply(function, *map(build, args))
        raise ValueError(f"{ast.unparse(node)!r} cannot be part of a formula")

    return build(_parse(template))
