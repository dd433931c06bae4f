"""The error of one value against its counterpart."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ...core.errors import InputError
from ...core.numbers import NARROW_FLOATS, is_numeric, number_text, widen
from ...core.types import Array, shape_text
from ...core.values import Labelled
from ...engine.trace import Trace
from ..differences import distance

# Sums in another order move fp32 results by about this much.
_FP32_RTOL = 1e-4
_ROUNDINGS = 10
_SAMPLED_CELLS = 4096
_NUMBER = (int, float, np.number, np.bool_)

Address = tuple[int | str, ...]
"""Of a cell, by positions and labels."""


@dataclass(frozen=True)
class Tolerance:
    rtol: float
    atol: float | None
    """None means `rtol` times the value's usual size, so that a cell that happens to be near 0 is not held to more."""

    @classmethod
    def read(cls, rtol: float | None, atol: float | None, dtypes: Iterable[object]) -> "Tolerance":
        """A user's arguments, checked. With neither, ten roundings in the narrowest of `dtypes`."""
        for name, given in (("rtol", rtol), ("atol", atol)):
            if given is not None and not (isinstance(given, int | float | np.number) and given >= 0):
                raise InputError(f"{name} is a number from 0 up, not {given!r}.")
        if rtol is not None or atol is not None:
            return cls(float(rtol or 0), None if atol is None else float(atol))
        narrow = NARROW_FLOATS.intersection(dtypes)
        loosest = max((_ROUNDINGS * float(ml_dtypes.finfo(dtype).eps) for dtype in narrow), default=_FP32_RTOL)
        return cls(float(f"{min(loosest, 0.3):.1g}"), None)

    def allowed(self, ours: Array, theirs: Array, is_table: bool) -> Array:
        """How far each cell may be off. `rtol` does not apply to whole numbers, and nothing does to booleans."""
        kinds = ours.dtype.kind, theirs.dtype.kind
        # Our side has the declared type. A dump may hold floats as whole numbers, or the other way round.
        if kinds[0] != "f" or "b" in kinds:
            return np.asarray(0.0 if "b" in kinds else min(self.atol or 0.0, np.finfo(float).max))
        sizes = np.where(np.isfinite(theirs), np.abs(theirs), 0)
        if self.atol is not None:
            return np.asarray(self.atol + self.rtol * sizes)
        # A table's columns may be of any size, while a layer's cells are sums that round as its largest do.
        return np.asarray(self.rtol * (sizes + (_median(sizes) if is_table else sizes.max())))

    def __str__(self) -> str:
        return f"rtol={self.rtol:g}" + ("" if self.atol is None else f", atol={self.atol:g}")


def rounding_types(trace: Trace) -> set[object]:
    """The types that a run rounds its values to."""
    return set() if trace.precision == "fp32" else {type_.dtype for type_ in trace.program.types.values()}


