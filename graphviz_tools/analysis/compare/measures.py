"""The error of one value against its counterpart."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from ...core.errors import InputError
from ...core.numbers import NARROW_FLOATS, is_numeric, number_text, widen
from ...core.types import Array, shape_text
from ...core.values import Labelled
from ...engine.trace import Trace
from ..differences import distance, first_cell

# Sums in another order move fp32 results by about this much.
_FP32_RTOL = 1e-4
_ROUNDINGS = 10
_SAMPLED_CELLS = 4096


@dataclass(frozen=True)
class Tolerance:
    rtol: float
    atol: float | None
    """None means `rtol` times the median size of the value's cells, so that a cell near 0 is not held to more."""

    @classmethod
    def read(cls, rtol: float | None, atol: float | None, *traces: Trace) -> "Tolerance":
        """A user's arguments, checked. With neither, ten roundings in the narrowest type that `traces` use."""
        for name, given in (("rtol", rtol), ("atol", atol)):
            if given is not None and not (isinstance(given, int | float | np.number) and given >= 0):
                raise InputError(f"{name} is a number from 0 up, not {given!r}.")
        if rtol is not None or atol is not None:
            return cls(float(rtol or 0), None if atol is None else float(atol))
        types = (type_ for trace in traces if trace.precision != "fp32" for type_ in trace.program.types.values())
        narrow = {type_.dtype for type_ in types} & NARROW_FLOATS
        loosest = max((_ROUNDINGS * float(ml_dtypes.finfo(dtype).eps) for dtype in narrow), default=_FP32_RTOL)
        return cls(float(f"{min(loosest, 0.3):.1g}"), None)

    def allowed(self, ours: Array, theirs: Array) -> Array:
        """How far each cell may be off. `rtol` does not apply to whole numbers, and nothing does to booleans."""
        kinds = {ours.dtype.kind, theirs.dtype.kind}
        if kinds != {"f"}:
            return np.asarray(0.0 if "b" in kinds else min(self.atol or 0.0, np.finfo(float).max))
        sizes = np.where(np.isfinite(theirs), np.abs(theirs), 0)
        atol = self.rtol * _median(sizes) if self.atol is None else self.atol
        return np.asarray(atol + self.rtol * sizes)

    def __str__(self) -> str:
        return f"rtol={self.rtol:g}" + ("" if self.atol is None else f", atol={self.atol:g}")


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
    excess: float = 0.0
    """The largest error, in units of what is allowed."""
    example: str = ""
    """The worst cell in words, if any differs."""

    @property
    def psnr(self) -> float:
        return -20 * math.log10(self.noise) if self.noise else math.inf


class _Unlike(Exception):
    """Two values whose cells do not line up."""


def measure(ours: Any, theirs: Any, tolerance: Tolerance) -> Measure:
    with np.errstate(all="ignore"):
        try:
            return _of_numbers(*_lined_up(ours, theirs), tolerance)
        except _Unlike as unlike:
            cells = max(np.size(ours) if isinstance(ours, np.ndarray) else 1, 1)
            return Measure(cells, cells, math.inf, math.inf, math.inf, math.inf, str(unlike))


def same_layout(ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
    """Whether two shapes differ only in axes of size 1."""
    return [size for size in ours if size != 1] == [size for size in theirs if size != 1]


def _of_numbers(ours: Array, theirs: Array, tolerance: Tolerance) -> Measure:
    error = distance(ours, theirs)
    if not error.any():
        return Measure(ours.size)
    allowed = tolerance.allowed(ours, theirs)
    differing = (error > allowed) | np.isinf(error)
    excess = np.where(np.isinf(error), np.inf, np.where(error > 0, error / allowed, 0))
    sizes = np.abs(theirs, dtype=error.dtype)
    sizes = np.where(np.isfinite(sizes), sizes, 0)
    relative = np.where(error > 0, error / sizes, 0)
    noise = np.sqrt(np.mean(np.square(error, dtype=np.float64))) / sizes.max()
    example = ""
    if differing.any():
        cell = first_cell(np.where(differing, error, -1))
        example = (
            f"{list(cell) if cell else 'it'} is {number_text(ours[cell], 7)} against {number_text(theirs[cell], 7)}"
        )
    max_abs, max_rel, most_excess = (float(each.max()) for each in (error, relative, excess))
    return Measure(ours.size, int(differing.sum()), max_abs, max_rel, float(noise), most_excess, example)


def _lined_up(ours: Any, theirs: Any) -> tuple[Array, Array]:
    """Two arrays of numbers of one shape. A cell that is unknown on either side is 0 on both."""
    if isinstance(ours, Labelled) and isinstance(theirs, Labelled):
        ours, theirs = ours.cells, theirs.cells
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        if odd := ours.keys() ^ theirs.keys():
            raise _Unlike(f"only one side has the cell {min(map(str, odd))}")
        return _joined([(ours[key], theirs[key]) for key in ours])
    if isinstance(ours, list) and isinstance(theirs, list):
        if len(ours) != len(theirs):
            raise _Unlike(f"its length is {len(ours)} against {len(theirs)}")
        return _joined(list(zip(ours, theirs, strict=True)))
    is_plain = isinstance(ours, int | float)
    if not isinstance(ours, np.ndarray | np.generic) and not (is_plain and isinstance(theirs, int | float | np.number)):
        return _equal(ours, theirs)
    try:
        return _lined_up_arrays(np.asanyarray(ours), np.asanyarray(theirs))
    except ValueError:
        raise _Unlike("the other is no array") from None


def _lined_up_arrays(ours: Array, theirs: Array) -> tuple[Array, Array]:
    is_flattened = theirs.ndim == 1 and theirs.size == ours.size
    if not same_layout(ours.shape, theirs.shape) and not is_flattened:
        raise _Unlike(f"its shape is {shape_text(ours.shape)} against {shape_text(theirs.shape)}")
    theirs = theirs.reshape(ours.shape)
    unknown = np.ma.getmask(ours) | np.ma.getmask(theirs)
    ours, theirs = np.ma.getdata(ours), np.ma.getdata(theirs)
    if not is_numeric(ours) or not is_numeric(theirs):
        known = ~np.broadcast_to(unknown, ours.shape)
        return _joined(list(zip(ours[known].tolist(), theirs[known].tolist(), strict=True)))
    ours, theirs = widen(ours), widen(theirs)
    return (np.where(unknown, 0, ours), np.where(unknown, 0, theirs)) if unknown.any() else (ours, theirs)


def _joined(entries: list[tuple[Any, Any]]) -> tuple[Array, Array]:
    parts = [_lined_up(*entry) for entry in entries]
    ours, theirs = (np.concatenate([np.zeros(0, bool), *(part[side].ravel() for part in parts)]) for side in (0, 1))
    return ours, theirs


def _equal(ours: Any, theirs: Any) -> tuple[Array, Array]:
    """For what holds no numbers, such as a class label."""
    if not np.array_equal(ours, theirs):
        raise _Unlike(f"it is {str(ours)[:40]} against {str(theirs)[:40]}")
    return np.zeros(1, bool), np.zeros(1, bool)
