"""Tensor types, and the rules that give a result's cell type."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....core.types import Array

CELL_TYPES = ("double", "float", "bfloat16", "int8")
UNNAMED = "?"
"""Starts the name of a dimension that the data did not name."""


@dataclass(frozen=True)
class TensorType:
    cell: str = "double"
    dimensions: tuple[tuple[str, int | None], ...] = ()
    """Names in sorted order, each with its size, or None if it is mapped. A number has none."""

    @classmethod
    def of(cls, cell: str, sizes: Mapping[str, int | None]) -> "TensorType":
        return cls(cell, tuple(sorted(sizes.items()))) if sizes else DOUBLE

    @cached_property
    def sizes(self) -> dict[str, int | None]:
        return dict(self.dimensions)

    @cached_property
    def mapped(self) -> tuple[str, ...]:
        return tuple(name for name, size in self.dimensions if size is None)

    @cached_property
    def indexed(self) -> tuple[str, ...]:
        return tuple(name for name, size in self.dimensions if size is not None)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Of one dense block."""
        return tuple(size for _, size in self.dimensions if size is not None)

    @property
    def block_cells(self) -> int:
        return math.prod(self.shape)

    def __str__(self) -> str:
        if not self.dimensions:
            return "double"
        listed = ",".join(name + ("{}" if size is None else f"[{size}]") for name, size in self.dimensions)
        return f"tensor{'' if self.cell == 'double' else f'<{self.cell}>'}({listed})"


DOUBLE = TensorType()


def common_cell(*types: TensorType) -> str:
    """The cell type that holds the cells of all. A number has no say."""
    cells = {each.cell for each in types if each.dimensions} or {"double"}
    return cells.pop() if len(cells) == 1 else "double" if "double" in cells else "float"


def computed_cell(*types: TensorType) -> str:
    """The cell type of a result of arithmetic, which is never narrower than float."""
    return "double" if common_cell(*types) == "double" else "float"


def as_int8(cells: Array) -> Array:
    """Cut toward zero and wrapped, as a cast in C."""
    return np.asarray(cells).astype(np.int64).astype(np.int8)


def stored_as(cell: str, cells: Array) -> Array:
    """Doubles that hold just what the cell type can."""
    if cell == "double":
        return np.asarray(cells, np.float64)
    with np.errstate(all="ignore"):
        narrow = as_int8(cells) if cell == "int8" else np.asarray(cells, np.float32)
        if cell == "bfloat16":
            narrow = np.asarray(narrow.view(np.uint32) & np.uint32(0xFFFF0000)).view(np.float32)
        return narrow.astype(np.float64)
