"""The tensor functions that move cells."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ....core.errors import EvalError
from .algebra import join, joined_sizes, kept_blocks, paired_blocks, resolved, spread
from .tensor import Tensor, checked_shape
from .types import TensorType, common_cell, computed_cell

Label = str | int | float
"""Part of an address: a written label, a written index, or a computed number."""


def rename(x: Tensor, old: Sequence[str], new: Sequence[str]) -> Tensor:
    if len(old) != len(new):
        raise EvalError(f"rename needs as many new names as old ones, not {len(new)} for {len(old)}.")
    names = {name: name for name in x.layout.sizes} | dict(zip(resolved(x.layout, old), new, strict=True))
    layout = TensorType.of(x.layout.cell, {names[name]: size for name, size in x.layout.dimensions})
    if len(layout.dimensions) < len(names):
        raise EvalError(f"rename would give two dimensions of {x.layout} the same name.")
    before = {after: name for name, after in names.items()}
    order = [x.layout.mapped.index(before[name]) for name in layout.mapped]
    axes = [1 + x.layout.indexed.index(before[name]) for name in layout.indexed]
    return Tensor(layout, [tuple(each[at] for at in order) for each in x.labels], x.blocks.transpose(0, *axes))


def concat(x: Tensor, y: Tensor, dimension: str) -> Tensor:
    if dimension in (*x.layout.mapped, *y.layout.mapped):
        raise EvalError(f"concat works along an indexed dimension, and {dimension} is mapped.")
    lengths = [each.layout.sizes.get(dimension) or 1 for each in (x, y)]
    sizes = joined_sizes(x.layout, y.layout, apart_from=dimension) | {dimension: sum(lengths)}
    layout = TensorType.of(common_cell(x.layout, y.layout), sizes)
    labels, from_x, from_y = paired_blocks(x, y, layout)
    blocks = np.zeros(checked_shape(layout, len(labels)))
    first, second = np.split(blocks, lengths[:1], axis=1 + layout.indexed.index(dimension))
    first[...], second[...] = spread(x, from_x, layout), spread(y, from_y, layout)
    return Tensor(layout, labels, blocks)


def expand(x: Tensor, dimension: str) -> Tensor:
    return join(x, Tensor.dense(TensorType.of(computed_cell(x.layout), {dimension: 1}), 1.0), np.multiply)


def named_address(layout: TensorType, dimensions: Sequence[str]) -> list[str]:
    """The dimensions that a slice addresses. An empty name stands for the only one."""
    if list(dimensions) != [""]:
        return resolved(layout, dimensions)
    if len(layout.dimensions) != 1:
        raise EvalError(f"A slice that names no dimension needs a tensor with just one, not {layout}.")
    return list(layout.sizes)


def sliced(x: Tensor, address: Mapping[str, Label]) -> Tensor:
    """An absent label, or a computed index out of range, gives zeros."""
    address = dict(zip(named_address(x.layout, list(address)), address.values(), strict=True))
    layout = TensorType.of(x.layout.cell, {name: size for name, size in x.layout.dimensions if name not in address})
    index = [_index(x.layout, name, address[name]) if name in address else slice(None) for name in x.layout.indexed]
    wanted = {at: _label(address[name]) for at, name in enumerate(x.layout.mapped) if name in address}
    found = [block for block, labels in enumerate(x.labels) if all(labels[at] == wanted[at] for at in wanted)]
    if not found or None in index:
        count = 0 if layout.mapped else 1
        return Tensor(layout, [()] * count, np.zeros(checked_shape(layout, count)))
    labels = [tuple(label for at, label in enumerate(x.labels[block]) if at not in wanted) for block in found]
    return Tensor(layout, labels, x.blocks[(slice(None), *index)][found])


def _label(label: Label) -> str:
    return str(int(label) if isinstance(label, float) and math.isfinite(label) else label)


def _index(layout: TensorType, name: str, label: Label) -> int | None:
    size = layout.sizes[name] or 0
    if isinstance(label, float):
        return int(label) if -1 < label < size else None
    if not (str(label).isascii() and str(label).isdigit() and int(label) < size):
        raise EvalError(f"{layout} has no index {label} in {name}. For a computed one, write {name}:({label}).")
    return int(label)


def unpack_bits(x: Tensor, cell: str, order: str) -> Tensor:
    if x.layout.cell != "int8" or not x.layout.indexed:
        raise EvalError(f"unpack_bits takes int8 cells along an indexed dimension, not {x.layout}.")
    layout = TensorType.of(cell, x.layout.sizes | {x.layout.indexed[-1]: 8 * x.layout.shape[-1]})
    checked_shape(layout, len(x.labels))
    packed = x.blocks.astype(np.int8).view(np.uint8)
    return Tensor(layout, x.labels, np.unpackbits(packed, axis=-1, bitorder="big" if order == "big" else "little"))


def map_subspaces(x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    results = list(map(function, _subspaces(x)))
    inner = (results[0] if results else function(_blank_subspace(x))).layout
    if inner.mapped or not inner.sizes.keys().isdisjoint(x.layout.mapped):
        raise EvalError(f"The lambda of map_subspaces gives {inner}, which is no dense block for {x.layout}.")
    cell = inner.cell if inner.dimensions else computed_cell(x.layout)
    layout = TensorType.of(cell, dict.fromkeys(x.layout.mapped) | inner.sizes)
    checked_shape(layout, len(results))
    return Tensor(layout, x.labels, np.array([each.blocks for each in results]))


def filter_subspaces(x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    if not x.layout.mapped:
        raise EvalError(f"filter_subspaces needs a tensor with a mapped dimension, not {x.layout}.")
    return kept_blocks(x, np.array([function(each).blocks.sum() != 0 for each in _subspaces(x)], bool))


def _subspace_type(x: Tensor) -> TensorType:
    return TensorType.of(x.layout.cell, dict(zip(x.layout.indexed, x.layout.shape, strict=True)))


def _subspaces(x: Tensor) -> list[Tensor]:
    return [Tensor.dense(_subspace_type(x), block) for block in x.blocks]


def _blank_subspace(x: Tensor) -> Tensor:
    layout = _subspace_type(x)
    return Tensor.dense(layout, np.zeros(checked_shape(layout, 1)))