def _median(sizes: Array) -> float:
    sample = sizes.ravel()[:: sizes.size // _SAMPLED_CELLS | 1]
    sample = sample[sample > 0]
    return float(np.partition(sample, len(sample) // 2)[len(sample) // 2]) if sample.size else 0.0


@dataclass(frozen=True)
class Measure:
    cells: int = 0
    differing: int = 0
    """How many cells are past the tolerance."""
    max_abs: float = 0.0
    max_rel: float = 0.0
    noise: float = 0.0
    """The root mean square of the error, over the largest size of their cells."""
    example: str = ""
    """The worst cell in words, if any differs."""
    cell: Address = ()

    @property
    def psnr(self) -> float:
        return -20 * math.log10(self.noise) if self.noise else math.inf


class _Leaf(NamedTuple):
    address: Address
    ours: Array
    theirs: Array


class _Unlike(Exception):
    """Two values whose cells do not line up."""


def measure(ours: Any, theirs: Any, tolerance: Tolerance) -> Measure:
    try:
        leaves = list(_leaves((), ours, theirs))
    except _Unlike as unlike:
        cells = max(ours.size, 1) if isinstance(ours, np.ndarray) else 1
        return Measure(cells, cells, math.inf, math.inf, math.inf, str(unlike))
    with np.errstate(all="ignore"):
        return _of_leaves(leaves, tolerance) if leaves else Measure()


def same_layout(ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
    """Whether two shapes differ only in axes of size 1."""
    return [size for size in ours if size != 1] == [size for size in theirs if size != 1]


def _of_leaves(leaves: list[_Leaf], tolerance: Tolerance) -> Measure:
    ours, theirs = leaves[0].ours.ravel(), leaves[0].theirs.ravel()
    if len(leaves) > 1:
        ours = np.concatenate([leaf.ours.ravel() for leaf in leaves])
        theirs = np.concatenate([leaf.theirs.ravel() for leaf in leaves])
    error = distance(ours, theirs)
    if not error.any():
        return Measure(ours.size)
    differing = (error > tolerance.allowed(ours, theirs, leaves[0].ours.ndim <= 2)) | np.isinf(error)
    sizes = np.abs(theirs, dtype=error.dtype)
    sizes = np.where(np.isfinite(sizes), sizes, 0)
    relative = np.where(error > 0, error / sizes, 0)
    noise = np.sqrt(np.mean(np.square(error, dtype=np.float64))) / sizes.max()
    found = Measure(ours.size, int(differing.sum()), float(error.max()), float(relative.max()), float(noise))
    if not found.differing:
        return found
    worst = int(np.argmax(np.where(differing, error, -1)))
    cell = _address(leaves, worst)
    subject = f"cell [{', '.join(map(str, cell))}]" if cell else "it"
    example = f"{subject} is {number_text(ours[worst], 7)} against {number_text(theirs[worst], 7)}"
    return dataclasses.replace(found, example=example, cell=cell)


def _address(leaves: list[_Leaf], flat: int) -> Address:
    for leaf in leaves:
        if flat < leaf.ours.size:
            break
        flat -= leaf.ours.size
    return *leaf.address, *map(int, np.unravel_index(flat, leaf.ours.shape))


def _leaves(address: Address, ours: Any, theirs: Any) -> Iterator[_Leaf]:
    """The numbers in two values, side by side. Labelled tensors, dictionaries and lists are taken apart."""
    if isinstance(ours, Labelled) and isinstance(theirs, Labelled):
        ours, theirs = ({", ".join(key): cell for key, cell in each.cells.items()} for each in (ours, theirs))
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        if odd := ours.keys() ^ theirs.keys():
            raise _Unlike(f"only one side has the cell {min(map(str, odd))}")
        for key in ours:
            yield from _leaves((*address, str(key)), ours[key], theirs[key])
    elif isinstance(ours, list | tuple) and isinstance(theirs, list | tuple):
        if len(ours) != len(theirs):
            raise _Unlike(f"its length is {len(ours)} against {len(theirs)}")
        for at, entries in enumerate(zip(ours, theirs, strict=True)):
            yield from _leaves((*address, at), *entries)
    elif isinstance(ours, np.ndarray) or (isinstance(ours, _NUMBER) and isinstance(theirs, _NUMBER)):
        yield from _array_leaves(address, np.asanyarray(ours), theirs)
    elif np.array_equal(ours, theirs):
        yield _Leaf(address, np.zeros((), bool), np.zeros((), bool))
    else:
        raise _Unlike(f"it is {str(ours)[:40]} against {str(theirs)[:40]}")


def _array_leaves(address: Address, ours: Array, given: Any) -> Iterator[_Leaf]:
    """A cell that is unknown on either side is left out, or is 0 on both."""
    try:
        theirs = np.asanyarray(given)
    except ValueError:
        raise _Unlike("the other is no array") from None
    is_flattened = theirs.ndim == 1 and theirs.size == ours.size
    if not same_layout(ours.shape, theirs.shape) and not is_flattened:
        raise _Unlike(f"its shape is {shape_text(ours.shape)} against {shape_text(theirs.shape)}")
    theirs = theirs.reshape(ours.shape)
    unknown = np.ma.getmask(ours) | np.ma.getmask(theirs)
    ours, theirs = widen(np.ma.getdata(ours)), widen(np.ma.getdata(theirs))
    if is_numeric(ours) and is_numeric(theirs):
        yield _Leaf(address, *(np.where(unknown, 0, each) if unknown.any() else each for each in (ours, theirs)))
        return
    for cell in map(tuple, np.argwhere(~np.broadcast_to(unknown, ours.shape)).tolist()):
        yield from _leaves((*address, *cell), ours.item(cell), theirs.item(cell))
