"""Op families. A family gives an op's formula, and says which operand cells each result cell depends on.

Dependence works on boolean masks, so that following a million cells costs about as much as running the op. A family
that is `exact` promises that changing any operand cell outside its masks leaves the chosen result cells alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .expr import Apply, Expr, from_template
from .types import Array

if TYPE_CHECKING:
    from .sites import Call, Site

Masks = dict[str, Array | tuple[Array, ...]]
"""For each parameter a boolean array in its operand's shape, or a tuple of them for a tuple of operands."""


@dataclass(frozen=True)
class Terms:
    """Contributions to one result cell. Term i is `values[i]`, made from the flat cell `cells[param][i]` of each."""

    values: Array
    cells: Mapping[str, Array]
    labels: Sequence[str] = ()
    """What each term is called, where the terms lie inside one cell of the operand, as in a labelled tensor."""


def all_cells(call: Call, chosen: bool = True) -> Masks:
    def whole(value: Any) -> Array:
        return np.broadcast_to(chosen, value.shape if isinstance(value, np.ndarray) else ())

    return {
        param: tuple(map(whole, value)) if isinstance(value, tuple) else whole(value)
        for param, value in call.args.items()
    }


def unbroadcast(cells: Array, shape: tuple[int, ...]) -> Array:
    """The cells of an operand of `shape` that were broadcast into `cells`. All of them, if it does not broadcast."""
    padded = (1,) * (cells.ndim - len(shape)) + shape
    if len(padded) != cells.ndim or any(size not in (1, full) for size, full in zip(padded, cells.shape, strict=True)):
        return np.broadcast_to(cells.any(), shape)
    spread = tuple(axis for axis, size in enumerate(padded) if size == 1)
    return np.asarray(cells.any(axis=spread, keepdims=True)).reshape(shape)


@dataclass(frozen=True)
class Family:
    """The family of ops that have no other: a named call that depends on every operand cell."""

    name: ClassVar[str] = "other"
    exact: ClassVar[bool] = False
    widens: ClassVar[bool] = True
    """Whether the op does arithmetic, and so receives narrow floats as fp32."""

    template: str | Callable[[Site], Expr | Sequence[Expr]] | None = None
    """The formula in Python's syntax over parameter names, or a function that builds it (or one for each result)."""
    expansion: Callable[[Site], Expr] | None = field(default=None, kw_only=True)
    """The same formula in the functions that expr.py lists, where `formula` is a short named call."""

    def formula(self, site: Site, result: int = 0) -> Expr:
        if isinstance(self.template, str):
            return from_template(self.template, site.expr)
        if self.template is not None:
            built = self.template(site)
            return built[result] if isinstance(built, Sequence) else built
        order = [param for param in site.definition.parameters if param in site.op.args] or site.op.args
        args = tuple(expr for param in order for expr in site.exprs(param))
        return Apply(site.op.kind.lower(), args, {"result": result} if len(site.op.results) > 1 else {})

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        return all_cells(call, bool(cells.any()))

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        return []


@dataclass(frozen=True)
class ShapeOnly(Family):
    """Reads the shapes of `measured` operands, and none of their cells."""

    name = "shape"
    exact = True
    widens = False

    measured: tuple[str, ...] = ("x",)

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        masks = super().depends(call, cells)
        return {param: mask for param, mask in masks.items() if param not in self.measured}


@dataclass(frozen=True)
class Elementwise(Family):
    """A result cell depends on the cell of each operand that broadcasts to it."""

    name = "elementwise"
    exact = True

    whole: tuple[str, ...] = ()
    """Operands that are looked up rather than broadcast, such as a table."""
    axis: Callable[[Call], int] | None = None
    """The result's axis along which vector operands lie, if it is not the last."""

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        masks = super().depends(call, cells)
        for param, value in call.args.items():
            if isinstance(value, np.ndarray) and param not in self.whole:
                shape = value.shape
                if self.axis is not None and value.ndim == 1 and cells.ndim > 1:
                    shape += (1,) * (cells.ndim - 1 - self.axis(call) % cells.ndim)
                masks[param] = unbroadcast(cells, shape).reshape(value.shape)
        return masks


