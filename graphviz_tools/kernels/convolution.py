"""Convolutions of any rank as matrix products, and the family that follows cells through them.

`x` is [batch, channel, *space] and `filters` [out channel, in channel of its group, *kernel]. The number of groups
follows from the two. Both are of one float type; float64 sums integers exactly up to 2**53.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core.errors import EvalError
from ..core.families import Contraction, Masks, Terms, all_cells
from ..core.limits import limits
from ..core.sites import Call
from ..core.types import Array
from .windows import Window

# The most cells that are unfolded for one matrix product.
_UNFOLDED_CELLS = 2**19


def count_groups(x: Array, filters: Array) -> int:
    channels, (outputs, per_group) = x.shape[1], filters.shape[:2]
    if (
        x.ndim != filters.ndim
        or not 0 < per_group <= channels
        or channels % per_group
        or outputs % (channels // per_group)
    ):
        raise EvalError(
            f"An input of rank {x.ndim} with {channels} channels does not fit {outputs} filters "
            f"of rank {filters.ndim} that read {per_group} channels each."
        )
    return int(channels // per_group)


def convolve(x: Array, filters: Array, window: Window) -> Array:
    groups, rank = count_groups(x, filters), x.ndim - 2
    counts = window.counts(x.shape[2:])
    limits.check_shape([len(x), len(filters), *counts])
    under = window.view(x).reshape(len(x), groups, filters.shape[1], *window.kernel, *counts)
    if filters.strides[1] < filters.strides[-1]:
        # Unfolding in the order in which the filters are stored saves copying them.
        filters, under = np.moveaxis(filters, 1, -1), np.moveaxis(under, 2, 2 + rank)
    depth, row = math.prod(filters.shape[1:]), math.prod(counts[1:])
    limits.check_shape([groups, depth, row])
    matrix = filters.reshape(groups, len(filters) // groups, depth)
    result = np.empty((len(x), *matrix.shape[:2], counts[0] * row), np.result_type(x, filters))
    rows = max(1, _UNFOLDED_CELLS // (groups * depth * row))
    images = max(1, rows // counts[0])
    for image in range(0, len(x), images):
        for top in range(0, counts[0], rows):
            # For a 1x1 kernel with no stride this reshape copies nothing.
            part = under[image : image + images, *[slice(None)] * (2 + rank), top : top + rows]
            unfolded = part.reshape(len(part), groups, depth, -1)
            np.matmul(matrix, unfolded, out=result[image : image + images, :, :, top * row : (top + rows) * row])
    return result.reshape(len(x), len(filters), *counts)


def convolve_transposed(x: Array, filters: Array, window: Window, sizes: Sequence[int]) -> Array:
    """Each cell of `x` adds its filter to a result of spatial `sizes`, which the window's padding crops."""
    groups, (outputs, per_group) = count_groups(x, filters), filters.shape[:2]
    shape = (len(x), outputs, *window.kernel, *x.shape[2:])
    limits.check_shape(shape)
    limits.check_shape([len(x), outputs, *sizes])
    matrix = np.moveaxis(filters, 1, -1).reshape(groups, -1, per_group)
    return window.spread((matrix @ x.reshape(len(x), groups, per_group, math.prod(x.shape[2:]))).reshape(shape), sizes)


@dataclass(frozen=True)
class Convolution(Contraction):
    """A result cell depends on the cells under its window in its group's channels, on its filter and on its bias."""

    window: Callable[[Call], Window] = field(kw_only=True)
    filters: Callable[[Call, Array], Array] = field(default=lambda call, weight: weight)
    """Rearranges an array in the shape of the second factor as [out channel, in channel of its group, *kernel]."""
    channels_last: bool = False
    transposed: bool = False

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        x, numbers = self._operands(call)
        chosen = np.moveaxis(cells, -1, 1) if self.channels_last else cells
        groups, window = count_groups(x, numbers), self.window(call)
        by_group = np.asarray(chosen.reshape(len(x), groups, len(numbers) // groups, *chosen.shape[2:]).any(2))
        if self.transposed:
            read = np.asarray(window.view(by_group, False).any(tuple(range(2, x.ndim))))
            # A result that was made longer has room for more windows than there are cells.
            read = read[:, :, *map(slice, x.shape[2:])]
        else:
            read = window.covered(by_group, x.shape[2:])
        read = read.repeat(numbers.shape[1], 1)
        channels = np.asarray(chosen.any((0, *range(2, chosen.ndim))))
        weights = np.zeros(call[self.factors[1]].shape, bool)
        weights.flat[numbers[channels]] = True
        masks = all_cells(call, bool(channels.any()))
        if self.bias in call.args and call[self.bias].shape == channels.shape:
            masks[self.bias] = channels
        return masks | dict(
            zip(self.factors, (np.moveaxis(read, 1, -1) if self.channels_last else read, weights), strict=True)
        )

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        x, numbers = self._operands(call)
        image, channel, *place = (index[0], index[-1], *index[1:-1]) if self.channels_last else index
        taps, met = self.window(call).cells(place, x.shape[2:], self.transposed)
        group = channel // (len(numbers) // count_groups(x, numbers))
        within = np.arange(numbers.shape[1])[:, None]
        channels = group * len(within) + within
        position: Any = (image, *met, channels) if self.channels_last else (image, channels, *met)
        flat = np.ravel_multi_index(position, call[self.factors[0]].shape), numbers[channel, within, *taps]
        cells = {param: each.ravel() for param, each in zip(self.factors, flat, strict=True)}
        zeros = [float(np.ravel(call[param])[0]) for param in self.zero_points] if self.zero_points else [0, 0]
        left, right = (
            call[param].flat[cells[param]].astype(np.float64) - zero for param, zero in zip(cells, zeros, strict=True)
        )
        with np.errstate(all="ignore"):
            return [Terms(left * right, cells), *self.bias_terms(call, (channel,))]

    def _operands(self, call: Call) -> tuple[Array, Array]:
        """The input with its channels on axis 1, and the filters with each cell's flat number for its value."""
        x, weight = (call[param] for param in self.factors)
        numbers = self.filters(call, np.arange(weight.size).reshape(weight.shape))
        return np.moveaxis(x, -1, 1) if self.channels_last else x, numbers
