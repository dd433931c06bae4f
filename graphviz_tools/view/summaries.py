"""What the browser gets in place of a tensor: statistics with a histogram, a page of cells, or a heatmap."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..core.numbers import is_float, is_numeric, number_text
from ..core.types import Array
from .grids import Grid, cell_text, cut_end

FEWEST_BINS, BINS = 10, 40
PAGE = (32, 16)
HEATMAP_SIDE = 128
LEVELS = "0123456789abcdef"
"""A heatmap's cell is one of these from least to greatest, or N for NaN, + or - for an inf, and ? for unknown."""
_CHUNK = 2**20


def summary(grid: Grid, other: Any, difference: str) -> dict[str, Any]:
    """`other` is the same value in the run that this one is set beside, and `difference` names their distance."""
    cells = grid.cells
    layout = {
        "shape": cells.shape,
        "axes": grid.axis_names or [f"axis {axis}" for axis in range(cells.ndim)],
        # The last two axes that have more than one place, with others if there are too few.
        "plane": sorted(sorted(range(cells.ndim), key=lambda axis: cells.shape[axis] > 1)[-2:]),
        "hasRows": grid.has_rows,
        "labelled": grid.by_label,
        "single": cells.size == 1 and not grid.by_label,
    }
    if not is_numeric(cells) or not cells.size:
        return layout
    low, high, total = np.inf, -np.inf, 0.0
    known = finite = nan = zeros = 0
    for chunk in _chunks(cells):
        good = chunk[np.isfinite(chunk)]
        known, finite, nan = known + chunk.size, finite + good.size, nan + int(np.count_nonzero(np.isnan(chunk)))
        zeros += good.size - int(np.count_nonzero(good))
        low, high, total = good.min(initial=low), good.max(initial=high), total + good.sum()
    if cells.dtype == bool:
        statistics = {"true": f"{known - zeros:,}", "false": f"{zeros:,}"}
        histogram = {"counts": [zeros, known - zeros], "low": -0.5, "high": 1.5, "names": ["false", "true"]}
    else:
        spread = {"min": low, "mean": total / max(finite, 1), "max": high}
        statistics = {key: number_text(float(each), 5) if finite else "–" for key, each in spread.items()}
        statistics |= {"zeros": f"{zeros:,}", "NaN · inf": f"{nan:,} · {known - finite - nan:,}"}
        histogram = _histogram(cells, float(low), float(high)) if finite else {}
    if known < cells.size:
        statistics[grid.masked_means] = f"{cells.size - known:,}"
    if is_numeric(other) and other.shape == cells.shape:
        statistics[difference] = number_text(_largest_change(cells, other), 3)
    return layout | {"statistics": statistics, "histogram": histogram or None}


def differing(cells: Array, other: Array, past_rounding: bool = False) -> Array:
    """Where two arrays of one shape differ. NaN is like NaN, and unknown like unknown.

    With `past_rounding`, floats that are only a few fp16 roundings apart are alike too.
    """
    ours, theirs = (np.ma.filled(each, 0) for each in (cells, other))
    unequal = (ours != theirs) & ((ours == ours) | (theirs == theirs))
    if past_rounding and is_float(cells):
        unequal &= ~np.isclose(ours.astype(float), theirs.astype(float), rtol=1e-2, atol=1e-3)
    return np.asarray(unequal | (np.ma.getmaskarray(cells) != np.ma.getmaskarray(other)))


def page(grid: Grid, at: Sequence[int], axes: Sequence[int], real: tuple[float, float] | None) -> dict[str, Any]:
    """The page that holds the cell `at`, in the plane of `axes`. `real` is the scale and zero point of integers."""
    plane, corner = _plane(grid.cells, at, axes), _padded([at[axis] for axis in axes], 0)
    down, across = map(_page_around, corner, plane.shape, PAGE)

    def text(cell: Any) -> str:
        if cell is np.ma.masked:
            return grid.masked_means
        return cell_text(cell, None) + (f" ({real_text(cell, real)})" if real else "")

    def label(axis: int | None, place: int) -> str:
        return cut_end(str(grid.labels[axis][place]), 60) if axis is not None and axis in grid.labels else ""

    row_axis, column_axis = _padded(axes, None)
    fixed = [label(axis, place) for axis, place in enumerate(at) if axis not in axes and plane.size]
    return {
        "rows": [[place, label(row_axis, place)] for place in down],
        "columns": [[place, label(column_axis, place)] for place in across],
        "cells": [[text(plane[row, column]) for column in across] for row in down],
        "shape": plane.shape,
        "at": corner,
        "step": PAGE,
        "fixed": " · ".join(filter(None, fixed)),
    }


def _page_around(place: int, size: int, step: int) -> range:
    first = max(min(place, size - 1), 0) // step * step
    return range(first, min(first + step, size))


