"""The functions that compute cells. NaN goes through each as it does in NumPy, which is not always Vespa's way."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from .movement import MIXES_ROWS, broadcast, expanded, for_one_row, shared_rows, squeezed, transposed
from .values import Lowered, Refusal, Shape, Sheet, dimension, long_axes, number, type_text

_MOST_SPELLED = 32
_INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==",
          "ne": "!=", "and": "&&", "or": "||"}  # fmt: skip
_SAME_NAME = ("floor", "ceil", "sqrt", "exp", "log", "erf", "relu", "sigmoid", "sin", "cos", "tan", "asin", "acos",
              "atan", "sinh", "cosh", "tanh")  # fmt: skip
TEMPLATES = {
    **{name: f"({{0}} {sign} {{1}})" for name, sign in _INFIX.items()},
    **{name: f"{name}({{0}})" for name in _SAME_NAME},
    "abs": "fabs({0})",
    "floordiv": "floor({0} / {1})",
    "isnan": "isNan({0})",
    "max": "if(isNan({1}), {1}, max({0}, {1}))",
    "min": "if(isNan({1}), {1}, min({0}, {1}))",
    "mod": "if((fmod({0}, {1}) * {1}) < 0, fmod({0}, {1}) + {1}, fmod({0}, {1}))",
    "nan_to_num": "if(isNan({0}), {1}, if({0} == (1 / 0), {2}, if({0} == (-1 / 0), {3}, {0})))",
    "neg": "(-{0})",
    "not": "({0} == 0)",
    "pow": "pow({0}, {1})",
    "round": "if(fabs(fmod({0}, 1)) == 0.5, 2 * floor(({0} / 2) + 0.5), floor({0} + 0.5))",
    "select": "if({0}, {1}, {2})",
    "sign": "if({0} > 0, 1, if({0} < 0, -1, {0}))",
    "square": "pow({0}, 2)",
    "xor": "(({0} != 0) != ({1} != 0))",
}
_TRUNCATED = "if({0} < 0, ceil({0}), floor({0}))"
_AGGREGATORS = {"sum": "sum", "mean": "avg", "prod": "prod", "reduce_max": "max", "reduce_min": "min", "any": "max",
                "all": "min"}  # fmt: skip
REDUCTIONS = (*_AGGREGATORS, "argmax", "argmin")


def _aligned(sheet: Sheet, operands: Sequence[Lowered]) -> tuple[list[Lowered], Shape, int | None]:
    rank = max(len(each.shape) for each in operands)
    padded = [expanded(sheet, each, 0, rank - len(each.shape)) for each in operands]
    rows = shared_rows(padded)
    padded = [for_one_row(each, rows) for each in padded]
    return padded, np.broadcast_shapes(*(each.shape for each in padded)), rows


def _is_number(x: Lowered) -> bool:
    return x.constant is not None and x.size == 1


def _are_spelled(operands: Sequence[Lowered], shape: Shape) -> bool:
    return math.prod(shape) <= _MOST_SPELLED and all(each.is_spelled for each in operands)


def cellwise(sheet: Sheet, template: str, *operands: Lowered) -> Lowered:
    aligned, shape, rows = _aligned(sheet, operands)
    if _are_spelled(aligned, shape):
        columns = (np.broadcast_to(sheet.cells(each), shape).ravel() for each in aligned)
        texts = [template.format(*map(sheet.short, cell)) for cell in zip(*columns, strict=True)]
        return Lowered.spelled(np.array(texts, object).reshape(shape), rows)
    texts = [sheet.operand(each) for each in aligned]
    if "if(" not in template:
        return Lowered(shape, rows, template.format(*texts))
    # `if` takes one branch for a whole tensor, so it goes into a lambda, which has at most two parameters.
    varying = [at for at, each in enumerate(aligned) if not _is_number(each)]
    if len(varying) > 2:
        raise Refusal("has more operands that vary than a lambda can take")
    parameters = dict(zip(varying, "ab", strict=False))
    body = template.format(*(parameters.get(at, text) for at, text in enumerate(texts)))
    function = f"f({','.join(parameters.values())})({body})"
    return Lowered(
        shape, rows, f"{('map', 'join')[len(varying) - 1]}({', '.join(texts[at] for at in varying)}, {function})"
    )


def selected(sheet: Sheet, *operands: Lowered) -> Lowered:
    """Unlike `a*c + b*(1-c)`, none of these forms lets the branch that is not taken spoil the result."""
    (condition, a, b), shape, rows = _aligned(sheet, operands)
    if (fixed := condition.constant) is not None:
        if fixed.all() or not fixed.any():
            return broadcast(sheet, a if fixed.all() else b, shape, rows)
        if _are_spelled((a, b), shape):
            return Lowered.spelled(np.where(fixed != 0, sheet.cells(a), sheet.cells(b)), rows)
    if _are_spelled((condition, a, b), shape) or _is_number(a) or _is_number(b):
        return cellwise(sheet, TEMPLATES["select"], condition, a, b)
    halves = cellwise(sheet, "if({1}, {0}, 0)", a, condition), cellwise(sheet, "if({1}, 0, {0})", b, condition)
    return cellwise(sheet, TEMPLATES["add"], *halves)


def extreme(sheet: Sheet, function: str, a: Lowered, b: Lowered) -> Lowered:
    """Vespa's max and min give their first argument if either is NaN."""
    for x, bound in ((a, b), (b, a)):
        if bound.constant is not None and not np.isnan(bound.constant).any():
            is_idle = bound.size == 1 and bound.constant.item() == (-math.inf if function == "max" else math.inf)
            return (
                x
                if is_idle and len(bound.shape) <= len(x.shape)
                else cellwise(sheet, f"{function}({{0}}, {{1}})", x, bound)
            )
    return cellwise(sheet, TEMPLATES[function], a, b)


