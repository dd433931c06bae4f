"""Result shapes of the common ops, for text that lost its types. What no rule settles is known only when run."""

import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ....core.ops import Op, Operand, operands_of
from ....core.types import Shape
from ..elements import COMPARISONS

_Rule = Callable[..., Shape]
_RULES: dict[str, _Rule] = {}
"""A rule takes operands by name: their shapes if it annotates them as Shape, and otherwise their constant values."""
_SAME_SHAPE = """abs acos argsort asin atan atanh band_part batch_norm cast ceil clamped_relu clip cos cosh cumsum
elu erf exp exp2 floor gelu identity instance_norm inverse l2_norm layer_norm leaky_relu linear_activation log
logical_not prelu relu relu6 reverse round rsqrt scaled_tanh sigmoid sigmoid_hard sign silu sin sinh slice_update
softmax softplus softsign sqrt square tan tanh threshold thresholded_relu"""
_BINARY = "add sub mul real_div floor_div mod pow maximum minimum logical_and logical_or logical_xor"
_REDUCTIONS = "l1_norm l2_norm log_sum log_sum_exp max mean min prod sum sum_square"


def result_shapes(
    op: Op, shape_of: Callable[[Operand], Shape | None], constant: Callable[[Operand], Any]
) -> list[Shape | None]:
    """A shape for each result, or None where that depends on something unknown."""
    unknown: list[Shape | None] = [None] * len(op.results)
    if (rule := _RULES.get(op.kind)) is None:
        return unknown
    args: dict[str, Any] = {}
    for param, annotation in inspect.get_annotations(rule).items():
        if not (operands := operands_of(op.args.get(param, ()))):
            continue
        is_shape = annotation in (Shape, Sequence[Shape])
        values: list[Any] = [shape_of(operand) if is_shape else constant(operand) for operand in operands]
        if all(value is not None for value in values):
            args[param] = values if annotation == Sequence[Shape] else values[0] if is_shape else values[0].tolist()
        elif is_shape or inspect.signature(rule).parameters[param].default is not None:
            return unknown
        else:
            args[param] = ...
    try:
        shape = rule(**args)
        is_sound = all(size is None or (isinstance(size, int) and size >= 0) for size in shape)
    except (TypeError, ValueError, LookupError, ArithmeticError):  # The run says what is wrong with the operands.
        return unknown
    return [shape] * len(op.results) if is_sound else unknown


def _rule(*kinds: str) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        _RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register


def _broadcast(*shapes: Shape) -> Shape:
    axes = itertools.zip_longest(*(reversed(shape) for shape in shapes), fillvalue=1)
    sizes = [next((size for size in axis if size not in (1, None)), None if None in axis else 1) for axis in axes]
    return tuple(reversed(sizes))


def _product(sizes: Sequence[int | None]) -> int | None:
    return None if None in sizes else math.prod(size or 0 for size in sizes)


def _replaced(x: Shape, axis: int, *sizes: int | None) -> Shape:
    axis %= len(x)
    return (*x[:axis], *sizes, *x[axis + 1 :])


@_rule("const")
def _constant(val: Shape) -> Shape:
    return val


@_rule(*_SAME_SHAPE.split())
def _same(x: Shape) -> Shape:
    return x


@_rule("scatter", "scatter_nd", "scatter_along_axis", "write_state")
def _like_data(data: Shape) -> Shape:
    return data


@_rule("read_state", "quantize", "dequantize")
def _like_input(input: Shape) -> Shape:
    return input


@_rule(*_BINARY.split(), *COMPARISONS)
def _binary(x: Shape, y: Shape) -> Shape:
    return _broadcast(x, y)


@_rule("select")
def _select(cond: Shape, a: Shape, b: Shape) -> Shape:
    return _broadcast(cond, a, b)


@_rule(*(f"reduce_{name}" for name in _REDUCTIONS.split()))
def _reduce(x: Shape, axes: Any = None, keep_dims: bool = False) -> Shape:
    reduced = range(len(x)) if axes is None else {axis % len(x) for axis in axes}
    return tuple(1 if axis in reduced else size for axis, size in enumerate(x) if keep_dims or axis not in reduced)


