"""Gathering and scattering. Indices must already be in range."""

import math

import numpy as np

from ..core.types import Array

_COMBINE: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
}
SCATTER_MODES = ("update", *_COMBINE)


def gather(x: Array, indices: Array, axis: int, batch_dims: int = 0) -> Array:
    """Whole slices along `axis`. The first `batch_dims` axes of `x` and `indices` are paired."""
    if not batch_dims:
        return np.asarray(x.take(indices, axis))
    if batch_dims > axis or x.shape[:batch_dims] != indices.shape[:batch_dims]:
        raise ValueError(f"the first {batch_dims} axes must come before axis {axis} and be of equal sizes in both")
    batch, before, after = x.shape[:batch_dims], x.shape[batch_dims:axis], x.shape[axis + 1 :]
    chosen = indices.shape[batch_dims:]
    lined_up = indices.reshape(*batch, *[1] * len(before), math.prod(chosen), *[1] * len(after))
    return np.take_along_axis(x, lined_up, axis).reshape(*batch, *before, *chosen, *after)


def nd_index(indices: Array, batch_dims: int = 0) -> tuple[Array, ...]:
    """The NumPy index for coordinates that lie along the last axis of `indices`."""
    batch = np.indices(indices.shape[:-1], sparse=True)[:batch_dims]
    return (*batch, *(indices[..., axis] for axis in range(indices.shape[-1])))


def along_axis_index(indices: Array, axis: int) -> tuple[Array, ...]:
    """The NumPy index that takes its place on `axis` from `indices`, and its other places from the cell's own."""
    own = np.indices(indices.shape, sparse=True)
    return (*own[:axis], indices, *own[axis + 1 :])


def shape_at(shape: tuple[int, ...], index: tuple[Array | slice, ...]) -> tuple[int, ...]:
    """The shape of what an index picks, which is whole axes and then arrays."""
    arrays = [entry for entry in index if not isinstance(entry, slice)]
    picked = np.broadcast_shapes(*(array.shape for array in arrays))
    return (*shape[: len(index) - len(arrays)], *picked, *shape[len(index) :])


def scatter(data: Array, index: tuple[Array | slice, ...], updates: Array, mode: str = "update") -> Array:
    """A copy of `data` with `updates` combined in. Repeated indices accumulate; for "update" the last one wins."""
    result = data.copy()
    if mode == "update":
        result[index] = updates
    else:
        _COMBINE[mode].at(result, index, updates)  # type: ignore[arg-type]
    return result