def cast(sheet: Sheet, x: Lowered, to: str, is_whole: bool) -> Lowered:
    """Floats stay as wide as they are. `is_whole` says that `x` holds no fractions."""
    if to != "bool" and (is_whole or "int" not in to):
        return x
    if x.constant is not None:
        return Lowered.of(x.constant != 0 if to == "bool" else np.trunc(x.constant))
    return cellwise(sheet, "({0} != 0)" if to == "bool" else _TRUNCATED, x)


def reduced(sheet: Sheet, function: str, x: Lowered, axes: Sequence[int] | None, keepdims: bool) -> Lowered:
    axes = range(len(x.shape)) if axes is None else sorted({axis % len(x.shape) for axis in axes})
    if x.rows in axes:
        raise Refusal(MIXES_ROWS)
    shape = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
    long = [axis for axis in long_axes(x.shape) if axis in axes]
    if function in ("argmax", "argmin"):
        result = _first_extreme(sheet, function, x, axes[0])
    elif not long:
        result = x
    elif function in ("sum", "mean") and x.cells is not None and x.size <= 2 * _MOST_SPELLED:
        lanes = np.moveaxis(x.cells, axes, range(-len(axes), 0)).reshape(math.prod(shape), -1)
        sums = [f"({' + '.join(map(sheet.short, lane))})" for lane in lanes]
        texts = [f"({each} / {lanes.shape[1]})" if function == "mean" else each for each in sums]
        result = Lowered.spelled(np.array(texts, object).reshape(shape), x.rows)
    else:
        tensor, dimensions = sheet.operand(x), ", ".join(map(dimension, long))
        text = f"reduce({tensor}, {_AGGREGATORS[function]}, {dimensions})"
        if function.startswith("reduce_"):
            # Vespa's skip a NaN, so it is added back.
            text = f"({text} + reduce(map({tensor}, f(a)(if(isNan(a), a, 0))), sum, {dimensions}))"
        result = Lowered(shape, x.rows, text)
    return result if keepdims else squeezed(sheet, result, axes)


def _first_extreme(sheet: Sheet, function: str, x: Lowered, axis: int) -> Lowered:
    """The index of the first NaN, or else of the first maximum or minimum."""
    shape, size = tuple(1 if at == axis else each for at, each in enumerate(x.shape)), x.shape[axis]
    if size == 1:
        return Lowered.of(np.zeros(shape))
    best = reduced(sheet, function.replace("arg", "reduce_"), x, [axis], keepdims=True)
    hits = sheet.operand(cellwise(sheet, "(({0} == {1}) || isNan({0}))", x, best))
    places = f"{type_text((*[1] * axis, size))}({dimension(axis)})"
    return Lowered(
        shape, x.rows, f"reduce(join({hits}, {places}, f(a,b)(if(a, b, {number(size)}))), min, {dimension(axis)})"
    )


def softmax(sheet: Sheet, x: Lowered, axes: Sequence[int]) -> Lowered:
    """Vespa's own overflows, since it does not subtract the maximum."""
    powers = cellwise(sheet, "exp({0} - {1})", x, reduced(sheet, "reduce_max", x, axes, keepdims=True))
    return cellwise(sheet, TEMPLATES["div"], powers, reduced(sheet, "sum", powers, axes, keepdims=True))


def matmul(sheet: Sheet, a: Lowered, b: Lowered) -> Lowered:
    left = expanded(sheet, a, len(a.shape)) if len(b.shape) > 1 else a
    right = expanded(sheet, b, len(b.shape) - 2) if len(a.shape) > 1 and len(b.shape) > 1 else b
    products = cellwise(sheet, TEMPLATES["mul"], left, right)
    return reduced(sheet, "sum", products, [-2 if len(b.shape) > 1 else -1], keepdims=False)


def linear(sheet: Sheet, x: Lowered, weight: Lowered, *bias: Lowered) -> Lowered:
    product = matmul(sheet, x, transposed(sheet, weight, (1, 0)))
    offsets = [each for each in bias if each.constant is None or each.constant.any()]
    return functools.reduce(functools.partial(cellwise, sheet, TEMPLATES["add"]), offsets, product)
