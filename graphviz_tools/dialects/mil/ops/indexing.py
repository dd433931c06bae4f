"""Gathering and scattering."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Family, Masks, Movement, all_cells
from ....core.limits import limits
from ....core.sites import Call, Site
from ....core.types import Array
from ....kernels import indexing
from .operands import Number, Word
from .table import at_least, axis_in, cell_text, first_cell, is_from, one_of, op, rank_of, whole, with_constants

Index = tuple[Array | slice, ...]


def _in_range(call: Call, indices: Array, sizes: int | Array) -> Array:
    """`indices` within `sizes`. Negative ones count from the end up to ios16, and are out of range after."""
    if indices.dtype.kind not in "iu":
        raise EvalError(f"indices must be integers, but are {call.type('indices').element}.")
    indices = indices.astype(np.intp)
    if ((indices >= 0) & (indices < sizes)).all():
        return indices
    wrapped = np.where(indices < 0, indices + sizes, indices)
    judged = indices if is_from(call, "ios17") else wrapped
    if (outside := (judged < 0) | (judged >= sizes)).any():
        cell = first_cell(outside)
        size = np.broadcast_to(sizes, indices.shape)[cell]
        problem = f"{cell_text('indices', cell)} is {indices[cell]}, which is outside an axis of {size} cells"
        problem += " (from ios17 an index cannot be negative)" if -size <= indices[cell] < 0 else ""
        if call["validate_indices"] or size == 0:
            raise EvalError(f"{problem}.")
        used = np.clip(wrapped[cell], 0, size - 1)
        call.report("unpredictable", f"{problem}, so the result is undefined. Index {used} is used here.")
    return np.asarray(np.clip(wrapped, 0, sizes - 1))


def _coordinates(call: Call, indices: Array, shape: tuple[int, ...]) -> Array:
    if indices.ndim == 0 or indices.shape[-1] > len(shape):
        raise EvalError(
            f"indices has shape {list(indices.shape)}, but its last axis can name at most {len(shape)} axes."
        )
    return _in_range(call, indices, np.array(shape[: indices.shape[-1]]))


def _slices_index(call: Call, param: str = "data") -> Index:
    axis = axis_in(call["axis"], call[param].ndim)
    return (*[slice(None)] * axis, _in_range(call, call["indices"], call[param].shape[axis]))


def _along_axis_index(call: Call, param: str = "data") -> Index:
    shape, indices = call[param].shape, call["indices"]
    axis = axis_in(call["axis"], len(shape))
    if indices.ndim != len(shape) or any(indices.shape[at] > size for at, size in enumerate(shape) if at != axis):
        raise EvalError(f"indices has shape {list(indices.shape)}, which does not lie within {param}'s {list(shape)}.")
    return indexing.along_axis_index(_in_range(call, indices, shape[axis]), axis)


def _gather_formula(site: Site, axis: Any, batch_dims: Any) -> Expr:
    rank = rank_of(site)
    along = whole(axis) if rank is None else axis_in(axis, rank)
    return apply("batch_gather" if batch_dims else "gather", site.expr("x"), site.expr("indices"), axis=along)


def _gathered_by(call: Call, cells: Array) -> Masks:
    axis, batch = axis_in(call["axis"], call["x"].ndim), whole(call["batch_dims"])
    others = (*range(batch, axis), *range(axis + call["indices"].ndim - batch, cells.ndim))
    return {"indices": np.asarray(cells.any(axis=others))}


@dataclass(frozen=True)
class Gather(Movement):
    """Marks the slices that were taken, since numbering every cell of an embedding table would be slow."""

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        if call["batch_dims"]:
            return super().depends(call, cells)
        taken = np.zeros(call["x"].shape, bool)
        np.logical_or.at(taken, _slices_index(call, "x"), cells)  # type: ignore[arg-type]
        return all_cells(call, bool(cells.any())) | {"x": taken} | _gathered_by(call, cells)


@op("gather", Gather(with_constants(_gather_formula), chosen_by=_gathered_by))
def gather(
    call: Call, x: Array, indices: Array, axis: Number = 0, batch_dims: Number = 0, validate_indices: Number = False
) -> Array:
    axis, batch_dims = axis_in(axis, x.ndim), at_least(0, batch_dims, "batch_dims")
    limits.check_shape([*x.shape[:axis], *indices.shape[batch_dims:], *x.shape[axis + 1 :]])
    return indexing.gather(x, _in_range(call, indices, x.shape[axis]), axis, batch_dims)


@op("gather_along_axis", Movement(chosen_by=lambda call, cells: {"indices": cells}))
def gather_along_axis(
    call: Call, x: Array, indices: Array, axis: Number = 0, validate_indices: Number = False
) -> Array:
    return x[_along_axis_index(call, "x")]


def _gathered_nd_by(call: Call, cells: Array) -> Masks:
    shape = call["indices"].shape
    rows = np.asarray(cells.any(axis=tuple(range(len(shape) - 1, cells.ndim))))
    return {"indices": np.broadcast_to(rows[..., None], shape)}


@op("gather_nd", Movement(chosen_by=_gathered_nd_by))
def gather_nd(call: Call, x: Array, indices: Array, batch_dims: Number = 0, validate_indices: Number = False) -> Array:
    batch_dims = at_least(0, batch_dims, "batch_dims")
    if batch_dims and (batch_dims >= indices.ndim or x.shape[:batch_dims] != indices.shape[:batch_dims]):
        raise EvalError(
            f"x has shape {list(x.shape)} and indices {list(indices.shape)}: batch_dims cannot be {batch_dims}."
        )
    indices = _coordinates(call, indices, x.shape[batch_dims:])
    limits.check_shape([*indices.shape[:-1], *x.shape[batch_dims + indices.shape[-1] :]])
    return x[indexing.nd_index(indices, batch_dims)]


@dataclass(frozen=True)
class Scatter(Family):
    """A result cell depends on the updates that land on it, and on every index, since any could point at it."""

    name = "scatter"
    exact = True

    index: Callable[[Call], Index] = field(kw_only=True)

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        index, kept = self.index(call), cells.copy()
        if str(call["mode"]) == "update":
            kept[index] = False
        return super().depends(call, cells) | {"data": kept, "updates": np.asarray(cells[index])}


def _define_scatter(kind: str, index_of: Callable[[Call], Index]) -> None:
    @op(kind, Scatter(index=index_of))
    def evaluate(
        call: Call,
        data: Array,
        indices: Array,
        updates: Array,
        axis: Number = 0,
        mode: Word = "add",
        validate_indices: Number = False,
    ) -> Array:
        index = index_of(call)
        if updates.shape != (wanted := indexing.shape_at(data.shape, index)):
            raise EvalError(f"updates has shape {list(updates.shape)}, but data and indices need {list(wanted)}.")
        return indexing.scatter(data, index, updates, one_of(mode, indexing.SCATTER_MODES, "mode"))


_define_scatter("scatter", _slices_index)
_define_scatter("scatter_along_axis", _along_axis_index)
_define_scatter("scatter_nd", lambda call: indexing.nd_index(_coordinates(call, call["indices"], call["data"].shape)))
