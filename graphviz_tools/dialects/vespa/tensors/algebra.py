"""The tensor functions that compute cells: map, join, merge and reduce, and those made of them."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ....core.errors import EvalError
from ....core.findings import brief
from ....core.limits import limits
from ....core.types import Array
from .tensor import Labels, Tensor, checked_shape
from .types import UNNAMED, TensorType, computed_cell

Cellwise = Callable[..., Array]

# Vespa's max and min skip a NaN that follows a number.
AGGREGATORS: dict[str, Callable[[Array], Array]] = {
    "avg": lambda lanes: lanes.mean(axis=-1),
    "count": lambda lanes: np.full(lanes.shape[:-1], lanes.shape[-1]),
    "max": lambda lanes: np.fmax.reduce(lanes, axis=-1),
    "median": lambda lanes: np.median(lanes, axis=-1),
    "min": lambda lanes: np.fmin.reduce(lanes, axis=-1),
    "prod": lambda lanes: lanes.prod(axis=-1),
    "sum": lambda lanes: lanes.sum(axis=-1),
}


def mapped(x: Tensor, function: Cellwise) -> Tensor:
    return x.with_cells(computed_cell(x.layout), function(x.blocks))


def join(x: Tensor, y: Tensor, function: Cellwise) -> Tensor:
    layout = TensorType.of(computed_cell(x.layout, y.layout), joined_sizes(x.layout, y.layout))
    labels, from_x, from_y = paired_blocks(x, y, layout)
    shape = checked_shape(layout, len(labels))
    return Tensor(
        layout, labels, np.broadcast_to(function(spread(x, from_x, layout), spread(y, from_y, layout)), shape)
    )


def joined_sizes(x: TensorType, y: TensorType, apart_from: str = "") -> dict[str, int | None]:
    if x.dimensions and y.dimensions and x.sizes.keys() != y.sizes.keys():
        for layout in (x, y):
            if any(name.startswith(UNNAMED) for name in layout.sizes):
                raise _unnamed(layout)
    for name in x.sizes.keys() & y.sizes.keys() - {apart_from}:
        if x.sizes[name] != y.sizes[name]:
            raise EvalError(f"{x} and {y} cannot be combined, because they differ in dimension {name}.")
    return x.sizes | y.sizes


def paired_blocks(x: Tensor, y: Tensor, result: TensorType) -> tuple[list[Labels], list[int], list[int]]:
    """Each pair of blocks whose shared labels agree: its labels in `result`, and its block in each tensor."""
    shared = [name for name in x.layout.mapped if name in y.layout.mapped]
    groups = _grouped(y, shared)
    matches = [groups.get(key, ()) for key in _keys(x, shared)]
    limits.check_shape((sum(map(len, matches)), *result.shape))
    pairs = [(one, other) for one, others in enumerate(matches) for other in others]
    order = [(*x.layout.mapped, *y.layout.mapped).index(name) for name in result.mapped]
    both = (x.labels[one] + y.labels[other] for one, other in pairs)
    labels = [tuple(each[at] for at in order) for each in both]
    return labels, [one for one, _ in pairs], [other for _, other in pairs]


def spread(x: Tensor, blocks: Sequence[int], result: TensorType) -> Array:
    """Chosen blocks, with an axis of size 1 for each indexed dimension of `result` that they lack."""
    chosen = x.blocks if blocks and len(x.labels) == 1 else x.blocks[list(blocks)]
    return chosen.reshape(len(chosen), *(x.layout.sizes.get(name) or 1 for name in result.indexed))


def merge(x: Tensor, y: Tensor, function: Cellwise) -> Tensor:
    if x.layout.dimensions != y.layout.dimensions:
        raise EvalError(f"merge needs two tensors with the same dimensions, not {x.layout} and {y.layout}.")
    layout = TensorType.of(computed_cell(x.layout, y.layout), x.layout.sizes)
    shared, from_x, from_y = paired_blocks(x, y, layout)
    in_both = set(shared)
    only_y = [at for at, labels in enumerate(y.labels) if labels not in in_both]
    blocks = np.concatenate([x.blocks, y.blocks[only_y]])
    blocks[from_x] = function(x.blocks[from_x], y.blocks[from_y])
    return Tensor(layout, [*x.labels, *(y.labels[at] for at in only_y)], blocks)


def reduce(x: Tensor, aggregator: str, dimensions: Sequence[str] = ()) -> Tensor:
    """No dimensions means all."""
    gone = set(resolved(x.layout, dimensions) or x.layout.sizes)
    kept = {name: size for name, size in x.layout.dimensions if name not in gone}
    layout = TensorType.of(computed_cell(x.layout), kept)
    if not x.labels:
        count = 0 if layout.mapped else 1
        return Tensor(layout, [()] * count, np.zeros(checked_shape(layout, count)))
    axes = [1 + axis for axis, name in enumerate(x.layout.indexed) if name in gone]
    lanes = np.moveaxis(x.blocks, axes, range(-len(axes), 0)).reshape(len(x.labels), layout.block_cells, -1)
    aggregate = AGGREGATORS[aggregator]
    if layout.mapped == x.layout.mapped:
        return Tensor(layout, x.labels, aggregate(lanes))
    groups = _grouped(x, layout.mapped)
    gathered = (np.moveaxis(lanes[members], 0, 1).reshape(layout.block_cells, -1) for members in groups.values())
    return Tensor(layout, list(groups), np.stack(list(map(aggregate, gathered))))


def resolved(layout: TensorType, dimensions: Sequence[str]) -> list[str]:
    """`dimensions`, checked. The only one of a tensor that came without a type answers to any name."""
    if unnamed := [name for name in layout.sizes if name.startswith(UNNAMED)]:
        if len(dimensions) == len(layout.sizes) == 1:
            return unnamed
        if dimensions:
            raise _unnamed(layout)
    if absent := [name for name in dimensions if name not in layout.sizes]:
        raise EvalError(f"{layout} has no dimension {brief(absent)}.")
    if len(set(dimensions)) < len(dimensions):
        raise EvalError(f"A dimension is named twice in {', '.join(dimensions)}.")
    return list(dimensions)


def softmax(x: Tensor, dimension: str) -> Tensor:
    """Unshifted, as Vespa's, so it overflows where Vespa's does."""
    return l1_normalize(mapped(x, np.exp), dimension)


def l1_normalize(x: Tensor, dimension: str) -> Tensor:
    return join(x, reduce(x, "sum", [dimension]), np.divide)


def l2_normalize(x: Tensor, dimension: str) -> Tensor:
    return join(x, mapped(_dot(x, x, dimension), np.sqrt), np.divide)


def cosine_similarity(x: Tensor, y: Tensor, dimension: str) -> Tensor:
    squares = join(_dot(x, x, dimension), _dot(y, y, dimension), np.multiply)
    return join(_dot(x, y, dimension), mapped(squares, np.sqrt), np.divide)


def euclidean_distance(x: Tensor, y: Tensor, dimension: str) -> Tensor:
    difference = join(x, y, np.subtract)
    return mapped(_dot(difference, difference, dimension), np.sqrt)


def extremes(x: Tensor, aggregator: str, dimensions: Sequence[str]) -> Tensor:
    """1 in each cell that equals the maximum or minimum along `dimensions`, and else 0."""
    return join(x, reduce(x, aggregator, dimensions), np.equal)


def cell_order(x: Tensor, first: str) -> Tensor:
    """Each cell's rank from 0, with the `first` ("max" or "min") at 0 and NaN last. Ties go by label."""
    by_label = np.array(sorted(range(len(x.labels)), key=x.labels.__getitem__), np.int64)
    places = np.arange(x.blocks.size).reshape(x.blocks.shape)[by_label].ravel()
    cells = x.blocks.ravel()[places]
    ranks = np.empty(x.blocks.size)
    ranks[places[np.argsort(-cells if first == "max" else cells, kind="stable")]] = np.arange(x.blocks.size)
    return x.with_cells(computed_cell(x.layout), ranks.reshape(x.blocks.shape))


