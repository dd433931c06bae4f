"""Matrix products and attention."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Contraction, Family, Masks, Terms, unbroadcast
from ....core.limits import limits
from ....core.sites import Call, Site
from ....core.types import Array
from ....kernels import special
from .operands import Matrix, Number, Planes, Rows, Vector, Word
from .table import op, rank_of, with_constants


def _linear_formula(site: Site) -> Expr:
    return apply("linear", site.expr("x"), site.expr("weight"), *site.exprs("bias"))


@op("linear", Contraction(_linear_formula, "...k,jk->...j", ("x", "weight"), "bias"))
def linear(x: Rows, weight: Matrix, bias: Vector | None = None) -> Array:
    """From ios17 the weights may have another type than x, whose type the result keeps."""
    result = _rows_times(x, weight, bias)
    return result if x.dtype.kind == "f" else result.astype(x.dtype, copy=False)


def _rows_times(x: Array, weight: Array, bias: Array | None = None) -> Array:
    rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
    limits.check_shape([len(rows), len(weight)])
    if x.shape[-1] != weight.shape[-1]:
        raise EvalError(f"The rows of x have {x.shape[-1]} cells, but they are multiplied by {weight.shape[-1]}.")
    result: Array = rows @ weight.T
    if bias is not None:
        result += bias
    return result.reshape(*x.shape[:-1], len(weight))


def _matmul_formula(site: Site, transpose_x: Any, transpose_y: Any) -> Expr | None:
    factors = []
    for param, is_transposed in (("x", transpose_x), ("y", transpose_y)):
        factor, rank = site.expr(param), rank_of(site, param)
        if is_transposed and rank != 1:
            if rank is None:
                return None
            factor = apply("transpose", factor, perm=(*range(rank - 2), rank - 1, rank - 2))
        factors.append(factor)
    return apply("matmul", *factors)


def _matmul_subscripts(call: Call) -> str:
    left = "k" if call["x"].ndim == 1 else "...ki" if call["transpose_x"] else "...ik"
    right = "k" if call["y"].ndim == 1 else "...jk" if call["transpose_y"] else "...kj"
    return f"{left},{right}->...{'i' * ('i' in left)}{'j' * ('j' in right)}"


@op("matmul", Contraction(with_constants(_matmul_formula), _matmul_subscripts))
def matmul(call: Call, x: Rows, y: Rows, transpose_x: Number = False, transpose_y: Number = False) -> Array:
    """From ios17 a constant factor may have another type than the other, whose type the result keeps."""
    result = _product(x, y, transpose_x, transpose_y)
    return result.astype(call.result.dtype) if x.dtype.kind != y.dtype.kind and call.result.is_integer else result


def _product(x: Array, y: Array, transpose_x: Number = False, transpose_y: Number = False) -> Array:
    x = x.mT if transpose_x and x.ndim > 1 else x
    y = y.mT if transpose_y and y.ndim > 1 else y
    if y.ndim == 2:
        return _rows_times(x, y.T)
    if x.size * y.size > limits.tensor_cells:
        limits.check_shape([*np.broadcast_shapes(x.shape[:-2], y.shape[:-2]), *x.shape[-2:-1], *y.shape[1:][-1:]])
    return x @ y


@dataclass(frozen=True)
class Einsum(Contraction):
    """Both factors come in the one operand `values`."""

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        x, y = call["values"]
        masks: dict[str, Any] = super().depends(
            Call(call.program, call.op, call.definition, call.args | {"x": x, "y": y}), cells
        )
        return {"values": (masks["x"], masks["y"]), "equation": masks["equation"]}

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        return []


def _equation(equation: Word) -> str:
    return str(equation).replace(" ", "")


@op("einsum", Einsum(subscripts=lambda call: _equation(call["equation"])), variadic=("values",))
def einsum(values: tuple[Array, ...], equation: Word) -> Array:
    spelled = re.fullmatch(r"([a-zA-Z]*),([a-zA-Z]*)->([a-zA-Z]*)", _equation(equation))
    if spelled is None or [value.ndim for value in values] != [len(spelled[1]), len(spelled[2])]:
        shapes = " and ".join(str(list(value.shape)) for value in values)
        raise EvalError(f"The equation {str(equation)!r} must name each axis of two values, but they are {shapes}.")
    sizes = list(zip(spelled[1] + spelled[2], values[0].shape + values[1].shape, strict=True))
    limits.check_shape(max((size for name, size in sizes if name == letter), default=1) for letter in spelled[3])
    return np.asarray(np.einsum(spelled[0], *values, optimize=True))


@dataclass(frozen=True)
class Attention(Family):
    """A result cell depends on its own query and row of the mask, on all its head's keys, and on a column of values."""

    name = "attention"
    exact = True

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        rows, columns, heads = (cells.any(axes, keepdims=True) for axes in (-1, -2, (-2, -1)))
        masks = super().depends(call, cells)
        for param, lanes in (
            ("query", rows),
            ("attn_mask", rows),
            ("value", columns),
            ("key", heads),
        ):
            if param in call.args:
                shape = call[param].shape
                full = np.broadcast_to(lanes, np.broadcast_shapes(lanes.shape, shape))
                masks[param] = unbroadcast(full, shape)
        return masks

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        """Each value, times the attention that it gets."""
        value, cells = call["value"], np.zeros(call.evaluate()[0].shape, bool)
        cells[index] = True
        flat = np.flatnonzero(self.depends(call, cells)["value"])
        weights = _attention(call["query"], call["key"], call["attn_mask"])
        row = np.broadcast_to(weights, (*cells.shape[:-1], len(flat)))[index[:-1]]
        return [Terms(row.astype(np.float64) * value.flat[flat], {"value": flat})]


@np.errstate(all="ignore")
def _attention(query: Array, key: Array, mask: Array | None) -> Array:
    """A boolean mask keeps the scores where it is true, and any other is added to them."""
    scores = _product(query / math.sqrt(query.shape[-1]), key, transpose_y=True)
    if mask is not None:
        limits.check_shape(np.broadcast_shapes(scores.shape, mask.shape))
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    return special.softmax(scores, -1)


@op("scaled_dot_product_attention", Attention())
def scaled_dot_product_attention(query: Planes, key: Planes, value: Planes, attn_mask: Array | None = None) -> Array:
    return _product(_attention(query, key, attn_mask), value)
