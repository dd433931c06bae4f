"""Tests on cells that can be chosen in the browser, for breakpoints and for filtering rows."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.numbers import is_numeric, number_text, widen
from ..core.types import Array

_PROPERTIES: dict[str, Callable[[Array], Any]] = {
    "is true": lambda cells: cells != 0,
    "is false": lambda cells: cells == 0,
    "is NaN": np.isnan,
    "is inf": np.isinf,
}
_COMPARISONS = {">": operator.gt, "≥": operator.ge, "<": operator.lt, "≤": operator.le, "=": operator.eq}


@dataclass(frozen=True)
class Condition:
    test: str
    number: float = 0.0

    @classmethod
    def read(cls, test: str, number: str = "") -> "Condition":
        if test in _PROPERTIES:
            return cls(test)
        try:
            return cls(test, float(number.replace("−", "-")))
        except ValueError:
            raise InputError(f"“{test}” needs a number to compare with, such as 0.5 or -1e3, not {number!r}.") from None

    def __call__(self, value: Any) -> Array:
        """Which cells pass. Unknown cells, and those that are not numbers, do not."""
        if not is_numeric(value):
            return np.zeros(value.shape if isinstance(value, np.ndarray) else (), bool)
        cells = widen(np.ma.getdata(value))
        with np.errstate(all="ignore"):
            # "= 0.1" means the 0.1 that is shown, which is the nearest number of the cells' own type.
            number = np.array(self.number).astype(value.dtype) if self.test == "=" and cells.dtype.kind == "f" else None
            if self.test in _PROPERTIES:
                passed = _PROPERTIES[self.test](cells)
            else:
                passed = _COMPARISONS[self.test](cells, self.number if number is None else widen(number))
        return np.asarray(passed & ~np.ma.getmaskarray(value))

    def __str__(self) -> str:
        return self.test if self.test in _PROPERTIES else f"{self.test} {number_text(self.number)}"