@dataclass(frozen=True)
class Select(Elementwise):
    """A result cell depends on its condition and on the branch that was chosen."""

    params: tuple[str, str, str] = ("cond", "a", "b")

    def formula(self, site: Site, result: int = 0) -> Expr:
        return Apply("select", tuple(map(site.expr, self.params)))

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        chosen = np.asarray(call[self.params[0]]).astype(bool)
        used = (cells, cells & chosen, cells & ~chosen)
        return {
            param: unbroadcast(np.asarray(mask), np.shape(call[param]))
            for param, mask in zip(self.params, used, strict=True)
        }


@dataclass(frozen=True)
class Movement(Family):
    """A result cell is a copy of one cell of the `data` operands. Running the op on cell numbers shows which.

    The op's function must therefore work on int64 data, and leave cells that it fills in by itself at 0.
    """

    name = "movement"
    exact = True
    widens = False

    data: tuple[str, ...] = ("x",)
    chosen_by: Callable[[Call, Array], Masks] | None = None
    """The cells of other operands (indices) that chose these result cells. By default, all of them."""

    def mapping(self, call: Call, result: int = 0) -> tuple[Array, dict[str, list[tuple[int, tuple[int, ...]]]]]:
        """For each result cell the number of the cell that it copies, and each operand's first number and shape."""
        next_number = 1
        numbered: dict[str, Any] = {}
        layout: dict[str, list[tuple[int, tuple[int, ...]]]] = {}
        for param in self.data:
            if (value := call.args.get(param)) is None:
                continue
            arrays = []
            for array in value if isinstance(value, tuple) else (value,):
                layout.setdefault(param, []).append((next_number, array.shape))
                arrays.append(np.arange(next_number, next_number + array.size).reshape(array.shape))
                next_number += array.size
            numbered[param] = tuple(arrays) if isinstance(value, tuple) else arrays[0]
        return np.asarray(call.evaluate(**numbered)[result]).astype(np.int64, copy=False), layout

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        numbers, layout = self.mapping(call, result)
        used = np.zeros(1 + sum(math.prod(shape) for places in layout.values() for _, shape in places), bool)
        used[numbers[cells]] = True
        masks = super().depends(call, cells) | (self.chosen_by(call, cells) if self.chosen_by else {})
        for param, places in layout.items():
            each = tuple(used[first : first + math.prod(shape)].reshape(shape) for first, shape in places)
            masks[param] = each if isinstance(call.args[param], tuple) else each[0]
        return masks


@dataclass(frozen=True)
class Reduction(Family):
    """A result cell depends on all the cells of `data` along some axes. The result may drop, keep or resize them."""

    name = "reduction"
    exact = True

    axes: Callable[[Call], Sequence[int] | None] = field(default=lambda call: None)
    """None means all."""
    data: str = "x"
    contribution: Callable[[Array], Array] | None = None
    """Turns the cells that were reduced into what each contributes, if that is not its own value."""

    def _reduced(self, call: Call) -> tuple[int, ...]:
        rank, axes = np.ndim(call[self.data]), self.axes(call)
        return tuple(range(rank) if axes is None or rank == 0 else sorted({int(axis) % rank for axis in axes}))

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        shape, axes = np.shape(call[self.data]), self._reduced(call)
        lanes = cells.any(axis=axes, keepdims=True) if cells.ndim == len(shape) else np.expand_dims(cells, axes)
        return super().depends(call, cells) | {self.data: np.broadcast_to(lanes, shape)}

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        data, axes = call[self.data], self._reduced(call)
        kept = iter(index if len(index) < data.ndim else [at for axis, at in enumerate(index) if axis not in axes])
        lane = np.ix_(*(np.arange(size) if axis in axes else [next(kept)] for axis, size in enumerate(data.shape)))
        values = np.asarray(data[lane], np.float64).ravel()
        flat = np.ravel(np.ravel_multi_index(lane, data.shape)) if data.ndim else np.zeros(1, int)
        return [Terms(self.contribution(values) if self.contribution else values, {self.data: flat})]


