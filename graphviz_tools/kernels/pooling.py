"""Pooling over [batch, channel, *space], and the family that follows cells through it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.families import Family, Masks, Terms
from ..core.limits import limits
from ..core.sites import Call
from ..core.types import Array
from .windows import Window


def pool(x: Array, window: Window, combine: np.ufunc, fill: Any) -> Array:
    """Each window's cells, joined by `combine` (np.maximum, np.add) in the type of `x`. Padding holds `fill`."""
    counts, result = window.counts(x.shape[2:]), window.pad(x, fill)
    # One axis at a time takes as many passes as the kernel's sizes add up to, rather than multiply to.
    for axis, (size, step, gap, count) in enumerate(zip(*window[:3], counts, strict=True), 2):
        front = [slice(None)] * axis
        limits.check_shape([count, size])
        if count < size:
            windows = sliding_window_view(result, (size - 1) * gap + 1, axis)[*front, ::step]
            result = combine.reduce(windows[..., ::gap], -1, x.dtype)
            continue
        first, *rest = (
            result[*front, tap * gap : tap * gap + count * step : step][*front, :count] for tap in range(size)
        )
        result = combine(first, rest[0]) if rest else first
        for tap in rest[1:]:
            combine(result, tap, out=result)
    return result


def cell_counts(window: Window, sizes: Sequence[int]) -> Array:
    """How many cells that are not padding each window has, as [1, 1, *windows]."""
    return pool(np.ones((1, 1, *sizes), np.int32), window, np.add, 0)


@dataclass(frozen=True)
class Pooling(Family):
    """A result cell depends on the cells under its window, in its own channel."""

    name = "reduction"
    exact = True

    window: Callable[[Call], Window] = field(kw_only=True)
    data: str = "x"
    channels_last: bool = False
    contribution: Callable[[Call, Array, Sequence[int]], Array] | None = None
    """Turns the cells of the window at a place into what each contributes, if that is not its own value."""

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        shape, window = call[self.data].shape, self.window(call)
        if self.channels_last:
            read = np.moveaxis(window.covered(np.moveaxis(cells, -1, 1), shape[1:-1]), 1, -1)
        else:
            read = window.covered(cells, shape[2:])
        return super().depends(call, cells) | {self.data: read}

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        x, space = call[self.data], slice(1, -1) if self.channels_last else slice(2, None)
        position: list[Any] = list(index)
        position[space] = self.window(call).cells(index[space], x.shape[space])[1]
        flat = np.ravel_multi_index(position, x.shape)
        values = x.flat[flat].astype(np.float64)
        return [
            Terms(self.contribution(call, values, index[space]) if self.contribution else values, {self.data: flat})
        ]