def real_text(cell: Any, quantisation: tuple[float, float]) -> str:
    scale, zero_point = quantisation
    return number_text(float((float(cell) - zero_point) * scale), 4)


def heatmap(grid: Grid, at: Sequence[int], axes: Sequence[int]) -> dict[str, Any]:
    """A plane, pooled so that each block shows its most extreme cell: one NaN among thousands stays visible."""
    plane = _plane(grid.cells, at, axes)
    rows, columns = (np.unique(np.arange(HEATMAP_SIDE) * size // HEATMAP_SIDE) for size in plane.shape)
    highs, lows, flags = [], [], []
    for top, bottom in zip(rows, [*rows[1:], len(plane)], strict=True):
        unknown = np.ma.getmaskarray(plane[top:bottom])
        band = np.where(unknown, np.nan, np.ma.getdata(plane[top:bottom]).astype(np.float64))
        finite = np.where(np.isfinite(band), band, np.nan)
        highs.append(np.fmax.reduceat(np.fmax.reduce(finite), columns))
        lows.append(np.fmin.reduceat(np.fmin.reduce(finite), columns))
        kinds = np.select([np.isnan(band) & ~unknown, band == np.inf, band == -np.inf], [3, 2, 1])
        flags.append(np.maximum.reduceat(kinds.max(axis=0), columns))
    extreme = np.where(np.abs(highs) >= np.abs(lows), highs, lows)
    levels, legend = _levels(extreme, float(np.fmin.reduce(lows, axis=None)), float(np.fmax.reduce(highs, axis=None)))
    plain = np.where(np.isnan(extreme), "?", np.array(list(LEVELS))[levels])
    marks = np.where(flags, np.array(list(" -+N"))[np.array(flags)], plain)
    return {"lines": ["".join(line) for line in marks], "shape": plane.shape, "scale": legend}


def _levels(cells: Array, low: float, high: float) -> tuple[Array, list[str]]:
    """Each cell's shade, and the numbers at the scale's top, middle and bottom.

    The scale is linear around the typical size and logarithmic far past it, so that an outlier flattens nothing.
    """
    sizes = np.abs(cells[np.isfinite(cells) & (cells != 0)])
    knee = 3 * float(np.median(sizes)) if sizes.size else 1.0
    with np.errstate(all="ignore"):
        bottom, top = np.arcsinh([low / knee, high / knee])
        shares = np.nan_to_num((np.arcsinh(cells / knee) - bottom) / (top - bottom), nan=0.5).clip(0, 1)
        middle = float(np.sinh((bottom + top) / 2) * knee)
    legend = [] if np.isnan(low) else [number_text(high, 4), number_text(middle, 2), number_text(low, 4)]
    return (shares * (len(LEVELS) - 1)).round().astype(int), legend


def _chunks(cells: Array) -> Iterator[Array]:
    """The known cells in fp64, a piece at a time, so that a large weight is never copied whole."""
    flat = cells.compressed() if isinstance(cells, np.ma.MaskedArray) else cells.reshape(-1)
    for start in range(0, flat.size, _CHUNK):
        yield flat[start : start + _CHUNK].astype(np.float64)


def _histogram(cells: Array, low: float, high: float) -> dict[str, Any]:
    bins, whole = min(max(2 * math.isqrt(cells.size), FEWEST_BINS), BINS), cells.dtype.kind in "iu"
    if low == high or (whole and high - low < BINS):
        margin = max(0.5, abs(low) * 1e-6)
        bins, low, high = int(high - low) + 1, low - margin, high + margin
    counts = np.zeros(bins, int)
    for chunk in _chunks(cells):
        # Halves, so that the width of a range that spans all of fp64 is finite.
        places = (chunk[np.isfinite(chunk)] / 2 - low / 2) / (high / 2 - low / 2) * bins
        counts += np.bincount(np.minimum(places.astype(int), bins - 1), minlength=bins)
    return {"counts": counts.tolist(), "low": low, "high": high, "whole": whole}


def _largest_change(cells: Array, other: Array) -> float:
    changed = differing(cells, other)
    ours, theirs = (np.ma.getdata(each)[changed].astype(np.float64) for each in (cells, other))
    return float(np.abs(ours - theirs).max(initial=0))


def _plane(cells: Array, at: Sequence[int], axes: Sequence[int]) -> Array:
    """Two axes of an array, with the others fixed. Fewer axes give a column, or one cell."""
    moved = np.moveaxis(cells, list(axes), range(len(axes)))
    fixed: list[Any] = [slice(place, place + 1) for axis, place in enumerate(at) if axis not in axes]
    part = moved[(..., *fixed)]
    return part.reshape(_padded(part.shape[: len(axes)], 1) if part.size else (0, 0))


def _padded(pair: Sequence[Any], filler: Any) -> list[Any]:
    return [*pair, filler, filler][:2]