@dataclass(frozen=True)
class Contraction(Family):
    """A result cell is a sum of products of cells of two operands, plus a bias.

    Ops that einsum cannot spell, such as convolutions, subclass this and give their own `depends` and `terms`.
    """

    name = "contraction"
    exact = True

    subscripts: str | Callable[[Call], str] = ""
    """As for einsum, with one letter for each axis and "..." only in front: "...ik,...kj->...ij"."""
    factors: tuple[str, str] = ("x", "y")
    bias: str = ""
    """An operand that is broadcast and added."""
    zero_points: tuple[str, str] | None = None
    """Operands that are subtracted from the factors first."""

    def _letters(self, call: Call, rank: int) -> list[str]:
        """The letters of both factors and the result, with "..." spelled out."""
        subscripts = self.subscripts if isinstance(self.subscripts, str) else self.subscripts(call)
        ranks = [*(np.ndim(call[param]) for param in self.factors), rank]
        batch = "ZYXWVUTSRQ"
        return [
            part.replace("...", batch[len(batch) - (size - len(part) + 3) :])
            for part, size in zip(subscripts.replace("->", ",").split(","), ranks, strict=True)
        ]

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        masks = super().depends(call, cells)
        *factor_letters, out = self._letters(call, cells.ndim)
        for param, letters in zip(self.factors, factor_letters, strict=True):
            shared = cells.any(axis=tuple(axis for axis, letter in enumerate(out) if letter not in letters))
            order = [letter for letter in out if letter in letters]
            shared = np.transpose(shared, [order.index(letter) for letter in letters if letter in out])
            shared = np.expand_dims(shared, tuple(axis for axis, letter in enumerate(letters) if letter not in out))
            shape = np.shape(call[param])
            spread = tuple(axis for axis, size in enumerate(shape) if size == 1)
            masks[param] = np.broadcast_to(shared.any(axis=spread, keepdims=True), shape)
        if self.bias in call.args:
            masks[self.bias] = unbroadcast(cells, np.shape(call[self.bias]))
        return masks

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        *factor_letters, out = self._letters(call, len(index))
        summed: dict[str, int] = {}
        for param, letters in zip(self.factors, factor_letters, strict=True):
            for letter, size in zip(letters, np.shape(call[param]), strict=True):
                if letter not in out:
                    summed[letter] = max(size, summed.get(letter, 0))
        count = math.prod(summed.values())
        grid = np.indices(tuple(summed.values())).reshape(len(summed), count)
        at = dict(zip(summed, grid, strict=True)) | {c: np.full(count, i) for c, i in zip(out, index, strict=True)}
        products, cells = np.ones(count), {}
        for which, (param, letters) in enumerate(zip(self.factors, factor_letters, strict=True)):
            factor = call[param]
            position = tuple(at[letter] % max(size, 1) for letter, size in zip(letters, factor.shape, strict=True))
            cells[param] = np.ravel_multi_index(position, factor.shape)
            zero = np.ravel(call[self.zero_points[which]])[0] if self.zero_points else 0
            with np.errstate(all="ignore"):
                products *= factor[position].astype(np.float64) - float(zero)
        return [Terms(products, cells), *self.bias_terms(call, index)]

    def bias_terms(self, call: Call, index: tuple[int, ...]) -> list[Terms]:
        """The bias that is added at `index`, whose last entries address the bias."""
        if self.bias not in call.args:
            return []
        bias = np.atleast_1d(call[self.bias])
        position = tuple(at % size for at, size in zip(index[len(index) - bias.ndim :], bias.shape, strict=True))
        flat = np.atleast_1d(np.ravel_multi_index(position, bias.shape))
        return [Terms(bias.ravel()[flat].astype(np.float64), {self.bias: flat})]
