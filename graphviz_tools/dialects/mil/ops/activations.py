"""Activation functions."""

import numpy as np

from ....core.expr import Expr, apply, from_template
from ....core.families import Elementwise
from ....core.sites import Site
from ....core.types import Array
from ....kernels import special
from .operands import Planes, Vector, Word
from .table import along, by_channel, one_of, op, with_constants

_GELU_FORMULAS = {
    "EXACT": "0.5 * x * (1 + erf(x / sqrt(2)))",
    "TANH_APPROXIMATION": "0.5 * x * (1 + tanh(0.79788456 * (x + 0.044715 * x ** 3)))",
    "SIGMOID_APPROXIMATION": "x * sigmoid(1.702 * x)",
}


@op("relu", Elementwise("relu(x)"))
def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@op("relu6", Elementwise("clip(x, 0, 6)"))
def relu6(x: Array) -> Array:
    return x.clip(0, 6)


@op("leaky_relu", Elementwise("select(x >= 0, x, alpha * x)"))
def leaky_relu(x: Array, alpha: Array) -> Array:
    return np.where(x >= 0, x, alpha * x)


@op("clamped_relu", Elementwise("min(select(x >= 0, x, alpha * x), beta)"))
def clamped_relu(x: Array, alpha: Array, beta: Array) -> Array:
    return np.minimum(leaky_relu(x, alpha), beta)


@op("prelu", Elementwise(axis=lambda call: 1, expansion=by_channel("select(x >= 0, x, alpha * x)")))
def prelu(x: Planes, alpha: Vector) -> Array:
    return leaky_relu(x, along(alpha, x, 1, "alpha"))


@op("thresholded_relu", Elementwise("select(x >= alpha, x, 0)"))
def thresholded_relu(x: Array, alpha: Array) -> Array:
    return np.where(x >= alpha, x, 0)


@op("elu", Elementwise("select(x > 0, x, alpha * (exp(x) - 1))"))
def elu(x: Array, alpha: Array) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x))


def _gelu_formula(site: Site, mode: Word) -> Expr:
    form = one_of(mode, _GELU_FORMULAS, "mode").removesuffix("_APPROXIMATION").lower()
    return apply("gelu", site.expr("x")) if form == "exact" else apply("gelu", site.expr("x"), approximation=form)


def _gelu_expansion(site: Site) -> Expr:
    return from_template(_GELU_FORMULAS[one_of(site.constant("mode"), _GELU_FORMULAS, "mode")], site.expr)


@op("gelu", Elementwise(with_constants(_gelu_formula), expansion=_gelu_expansion))
def gelu(x: Array, mode: Word = "EXACT") -> Array:
    match one_of(mode, _GELU_FORMULAS, "mode"):
        case "EXACT":
            return special.gelu(x)
        case "TANH_APPROXIMATION":
            return np.asarray(0.5 * x * (1 + np.tanh(0.79788456 * x * (1 + 0.044715 * x * x))))
    return x * special.sigmoid(1.702 * x)


@op("linear_activation", Elementwise("alpha * x + beta"))
def linear_activation(x: Array, alpha: Array, beta: Array) -> Array:
    return np.asarray(alpha * x + beta)


@op("scaled_tanh", Elementwise("alpha * tanh(beta * x)"))
def scaled_tanh(x: Array, alpha: Array, beta: Array) -> Array:
    return np.asarray(alpha * np.tanh(beta * x))


@op("sigmoid", Elementwise("sigmoid(x)"))
def sigmoid(x: Array) -> Array:
    return special.sigmoid(x)


@op("sigmoid_hard", Elementwise("clip(alpha * x + beta, 0, 1)"))
def sigmoid_hard(x: Array, alpha: Array, beta: Array) -> Array:
    return np.asarray(np.clip(alpha * x + beta, 0, 1))


@op("silu", Elementwise("x * sigmoid(x)"))
def silu(x: Array) -> Array:
    return x * special.sigmoid(x)


@op("softplus", Elementwise("log(1 + exp(x))"))
def softplus(x: Array) -> Array:
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-abs(x))))


@op("softplus_parametric", Elementwise(axis=lambda call: 1, expansion=by_channel("alpha * log(1 + exp(beta * x))")))
def softplus_parametric(x: Planes, alpha: Vector, beta: Vector) -> Array:
    return along(alpha, x, 1, "alpha") * softplus(along(beta, x, 1, "beta") * x)


@op("softsign", Elementwise("x / (1 + abs(x))"))
def softsign(x: Array) -> Array:
    return x / (1 + abs(x))