@_rule("reduce_argmax", "reduce_argmin")
def _reduce_axis(x: Shape, axis: int = -1, keep_dims: bool = False) -> Shape:
    return _reduce(x, [axis], keep_dims)


@_rule("shape")
def _shape(x: Shape) -> Shape:
    return (len(x),)


@_rule("non_zero")
def _non_zero(x: Shape) -> Shape:
    return (None, len(x))


@_rule("tile")
def _tile(x: Shape, reps: Any = None) -> Shape:
    return (None,) * len(x) if reps is ... else tuple(_product(pair) for pair in zip(x, reps, strict=True))


@_rule("expand_dims")
def _expand_dims(x: Shape, axes: list[int]) -> Shape:
    rank, sizes = len(x) + len(axes), list(x)
    for axis in sorted(axis % rank for axis in axes):
        sizes.insert(axis, 1)
    return tuple(sizes)


@_rule("squeeze")
def _squeeze(x: Shape, axes: Any = None) -> Shape:
    if axes is None and None in x:
        raise ValueError("a free size may be 1")
    chosen = range(len(x)) if axes is None else {axis % len(x) for axis in axes}
    return tuple(size for axis, size in enumerate(x) if axis not in chosen or size not in (1, None))


@_rule("transpose")
def _transpose(x: Shape, perm: list[int]) -> Shape:
    return tuple(x[axis] for axis in perm)


@_rule("reshape")
def _reshape(x: Shape, shape: list[int]) -> Shape:
    matched = (1,) * len(shape) + x
    sizes = [size or matched[axis - len(shape)] for axis, size in enumerate(shape)]
    cells, given = _product(x), _product([size for size in sizes if size != -1])
    return tuple((cells // given if cells and given else None) if size == -1 else size for size in sizes)


@_rule("slice_by_index")
def _slice_by_index(
    x: Shape,
    begin: list[int],
    end: list[int],
    stride: Sequence[int] = (),
    begin_mask: Sequence[bool] = (),
    end_mask: Sequence[bool] = (),
    squeeze_mask: Sequence[bool] = (),
) -> Shape:
    sizes = []
    for axis, size in enumerate(x):
        start = None if begin_mask and begin_mask[axis] else begin[axis]
        stop = None if end_mask and end_mask[axis] else end[axis]
        if not (squeeze_mask and squeeze_mask[axis]):
            sizes.append(size and len(range(size)[start : stop : stride[axis] if stride else 1]))
    return tuple(sizes)


@_rule("slice_by_size")
def _slice_by_size(x: Shape, begin: list[int], size: list[int]) -> Shape:
    axes = zip(x, begin, size, strict=True)
    return tuple(taken if taken >= 0 else whole and len(range(whole)[start:]) for whole, start, taken in axes)


@_rule("concat")
def _concat(values: Sequence[Shape], axis: int) -> Shape:
    sizes = [shape[axis] for shape in values]
    return _replaced(values[0], axis, None if None in sizes else sum(size or 0 for size in sizes))


@_rule("stack")
def _stack(values: Sequence[Shape], axis: int) -> Shape:
    return _replaced(_expand_dims(values[0], [axis]), axis, len(values))


@_rule("gather")
def _gather(x: Shape, indices: Shape, axis: int = 0, batch_dims: int = 0) -> Shape:
    return _replaced(x, axis, *indices[batch_dims:])


@_rule("topk")
def _topk(x: Shape, k: int = 1, axis: int = -1) -> Shape:
    return _replaced(x, axis, k)


@_rule("linear")
def _linear(x: Shape, weight: Shape) -> Shape:
    return (*x[:-1], weight[0])


@_rule("matmul")
def _matmul(x: Shape, y: Shape, transpose_x: bool = False, transpose_y: bool = False) -> Shape:
    rows = (x[-1 if transpose_x else -2],) if len(x) > 1 else ()
    columns = (y[-2 if transpose_y else -1],) if len(y) > 1 else ()
    return (*_broadcast(x[:-2], y[:-2]), *rows, *columns)
