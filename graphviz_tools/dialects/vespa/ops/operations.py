"""What each op computes from its operands and options. Statements and the steps of lambdas both use these."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.limits import limits
from ....core.types import Array
from ..tensors import algebra, reshaping
from ..tensors.tensor import Placement, Tensor
from ..tensors.types import TensorType
from .columns import (
    Column,
    as_column,
    as_entry,
    as_tensor,
    chosen,
    data_of,
    hit_by_hit,
    holds_numbers,
    truth_of,
    unknown_in,
    with_unknown,
)
from .lambdas import Lambda
from .scalars import SCALARS
from .trees import Tree

Address = Sequence[tuple[str, str | None]]
_ZERO: Column = np.zeros(())


def compute(kind: str, operands: Sequence[Column], options: Any) -> Column:
    if kind in SCALARS:
        return _cellwise(kind, operands)
    if kind in ON_COLUMNS:
        return ON_COLUMNS[kind](*operands, **options)
    if kind == "slice" and (cells := _looked_up(operands, **options)) is not None:
        return cells
    return hit_by_hit(functools.partial(ON_TENSORS[kind], **options), operands)


def result_type(kind: str, types: Sequence[TensorType], options: Any) -> TensorType:
    """The type that a cellwise op or a tensor function gives. It raises what a run would, but computes no cell."""
    operands = [Tensor.without_cells(each) if each.dimensions else Tensor.number(0) for each in types]
    with np.errstate(all="ignore"):
        return as_tensor(compute(kind, list(map(as_column, operands)), options)).layout


def _cellwise(kind: str, operands: Sequence[Column]) -> Column:
    function = SCALARS[kind].function
    if not all(map(holds_numbers, operands)):
        on_tensors = algebra.mapped if len(operands) == 1 else algebra.join
        return hit_by_hit(functools.partial(on_tensors, function=function), operands)
    result = np.asarray(function(*map(data_of, operands)), np.float64)
    if not any(isinstance(operand, np.ma.MaskedArray) for operand in operands):
        return result
    unknown = functools.reduce(np.logical_or, map(unknown_in, operands))
    if kind in ("&&", "||"):
        # One known side may settle it.
        for operand in operands:
            unknown = unknown & (unknown_in(operand) | (truth_of(operand) == (kind == "&&")))
    return with_unknown(result, np.asarray(unknown))


def _if(condition: Column, a: Column, b: Column) -> Column:
    return chosen(truth_of(condition), a, b, unknown_in(condition))


def _in(x: Column, *members: Column) -> Column:
    tests = (_cellwise("==", (x, member)) for member in members)
    return functools.reduce(lambda found, test: _cellwise("||", (found, test)), tests, _ZERO)


def _extreme(x: Column, y: Column, aggregator: str, dimension: str) -> Column:
    """`max(t, x)` where only the data can tell whether `x` is a dimension or a feature."""
    if any(isinstance(entry, Tensor) and dimension in entry.layout.sizes for entry in data_of(x).flat):
        return compute("reduce", [x], {"aggregator": aggregator, "dimensions": [dimension]})
    return _cellwise(aggregator, (x, y))


def _tree(*features: Column, tree: Tree) -> Column:
    if not all(map(holds_numbers, features)):
        raise EvalError("A tree compares numbers, but one of its features is a tensor.")
    return tree.evaluate(features)


def _sum_of_trees(*trees: Column) -> Column:
    return functools.reduce(lambda total, tree: _cellwise("+", (total, tree)), trees, _ZERO)


def call_lambda(function: Lambda, *values: Column) -> Column:
    slots = list(values)
    for kind, operands, options in function.steps:
        is_number = kind == "number"
        slots.append(
            np.asarray(options["value"]) if is_number else compute(kind, [slots[at] for at in operands], options)
        )
    return slots[function.result]


def _on_cells(function: Lambda, outer: Sequence[Tensor]) -> Callable[..., Array]:
    """`outer` holds the values from outside that the lambda reads."""

    def apply(*cells: Array) -> Array:
        result = call_lambda(function, *cells, *map(as_column, outer))
        if not holds_numbers(result):
            raise EvalError(f"{function} must give a number for each cell, but gives a tensor.")
        return data_of(result)

    return apply


def _on_blocks(function: Lambda, outer: Sequence[Tensor]) -> Callable[[Tensor], Tensor]:
    return lambda block: as_tensor(call_lambda(function, as_column(block), *map(as_column, outer)))


def _generate(*outer: Tensor, layout: TensorType, function: Lambda) -> Tensor:
    limits.check("loop_turns", _turns(layout, function), "The number of cells to generate one by one", EvalError)
    indices = np.indices(layout.shape, np.float64, sparse=True)
    return Tensor.dense(layout, np.broadcast_to(_on_cells(function, outer)(*indices), layout.shape))


def _turns(layout: TensorType, function: Lambda) -> int:
    """How often a generator must call tensor functions, which unlike arithmetic take one cell at a time."""
    slow = [step for step in function.steps if step.kind in ON_TENSORS and step.kind != "slice"]
    inner = (_turns(step.options["layout"], step.options["function"]) for step in slow if step.kind == "generate")
    return layout.block_cells * (1 + sum(inner)) if slow else 0


def _literal(*computed: Tensor, placement: Placement, numbers: Sequence[float | None]) -> Tensor:
    cells = iter(map(_number, computed))
    return placement.tensor([next(cells) if number is None else number for number in numbers])


def _number(tensor: Tensor) -> float:
    if isinstance(number := as_entry(tensor), Tensor):
        raise EvalError(f"A cell or an index must be a number, not {tensor.layout}.")
    return number


def _slice(x: Tensor, *computed: Tensor, address: Address) -> Tensor:
    numbers = iter(map(_number, computed))
    return reshaping.sliced(x, {name: next(numbers) if label is None else label for name, label in address})


def _looked_up(operands: Sequence[Column], address: Address) -> Array | None:
    """Many cells of one dense tensor at once, as a generator asks for them. None for any other slice."""
    x, *computed = operands
    if not isinstance(x, Tensor) or x.layout.mapped or not x.labels or len(address) != len(x.layout.dimensions):
        return None
    if not computed or not all(holds_numbers(each) and not unknown_in(each).any() for each in computed):
        return None
    names = reshaping.named_address(x.layout, [name for name, _ in address])
    labels = dict(zip(names, (label for _, label in address), strict=True))
    rest = reshaping.sliced(x, {name: label for name, label in labels.items() if label is not None})
    indices = dict(zip((name for name in names if labels[name] is None), map(data_of, computed), strict=True))
    inside = functools.reduce(
        np.logical_and, ((indices[name] > -1) & (indices[name] < size) for name, size in rest.layout.dimensions)
    )
    index = tuple(np.where(inside, indices[name], 0).astype(np.int64) for name in rest.layout.indexed)
    return np.where(inside, rest.blocks[0][index], 0.0)


def _diag(layout: TensorType) -> Tensor:
    first, *others = np.indices(layout.shape, sparse=True) or [np.zeros(())]
    on_diagonal = functools.reduce(np.logical_and, (first == each for each in others), np.ones(layout.shape, bool))
    return Tensor.dense(layout, on_diagonal)


def _range(layout: TensorType) -> Tensor:
    return Tensor.dense(layout, sum(np.indices(layout.shape, sparse=True), np.zeros(layout.shape)))


def normalized(x: Array) -> Array:
    """From 0 for the least to 1 for the greatest, or all 0.5 if they are equal."""
    finite = x[np.abs(x) < np.finfo(np.float32).max]
    low, high = finite.min(initial=math.inf), finite.max(initial=-math.inf)
    return np.asarray(0.5 + (x - (low + high) / 2) / (high - low) if high > low else 0.5 + 0 * x)


def reciprocal_ranks(x: Array, k: float) -> Array:
    ranks = np.empty(x.size)
    ranks[np.argsort(-np.where(np.isnan(x), -math.inf, x), kind="stable")] = np.arange(1, x.size + 1)
    return 1 / (k + ranks)


ON_COLUMNS: dict[str, Callable[..., Column]] = {
    "if": _if,
    "in": _in,
    "extreme": _extreme,
    "tree": _tree,
    "trees": _sum_of_trees,
}
ON_TENSORS: dict[str, Callable[..., Tensor]] = {
    "map": lambda x, *outer, function: algebra.mapped(x, _on_cells(function, outer)),
    "join": lambda x, y, *outer, function: algebra.join(x, y, _on_cells(function, outer)),
    "merge": lambda x, y, *outer, function: algebra.merge(x, y, _on_cells(function, outer)),
    "map_subspaces": lambda x, *outer, function: reshaping.map_subspaces(x, _on_blocks(function, outer)),
    "filter_subspaces": lambda x, *outer, function: reshaping.filter_subspaces(x, _on_blocks(function, outer)),
    "reduce": algebra.reduce,
    "softmax": algebra.softmax,
    "l1_normalize": algebra.l1_normalize,
    "l2_normalize": algebra.l2_normalize,
    "cosine_similarity": algebra.cosine_similarity,
    "euclidean_distance": algebra.euclidean_distance,
    "argmax": lambda x, dimensions: algebra.extremes(x, "max", dimensions),
    "argmin": lambda x, dimensions: algebra.extremes(x, "min", dimensions),
    "cell_order": algebra.cell_order,
    "top": algebra.top,
    "cell_cast": lambda x, cell: x.with_cells(cell, x.blocks),
    "rename": reshaping.rename,
    "concat": reshaping.concat,
    "expand": reshaping.expand,
    "unpack_bits": reshaping.unpack_bits,
    "slice": _slice,
    "generate": _generate,
    "literal": _literal,
    "range": _range,
    "diag": _diag,
}
