"""What a family promises about a call, as checks that ops and idioms share."""

import math

import numpy as np

from graphviz_tools.core.expr import Apply, Const, Value, walk
from graphviz_tools.core.numbers import widen


def changed(param, value, free, rng):
    """`value` with other cells where `free`. What may hold indices is moved by a row, so that they stay valid."""
    if value.dtype.kind == "f" and param != "roi":
        others = rng.choice([-3.25, 0.5, 7.0, np.inf, np.nan], value.shape)
    elif value.dtype == bool:
        others = ~value
    else:
        others = np.roll(value, 1, 0) if value.ndim else value
    return np.where(free, others, value).astype(value.dtype)


def assert_dependence_holds(call, rng):
    """Changing every operand cell outside the masks leaves the chosen result cells alone."""
    for result, before in enumerate(map(np.asarray, call.evaluate())):
        if not before.size:
            continue
        cells = np.zeros(before.shape, bool)
        cells.flat[rng.integers(before.size, size=rng.choice([1, 1, 3]))] = True
        masks, others = call.depends(cells, result), {}
        for param, value in call.args.items():
            values = value if isinstance(value, tuple) else (value,)
            used = masks.get(param, tuple(np.zeros(each.shape, bool) for each in values))
            used = used if isinstance(used, tuple) else (used,)
            assert [(mask.shape, mask.dtype) for mask in used] == [(each.shape, bool) for each in values], param
            new = tuple(changed(param, each, ~mask, rng) for each, mask in zip(values, used, strict=True))
            others[param] = new if isinstance(value, tuple) else new[0]
        np.testing.assert_allclose(np.asarray(call.evaluate(**others)[result])[cells], before[cells], 1e-6, 1e-6)


def one_cell(call, rng):
    """A result cell's index and value; None if there are no cells."""
    result = np.asarray(call.evaluate()[0])
    index = tuple(map(int, rng.integers(result.shape))) if result.size and result.ndim else ()
    return (index, result[index]) if result.size else None


def _softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)


def _reduction(function):
    return lambda x, axes, keepdims: function(x, axis=axes, keepdims=keepdims)


_AS_IN_NUMPY = (
    "abs sign floor ceil round sqrt square exp log isnan mod pow add matmul",
    "sin cos tan asin acos atan sinh cosh tanh",
)
FUNCTIONS = {
    **{
        name: getattr(np, name)
        for name in [
            "abs",
            "sign",
            "floor",
            "ceil",
            "round",
            "sqrt",
            "square",
            "exp",
            "log",
            "sin",
            "cos",
            "tan",
            "asin",
            "acos",
            "atan",
            "sinh",
            "cosh",
            "tanh",
            "isnan",
            "mod",
            "pow",
            "add",
            "matmul",
        ]
    },
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "floordiv": np.floor_divide,
    "neg": np.negative,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    **{name: getattr(np, f"logical_{name}") for name in ("and", "or", "xor", "not")},
    "select": np.where,
    "min": np.minimum,
    "max": np.maximum,
    "clip": np.clip,
    "erf": np.vectorize(math.erf, otypes=[float]),
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "cast": lambda x, to: np.asarray(x).astype(to.replace("fp", "float")),
    "nan_to_num": lambda x, *fillers: np.nan_to_num(x, True, *(each.item() for each in fillers)),
    "identity": lambda x: x,
    "slice": lambda x, index: x[index],
    "reshape": np.ravel,
    "transpose": lambda x, perm: x.transpose(perm),
    "concat": lambda *parts, axis: np.concatenate(parts, axis),
    "stack": lambda *parts, axis: np.stack(parts, axis),
    "tile": lambda x, reps: np.tile(x, reps),
    "gather": lambda x, indices, axis: x.take(indices, axis),
    **{
        name: _reduction(getattr(np, name.removeprefix("reduce_")))
        for name in ("sum", "mean", "prod", "reduce_max", "reduce_min")
    },
    **{
        name: lambda x, axes, keepdims, name=name: getattr(np, name)(x, *axes, keepdims=keepdims)
        for name in ("argmax", "argmin")
    },
    "softmax": _softmax,
    "linear": lambda x, weight, bias=0: x @ weight.T + bias,
}
"""The functions that core/expr.py lists."""


def is_spelled_out(expr):
    return all(part.function in FUNCTIONS for part in walk(expr) if isinstance(part, Apply))


def value_of(expr, values):
    if isinstance(expr, Value | Const):
        value = widen(values[expr.name] if isinstance(expr, Value) else expr.value)
        return value.astype(int) if value.dtype.kind in "iu" else value
    with np.errstate(all="ignore"):
        return FUNCTIONS[expr.function](*(value_of(arg, values) for arg in expr.args), **expr.options)
