"""Reading an image between its cells, and the family that follows cells through a resize."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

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


class Points(NamedTuple):
    """Positions in images of [batch, channel, height, width]. The three arrays broadcast together."""

    images: Array
    rows: Array
    columns: Array
    cell: Callable[[Array, int], Array]
    """Turns whole positions along an axis of some size into cells. It may leave them outside."""

    def corners(self, height: int, width: int) -> Iterator[tuple[tuple[Array, ...], Array, Array]]:
        """For each of the four cells around the points: its image, row and column, whether it is inside, its share."""
        for row, row_share in self._sides(self.rows, height):
            for column, column_share in self._sides(self.columns, width):
                inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
                yield (
                    (self.images, row.clip(0, height - 1), column.clip(0, width - 1)),
                    inside,
                    row_share * column_share,
                )

    def _sides(self, positions: Array, size: int) -> list[tuple[Array, Array]]:
        low = np.floor(positions)
        first = np.nan_to_num(low).clip(-(2**30), 2**30).astype(np.intp)
        return [(self.cell(first, size), 1 - (positions - low)), (self.cell(first + 1, size), positions - low)]


def sample(x: Array, points: Points, fill: float) -> Array:
    """Bilinear samples, with the channels on the third axis from the end. A cell outside the image holds `fill`."""
    total, pixels = np.zeros((), x.dtype), np.moveaxis(x, 1, -1)
    for index, inside, share in points.corners(*x.shape[2:]):
        weight = share.astype(x.dtype)[..., None]
        total = total + np.where(weight == 0, 0, weight * np.where(inside[..., None], pixels[index], fill))
    return np.moveaxis(total, -1, -3)


def sampled_cells(shape: tuple[int, ...], points: Points, chosen: Array) -> Array:
    """The cells of images of `shape` that the samples which are true in `chosen` were read from."""
    read = np.zeros(shape, bool)
    for index, inside, share in points.corners(*shape[2:]):
        counted = np.moveaxis(chosen, -3, -1) & (inside & (share != 0))[..., None]
        np.logical_or.at(np.moveaxis(read, 1, -1), index, counted)
    return read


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
