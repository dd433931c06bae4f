"""Checks that the numbers a user gave can be held in a declared type."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.numbers import is_float, is_numeric, number_text, widen
from ..core.types import OBJECT, Array, Type, integer_range

NUMBER = (Real, Decimal, np.bool_)
"""What a cell of an object column may be to count as a number."""


def checked_array(what: str, type_: Type, given: Any) -> Array:
    """A private copy of `given`. Integers and booleans take their type now; floats are left for the run to round."""
    array = _as_array(what, type_, given)
    if type_.dtype == OBJECT:
        return array
    if type_.element == "string":
        return array.astype(str)
    if not is_numeric(array):
        raise InputError(f"{_start(what)} must be numbers ({type_}), but holds {_sample(array)}.")
    if type_.is_float:
        return array if is_float(array) else array.astype(np.float64)
    numbers = widen(array).astype(np.int8) if array.dtype == bool else widen(array)
    low, high = (0, 1) if type_.element == "bool" else integer_range(type_.element)
    with np.errstate(invalid="ignore"):
        # high + 1 is a power of two, which a float holds exactly where it may not hold high.
        fits = (numbers >= low) & (numbers < high + 1) & (numbers == np.floor(numbers) if is_float(numbers) else True)
    if not fits.all():
        cell = tuple(int(at) for at in np.argwhere(~fits)[0])
        expected = "true or false (1 or 0)" if type_.element == "bool" else f"whole numbers from {low} to {high}"
        found = number_text(numbers[cell]).replace("NaN", "NaN (or is empty)")
        place = f"cell {list(cell)}" if cell else "it"
        raise InputError(f"{_start(what)} is {type_}, so it takes {expected}, but {place} is {found}.")
    return np.asarray(numbers).astype(type_.dtype)


def _as_array(what: str, type_: Type, given: Any) -> Array:
    if hasattr(given, "detach"):
        # A torch tensor. NumPy cannot take its bfloat16, and float64 holds every torch float exactly.
        given = given.detach().cpu()
        given = (given.double() if given.is_floating_point() else given).numpy()
    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(np.float64), np.nan)
    try:
        array = np.array(given, order="C")
    except (ValueError, TypeError):
        raise InputError(f"{_start(what)} must be {type_}, but its rows are not all of one length.") from None
    if array.dtype == OBJECT and type_.dtype != OBJECT and array.ndim:
        cells = array.ravel().tolist()
        if all(cell is None or isinstance(cell, NUMBER) for cell in cells):
            array = np.array([np.nan if cell is None else cell for cell in cells]).reshape(array.shape)
            try:
                array = array.astype(np.float64) if array.dtype == OBJECT else array
            except OverflowError:
                raise InputError(f"{_start(what)} holds a number that is too large for any type.") from None
    # Floats of another byte order or width would not be known as floats, and their fractions would go unchecked.
    return array.astype(np.float64) if array.dtype.kind == "f" and not is_float(array) else array


def _sample(array: Array) -> str:
    cells = array.ravel()[:1000].tolist()
    odd = next((cell for cell in cells if not isinstance(cell, int | float)), None)
    return f"the text {odd[:40]!r}" if isinstance(odd, str) else "None" if odd is None else f"a {type(odd).__name__}"


def _start(what: str) -> str:
    return what.replace("the ", "The ", 1) if what.startswith("the ") else what
