"""A tensor's value: a dense block of cells for each combination of mapped labels."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from ....core.errors import EvalError
from ....core.limits import limits
from ....core.numbers import number_text
from ....core.types import Array
from .types import DOUBLE, TensorType, stored_as

Labels = tuple[str, ...]
_SHOWN_CELLS = 24


class Tensor:
    """`type` is Vespa's type string. `cells` maps a tuple of labels, in sorted dimension order, to a float."""

    def __init__(self, layout: TensorType, labels: Sequence[Labels], blocks: Array) -> None:
        self.layout = layout
        self.labels = tuple(labels)
        """The mapped labels of each block. A dense tensor has one block, with none."""
        self.blocks = stored_as(layout.cell, np.reshape(blocks, (len(labels), *layout.shape)))

    @classmethod
    def dense(cls, layout: TensorType, cells: Array | float) -> "Tensor":
        return cls(layout, [()], np.asarray(cells))

    @classmethod
    def number(cls, value: float) -> "Tensor":
        return cls.dense(DOUBLE, value)

    @classmethod
    def without_cells(cls, layout: TensorType) -> "Tensor":
        """A function applied to this gives its result's type at no cost, since even a dense type has no block."""
        return cls(layout, [], np.zeros(0))

    @classmethod
    def placed(cls, layout: TensorType, labels: Sequence[Labels], places: Array, cells: Array) -> "Tensor":
        """Cells at flat `places` within the blocks of `labels`. All others are 0."""
        blocks = np.zeros(checked_shape(layout, len(labels)))
        blocks.reshape(-1)[places] = cells
        return cls(layout, labels, blocks)

    @property
    def type(self) -> str:
        return str(self.layout)

    @property
    def dimension_names(self) -> tuple[str, ...]:
        return tuple(self.layout.sizes)

    @cached_property
    def cells(self) -> dict[Labels, float]:
        return dict(zip(self.addresses(), self.blocks.ravel().tolist(), strict=True))

    @property
    def nbytes(self) -> int:
        return self.blocks.nbytes

    @property
    def worst_cell(self) -> float:
        """NaN if it holds one, or else its first inf, or else 0."""
        spoiled = self.blocks[~np.isfinite(self.blocks)]
        return float(spoiled[np.argmax(np.isnan(spoiled))]) if spoiled.size else 0.0

    def addresses(self) -> Iterator[Labels]:
        """The labels of each cell, in the order of `blocks`."""
        layout = self.layout
        order = [(*layout.mapped, *layout.indexed).index(name) for name in layout.sizes]
        for labels in self.labels:
            for index in np.ndindex(layout.shape):
                address = (*labels, *map(str, index))
                yield tuple(address[at] for at in order)

    def address_text(self, address: Labels) -> str:
        return f"{{{','.join(map(':'.join, zip(self.layout.sizes, map(label_text, address), strict=True)))}}}"

    def with_cells(self, cell: str, blocks: Array) -> "Tensor":
        return Tensor(TensorType.of(cell, self.layout.sizes), self.labels, np.broadcast_to(blocks, self.blocks.shape))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tensor) and self.layout == other.layout and self.cells == other.cells

    def __hash__(self) -> int:
        return hash(self.layout)

    def __repr__(self) -> str:
        """The literal form, cut short if it is long."""
        kind = np.float64 if self.layout.cell == "double" else np.float32
        numbers = [number_text(kind(cell)) for cell in self.blocks.flat[:_SHOWN_CELLS]]
        more = ["…"] * (self.blocks.size > _SHOWN_CELLS)
        is_simple = len(self.layout.dimensions) == 1
        if is_simple and self.layout.indexed:
            return f"{self.type}:[{', '.join(numbers + more)}]"
        first = itertools.islice(self.addresses(), _SHOWN_CELLS)
        keys = (label_text(address[0]) if is_simple else self.address_text(address) for address in first)
        return f"{self.type}:{{{', '.join([*map(':'.join, zip(keys, numbers, strict=True)), *more])}}}"


def label_text(label: str) -> str:
    return label if re.fullmatch(r"\w+", label, re.ASCII) else '"' + re.sub(r'(["\\])', r"\\\1", label) + '"'


def checked_shape(layout: TensorType, blocks: int) -> tuple[int, ...]:
    """The shape of so many blocks, once it is seen to be within the limit."""
    limits.check_shape((max(blocks, 1), *layout.shape))
    return (blocks, *layout.shape)


class Placement:
    """Where the cells of a literal go, gathered as they are read."""

    def __init__(self, layout: TensorType) -> None:
        self.layout = layout
        self.blocks: dict[Labels, int] = {} if layout.mapped else {(): 0}
        self._places: list[Array] = []

    @property
    def places(self) -> Array:
        return np.concatenate([np.zeros(0, np.int64), *self._places])

    def add_cell(self, address: Mapping[str, str]) -> None:
        layout = self.layout
        if address.keys() != layout.sizes.keys():
            raise EvalError(f"A cell of {layout} needs one label for each of its dimensions, and no other.")
        place = self._block(tuple(address[name] for name in layout.mapped))
        for name, size in zip(layout.indexed, layout.shape, strict=True):
            if not re.fullmatch(r"[0-9]{1,18}", address[name]) or int(address[name]) >= size:
                raise EvalError(f"{layout} has no index {address[name]} in {name}.")
            place = place * size + int(address[name])
        self._places.append(np.array([place]))

    def add_block(self, address: Mapping[str, str], count: int, written: Sequence[str] = ()) -> None:
        """`count` cells, nested in the order of the indexed dimensions in `written`, or else in sorted order."""
        layout = self.layout
        if address.keys() != set(layout.mapped):
            raise EvalError(f"A block of {layout} needs one label for each of its mapped dimensions.")
        if count != layout.block_cells:
            raise EvalError(f"{layout} needs {layout.block_cells:,} cells here, not {count:,}.")
        order = [layout.indexed.index(name) for name in written or layout.indexed if name in layout.indexed]
        within = np.arange(count).reshape(layout.shape).transpose(order).ravel()
        self._places.append(within + count * self._block(tuple(address[name] for name in layout.mapped)))

    def tensor(self, cells: Sequence[float] | Array) -> Tensor:
        return Tensor.placed(self.layout, list(self.blocks), self.places, np.asarray(cells, np.float64))

    def _block(self, labels: Labels) -> int:
        checked_shape(self.layout, len(self.blocks))
        return self.blocks.setdefault(labels, len(self.blocks))
