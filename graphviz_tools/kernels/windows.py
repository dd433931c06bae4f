"""Sliding windows over the spatial axes of a [batch, channel, *space] array.

For a channels-last array pass `np.moveaxis(x, -1, 1)`, which copies nothing, and move the result's axis back.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import EvalError
from ..core.limits import limits
from ..core.types import Array


class Window(NamedTuple):
    """Each field has one entry for each spatial axis."""

    kernel: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    padding: Sequence[Sequence[int]]
    """Cells (before, after). A negative number crops."""

    @property
    def spans(self) -> list[int]:
        return [(size - 1) * dilation + 1 for size, dilation in zip(self.kernel, self.dilations, strict=True)]

    def padded_sizes(self, sizes: Sequence[int]) -> list[int]:
        return [size + before + after for size, (before, after) in zip(sizes, self.padding, strict=True)]

    def counts(self, sizes: Sequence[int]) -> list[int]:
        """How many windows fit along each axis of an array with these spatial sizes."""
        if min(*self.kernel, *self.strides, *self.dilations) < 1:
            raise EvalError("Kernel sizes, strides and dilations must be at least 1.")
        padded = self.padded_sizes(sizes)
        counts = [(size - span) // step + 1 for size, span, step in zip(padded, self.spans, self.strides, strict=True)]
        if min(counts) < 1:
            raise EvalError(f"A window of {self.spans} cells does not fit in the padded input, which has {padded}.")
        return counts

    def pad(self, x: Array, fill: Any = 0) -> Array:
        if not any(itertools.chain(*self.padding)):
            return x
        shape = (*x.shape[:2], *self.padded_sizes(x.shape[2:]))
        limits.check_shape(shape)
        padded = np.full(shape, fill, x.dtype)
        outer, inner = self._overlap(x.shape[2:])
        padded[outer] = x[inner]
        return padded

    def unpad(self, padded: Array, sizes: Sequence[int]) -> Array:
        """The inverse of `pad`, with zeros for the cells that it cropped."""
        x = np.zeros((*padded.shape[:2], *sizes), padded.dtype)
        outer, inner = self._overlap(sizes)
        x[inner] = padded[outer]
        return x

    def view(self, x: Array, fill: Any = 0) -> Array:
        """The cells under every window, as [batch, channel, *kernel, *windows]. Only padding copies."""
        counts, padded = self.counts(x.shape[2:]), self.pad(x, fill)
        steps = padded.strides[2:]
        strides = (
            *padded.strides[:2],
            *(step * dilation for step, dilation in zip(steps, self.dilations, strict=True)),
            *(step * stride for step, stride in zip(steps, self.strides, strict=True)),
        )
        return np.lib.stride_tricks.as_strided(padded, (*x.shape[:2], *self.kernel, *counts), strides, writeable=False)

    def taps(self) -> Iterator[tuple[int, ...]]:
        """Each place within the kernel."""
        return itertools.product(*map(range, self.kernel))

    def spread(self, values: Array, sizes: Sequence[int]) -> Array:
        """The transpose of `view`: each of `values` is added to the cell that it would have been read from."""
        counts = values.shape[2 + len(sizes) :]
        reach = [(count - 1) * step + span for count, step, span in zip(counts, self.strides, self.spans, strict=True)]
        shape = (*values.shape[:2], *map(max, reach, self.padded_sizes(sizes)))
        limits.check_shape(shape)
        total, by_tap = np.zeros(shape, values.dtype), np.moveaxis(values, (0, 1), (len(sizes), len(sizes) + 1))
        for tap in self.taps():
            places = zip(tap, self.dilations, self.strides, counts, strict=True)
            under = (slice(at * gap, at * gap + count * step, step) for at, gap, step, count in places)
            total[:, :, *under] += by_tap[tap]
        return self.unpad(total, sizes)

    def covered(self, chosen: Array, sizes: Sequence[int]) -> Array:
        """Which cells lie under the windows that are true in `chosen`."""
        each_tap = np.expand_dims(chosen, tuple(range(2, chosen.ndim)))
        return self.spread(np.broadcast_to(each_tap, (*chosen.shape[:2], *self.kernel, *chosen.shape[2:])), sizes)

    def cells(self, place: Sequence[int], sizes: Sequence[int], transposed: bool = False) -> tuple[Array, Array]:
        """The taps of the window at `place` that meet a cell, and those cells, each as [axis, count].

        If `transposed`, `place` is a cell, and the second array has the windows that cover it.
        """
        taps = np.indices(self.kernel).reshape(len(sizes), math.prod(self.kernel))
        at, strides, dilations, limit = (
            np.array(each)[:, None] for each in (place, self.strides, self.dilations, sizes)
        )
        offsets = taps * dilations - np.array(self.padding)[:, :1]
        met, remainder = np.divmod(at - offsets, strides) if transposed else (at * strides + offsets, 0)
        inside = ((met >= 0) & (met < limit) & (remainder == 0)).all(0)
        return taps[:, inside], met[:, inside]

    def _overlap(self, sizes: Sequence[int]) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """Where the cells that both have lie in the padded array, and in the plain one."""
        outer, inner = [slice(None)] * 2, [slice(None)] * 2
        for size, (before, after) in zip(sizes, self.padding, strict=True):
            start = max(-before, 0)
            stop = max(size + min(after, 0), start)
            outer.append(slice(start + before, stop + before))
            inner.append(slice(start, stop))
        return tuple(outer), tuple(inner)
