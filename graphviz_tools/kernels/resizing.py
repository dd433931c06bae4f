"""Reading an image between its cells, and the family that follows cells through a resize."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..core.families import Family, Masks
from ..core.sites import Call
from ..core.types import Array

Grid = Mapping[int, Array]
"""For each axis that is resized, the position in the input that each result cell is read at."""


def _neighbours(positions: Array, size: int) -> tuple[Array, Array, Array]:
    """The cells on either side of each position, which is clamped to the axis, and the share of the second."""
    clamped = positions.clip(0, size - 1)
    low = np.floor(clamped)
    return low.astype(np.intp), np.ceil(clamped).astype(np.intp), clamped - low


def interpolate(x: Array, grid: Grid) -> Array:
    """Linear interpolation along each axis of `grid`."""
    # The last axis is the slowest to pick from, so it goes first, while an enlarged image is still small.
    for axis in sorted(grid, reverse=True):
        low, high, share = _neighbours(grid[axis], x.shape[axis])
        share = share.astype(x.dtype).reshape(-1, *[1] * (x.ndim - 1 - axis))
        first = x.take(low, axis)
        x = np.where(share == 0, first, first * (1 - share) + x.take(high, axis) * share)
    return x


def sample(
    x: Array, images: Array, rows: Array, columns: Array, cell: Callable[[Array, int], Array], fill: float
) -> Array:
    """Bilinear samples of [batch, channel, height, width] at positions that broadcast together, channels last.

    `cell` turns whole positions along an axis of some size into cells. One that it leaves outside holds `fill`.
    """
    total = np.zeros((), x.dtype)
    height, width = x.shape[2:]
    for row, row_share in _corners(rows, height, cell):
        for column, column_share in _corners(columns, width, cell):
            inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
            values = x[images, :, row.clip(0, height - 1), column.clip(0, width - 1)]
            share = (row_share * column_share).astype(x.dtype)[..., None]
            total = total + np.where(share == 0, 0, share * np.where(inside[..., None], values, fill))
    return total


def _corners(positions: Array, size: int, cell: Callable[[Array, int], Array]) -> list[tuple[Array, Array]]:
    low = np.floor(positions)
    first = np.nan_to_num(low).clip(-(2**30), 2**30).astype(np.intp)
    return [(cell(first, size), 1 - (positions - low)), (cell(first + 1, size), positions - low)]


@dataclass(frozen=True)
class Resizing(Family):
    """A result cell depends on the cells on either side of its position."""

    name = "resizing"
    exact = True

    grid: Callable[[Call], Grid] = field(kw_only=True)
    data: str = "x"

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        read, shape = cells, call[self.data].shape
        for axis, positions in self.grid(call).items():
            chosen = np.moveaxis(read, axis, 0)
            reached = np.zeros((shape[axis], *chosen.shape[1:]), bool)
            for side in _neighbours(positions, shape[axis])[:2]:
                np.logical_or.at(reached, side, chosen)
            read = np.moveaxis(reached, 0, axis)
        return super().depends(call, cells) | {self.data: read}
