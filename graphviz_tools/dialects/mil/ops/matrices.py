"""Matrix products and attention."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.expr import Expr, apply
from ....core.families import Contraction, Family, Masks, unbroadcast
from ....core.limits import limits
from ....core.sites import Call, Site
from ....core.types import Array
from ....kernels import special
from .table import Number, Word, op, rank_of, with_constants


def _linear_formula(site: Site) -> Expr:
    return apply("linear", site.expr("x"), site.expr("weight"), *site.exprs("bias"))


@op("linear", Contraction(_linear_formula, "...k,jk->...j", ("x", "weight"), "bias"))
def linear(x: Array, weight: Array, bias: Array | None = None) -> Array:
    rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
    limits.check_shape([len(rows), len(weight)])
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
def matmul(x: Array, y: Array, transpose_x: Number = False, transpose_y: Number = False) -> Array:
    x = x.mT if transpose_x and x.ndim > 1 else x
    y = y.mT if transpose_y and y.ndim > 1 else y
    if y.ndim == 2:
        return linear(x, y.T)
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

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Any]:
        return []


def _equation(equation: Word) -> str:
    return str(equation).replace(" ", "")


@op("einsum", Einsum(subscripts=lambda call: _equation(call["equation"])), variadic=("values",))
def einsum(values: tuple[Array, ...], equation: Word) -> Array:
    x, y = values
    return np.asarray(np.einsum(_equation(equation), x, y, optimize=True))


@dataclass(frozen=True)
class Attention(Family):
    """A result cell depends on its own query and row of the mask, on all its head's keys, and on a column of values."""

    name = "attention"
    exact = True

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        rows, columns = cells.any(-1, keepdims=True), cells.any(-2, keepdims=True)
        masks = super().depends(call, cells)
        for param, lanes in (
            ("query", rows),
            ("attn_mask", rows),
            ("value", columns),
            ("key", rows.any(-2, keepdims=True)),
        ):
            if param in call.args:
                shape = call[param].shape
                full = np.broadcast_to(lanes, np.broadcast_shapes(lanes.shape, shape))
                masks[param] = unbroadcast(full, shape)
        return masks


def attend(scores: Array, value: Array, mask: Array | None) -> Array:
    """A boolean mask keeps the scores where it is true, and any other is added to them."""
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    return matmul(special.softmax(scores, -1), value)


@op("scaled_dot_product_attention", Attention())
def scaled_dot_product_attention(query: Array, key: Array, value: Array, attn_mask: Array | None = None) -> Array:
    return attend(matmul(query / math.sqrt(query.shape[-1]), key, transpose_y=True), value, attn_mask)
