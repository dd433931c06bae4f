"""Arithmetic, comparisons, logic, casts and selection."""

import numpy as np

from ....core.expr import Expr, apply
from ....core.families import Elementwise, Select
from ....core.numbers import number_text
from ....core.sites import Call, Site
from ....core.types import DTYPES, Array, integer_range
from ....kernels import special
from .operands import Number, Word
from .table import cell_text, first_cell, one_of, op, with_constants

_UNARY: dict[str, tuple[np.ufunc, str]] = {
    "abs": (np.abs, "abs(x)"),
    "acos": (np.arccos, "acos(x)"),
    "asin": (np.arcsin, "asin(x)"),
    "atan": (np.arctan, "atan(x)"),
    "atanh": (np.arctanh, "0.5 * log((1 + x) / (1 - x))"),
    "ceil": (np.ceil, "ceil(x)"),
    "cos": (np.cos, "cos(x)"),
    "cosh": (np.cosh, "cosh(x)"),
    "exp": (np.exp, "exp(x)"),
    "exp2": (np.exp2, "2 ** x"),
    "floor": (np.floor, "floor(x)"),
    "logical_not": (np.logical_not, "not x"),
    "sign": (np.sign, "sign(x)"),
    "sin": (np.sin, "sin(x)"),
    "sinh": (np.sinh, "sinh(x)"),
    "sqrt": (np.sqrt, "sqrt(x)"),
    "square": (np.square, "square(x)"),
    "tan": (np.tan, "tan(x)"),
    "tanh": (np.tanh, "tanh(x)"),
}
_BINARY: dict[str, tuple[np.ufunc, str]] = {
    "add": (np.add, "x + y"),
    "sub": (np.subtract, "x - y"),
    "mul": (np.multiply, "x * y"),
    "maximum": (np.maximum, "max(x, y)"),
    "minimum": (np.minimum, "min(x, y)"),
    "equal": (np.equal, "x == y"),
    "not_equal": (np.not_equal, "x != y"),
    "greater": (np.greater, "x > y"),
    "greater_equal": (np.greater_equal, "x >= y"),
    "less": (np.less, "x < y"),
    "less_equal": (np.less_equal, "x <= y"),
    "logical_and": (np.logical_and, "x and y"),
    "logical_or": (np.logical_or, "x or y"),
    "logical_xor": (np.logical_xor, "x ^ y"),
}
# Early opsets also have 64-bit names, which mean the 32-bit types.
_CAST_TARGETS = {"int64": "int32", "fp64": "fp32"} | {
    name: name for name in ("bool", "fp16", "fp32", "int8", "uint8", "int16", "uint16", "int32")
}


def _define_unary(kind: str, function: np.ufunc, formula: str) -> None:
    op(kind, Elementwise(formula))(lambda x: function(x))


def _define_binary(kind: str, function: np.ufunc, formula: str) -> None:
    op(kind, Elementwise(formula))(lambda x, y: function(x, y))


for _kind, _entry in _UNARY.items():
    _define_unary(_kind, *_entry)
for _kind, _entry in _BINARY.items():
    _define_binary(_kind, *_entry)


def _is_integer(x: Array, y: Array) -> bool:
    return x.dtype.kind != "f" and y.dtype.kind != "f"


def _check_divisor(call: Call, x: Array, y: Array) -> None:
    if _is_integer(x, y) and not y.all():
        cell = cell_text("y", first_cell(y == 0))
        call.report("unpredictable", f"{cell} is 0, and an integer divided by 0 is undefined. The result shown is 0.")


def _real_div_formula(site: Site) -> Expr:
    quotient = apply("div", site.expr("x"), site.expr("y"))
    return apply("cast", quotient, to=site.result.element) if site.result.is_integer else quotient


@op("real_div", Elementwise(_real_div_formula))
def real_div(call: Call, x: Array, y: Array) -> Array:
    if _is_integer(x, y) and call.result.is_integer:
        _check_divisor(call, x, y)
        return np.asarray((x - np.fmod(x, y)) // y)
    return x / y


@op("floor_div", Elementwise("x // y"))
def floor_div(call: Call, x: Array, y: Array) -> Array:
    _check_divisor(call, x, y)
    return x // y


@op("mod", Elementwise("x % y"))
def mod(call: Call, x: Array, y: Array) -> Array:
    _check_divisor(call, x, y)
    return x % y


@op("pow", Elementwise("x ** y"))
def power(x: Array, y: Array) -> Array:
    if _is_integer(x, y):
        # A negative power of an integer truncates to 0, unless the base is 1 or -1.
        return np.where((y >= 0) | (abs(x) == 1), x ** abs(y), 0)
    return x * x if y.ndim == 0 and y == 2 else x**y


@op("round", Elementwise("round(x)"))
def round_to_even(x: Array) -> Array:
    return x.round()


@op("erf", Elementwise("erf(x)"))
def erf(x: Array) -> Array:
    return special.erf(x)


@op("log", Elementwise("log(x + epsilon)"))
def log(x: Array, epsilon: Number = 1e-45) -> Array:
    return np.log(x + epsilon)


@op("rsqrt", Elementwise("1 / sqrt(x + epsilon)"))
def rsqrt(x: Array, epsilon: Number = 1e-12) -> Array:
    return 1 / np.sqrt(x + epsilon)


@op("inverse", Elementwise("1 / (x + epsilon)"))
def inverse(x: Array, epsilon: Number = 1e-4) -> Array:
    return 1 / (x + epsilon)


@op("clip", Elementwise("clip(x, alpha, beta)"))
def clip(x: Array, alpha: Array, beta: Array) -> Array:
    return np.minimum(np.maximum(x, alpha), beta)


@op("threshold", Elementwise("max(x, alpha)"))
def threshold(x: Array, alpha: Array) -> Array:
    return np.maximum(x, alpha)


@op("select", Select())
def select(cond: Array, a: Array, b: Array) -> Array:
    return np.where(cond, a, b)


def _cast_target(dtype: Word) -> str:
    return _CAST_TARGETS.get(str(dtype)) or _CAST_TARGETS[one_of(dtype, _CAST_TARGETS, "dtype")]


@op("cast", Elementwise(with_constants(lambda site, dtype: apply("cast", site.expr("x"), to=_cast_target(dtype)))))
def cast(call: Call, x: Array, dtype: Word) -> Array:
    target = _cast_target(dtype)
    if target.startswith("fp"):
        # The engine rounds to the declared type, so that a run in fp32 can leave that out.
        return x.astype(np.float32, copy=False)
    if target == "bool" or np.can_cast(x.dtype, target):
        return x.astype(target, copy=False)
    return _narrowed(call, x, target)


def _narrowed(call: Call, x: Array, target: str) -> Array:
    """Floats truncate. Out of range, floats saturate and integers wrap, though a device may do otherwise."""
    low, high = integer_range(target)
    exact = np.trunc(x, dtype=np.float64)
    if (outside := ~((exact >= low) & (exact <= high))).any():
        cell = first_cell(outside)
        call.report(
            "unpredictable",
            f"{cell_text('x', cell)} is {number_text(x[cell])}, which {target} cannot hold ({low} to {high}), "
            "so the result there depends on the device.",
        )
        x = np.nan_to_num(exact).clip(low, high) if x.dtype.kind == "f" else x
    return x.astype(DTYPES[target])
