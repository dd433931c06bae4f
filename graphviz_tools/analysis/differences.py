"""How far apart two arrays are, NaN and inf included."""

from typing import Any

import numpy as np

from ..core.numbers import is_numeric, widen
from ..core.types import Array


def numbers(value: Any) -> Array | None:
    """A value as a plain array that NumPy computes with, unknown cells as 0; None if it holds no numbers."""
    return widen(np.asarray(np.ma.filled(value, 0))) if is_numeric(value) else None


def distance(ours: Array, theirs: Array) -> Array:
    """The absolute difference of each pair of cells. Like NaNs and infs are 0 apart, and unlike ones inf."""
    with np.errstate(all="ignore"):
        if ours.dtype.kind != "f" or theirs.dtype.kind != "f":
            apart = np.asarray(np.abs(np.subtract(ours, theirs, dtype=np.float64)))
            # Whole numbers past 2**53 can differ, and yet be one float.
            return np.where(np.isnan(apart), np.inf, np.where(apart == 0, ours != theirs, apart))
        apart = np.asarray(np.abs(ours - theirs))
    if (odd := np.isnan(apart)).any():
        alike = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        return np.where(odd, np.where(alike, 0, np.inf), apart)
    return apart


def first_cell(cells: Array) -> tuple[int, ...]:
    """The index of the first true cell, or of the largest."""
    return tuple(int(at) for at in np.unravel_index(np.argmax(cells), np.shape(cells)))