def top(count: Tensor, x: Tensor) -> Tensor:
    if count.layout.dimensions or x.layout.indexed or not x.layout.mapped:
        raise EvalError(f"top takes a number and a mapped tensor, not {count.layout} and {x.layout}.")
    kept = kept_blocks(x, cell_order(x, "max").blocks < math.fsum(count.blocks))
    return kept.with_cells(computed_cell(x.layout), kept.blocks)


def kept_blocks(x: Tensor, keep: Array) -> Tensor:
    return Tensor(x.layout, [labels for labels, kept in zip(x.labels, keep, strict=True) if kept], x.blocks[keep])


def _dot(x: Tensor, y: Tensor, dimension: str) -> Tensor:
    return reduce(join(x, y, np.multiply), "sum", [dimension])


def _keys(x: Tensor, dimensions: Sequence[str]) -> list[Labels]:
    places = [x.layout.mapped.index(name) for name in dimensions]
    return [tuple(labels[at] for at in places) for labels in x.labels]


def _grouped(x: Tensor, dimensions: Sequence[str]) -> dict[Labels, list[int]]:
    groups: dict[Labels, list[int]] = {}
    for block, key in enumerate(_keys(x, dimensions)):
        groups.setdefault(key, []).append(block)
    return groups


def _unnamed(layout: TensorType) -> EvalError:
    return EvalError(
        f"The dimensions of {layout} have no names, since neither the profile nor the data gives its type. "
        "Open the whole schema, or query with presentation.format.tensors=short."
    )
