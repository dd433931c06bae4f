"""One column of a user's table, and what it holds."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.types import Array
from .cells import is_missing, is_number, parse_cell
from .convert import NUMBER

_SAMPLE = 200


def _is_absent(cell: Any) -> bool:
    return is_missing(cell) if isinstance(cell, str) else np.ndim(cell) == 0 and bool(pd.isna(cell))


def _is_vector(cell: Any) -> bool:
    if isinstance(cell, str):
        return re.fullmatch(r"\[[^\[\]]*\]", cell) is not None and None not in _parsed_vector(cell)
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def _parsed_vector(text: str) -> list[float | None]:
    inside = text.strip("[]").strip()
    return [parse_cell(part, ".") for part in re.split(r"\s*[,;]\s*|\s+", inside)] if inside else []


class Column:
    def __init__(self, label: Any, series: pd.Series) -> None:
        self.has_header = not isinstance(label, int | np.integer | None)
        self.name = "" if label is None else str(label).strip()
        self.series = series.astype(object) if isinstance(series.dtype, pd.CategoricalDtype) else series
        self._is_numeric = self.series.dtype.kind in "biuf"

    def __str__(self) -> str:
        return self.name or "(unnamed)"

    @cached_property
    def _sample(self) -> list[Any]:
        return [cell for cell in self.series.dropna().iloc[:_SAMPLE] if not _is_absent(cell)]

    @property
    def is_empty(self) -> bool:
        return bool(self.series.isna().all()) if self._is_numeric else not self._sample

    @cached_property
    def is_vector(self) -> bool:
        return not self._is_numeric and bool(self._sample) and _is_vector(self._sample[0])

    @cached_property
    def is_text(self) -> bool:
        """Whether it is mostly not numbers. A column of numbers with a typo in it is not text, but an error."""
        if self._is_numeric or self.is_vector:
            return False
        numbers = (is_number(cell) if isinstance(cell, str) else isinstance(cell, NUMBER) for cell in self._sample)
        return 2 * sum(numbers) < len(self._sample)

    @cached_property
    def is_unique(self) -> bool:
        return bool(self.series.iloc[:10_000].astype(str).is_unique)

    @property
    def has_units(self) -> bool:
        """Whether every cell is a number with something short around it, such as a unit."""
        return all(re.fullmatch(r"\W{0,2}\d[\d.,]* ?\D{0,8}", str(cell)) for cell in self._sample)

    @property
    def may_label(self) -> bool:
        """Whether its cells could be ids: whole numbers, or codes of which some read as numbers."""
        return not self.is_vector and all(re.fullmatch(r"[^.,]+(\.0)?", str(cell)) for cell in self._sample)

    @cached_property
    def width(self) -> int:
        return int(self._vector(self._sample[0]).size) if self.is_vector else 1

    def numbers(self, ids: "Column | None") -> Array:
        """An array with a row for each of the table's. An empty cell is NaN."""
        series = self.series
        if self._is_numeric:
            has_gaps = not isinstance(series.dtype, np.dtype) and series.hasnans
            return series.to_numpy(np.float64, na_value=np.nan) if has_gaps else np.asarray(series)
        shape = self._vector(self._sample[0]).shape if self.is_vector else ()
        numbers = np.full((len(series), *shape), np.nan)
        for row, cell in enumerate(series):
            try:
                if _is_vector(cell) or not _is_absent(cell):
                    numbers[row] = self._number(cell, shape)
            except (ValueError, TypeError):
                place = f"row {row + 1}" + (f" ({ids.series.iloc[row]})" if ids and ids.series.iloc[row] else "")
                kind = f"a vector of {self.width} numbers like the others" if self.is_vector else "a number"
                raise InputError(f"Column {self}, {place}: {str(cell)[:60]!r} is not {kind}.") from None
        return numbers

    def _vector(self, cell: Any) -> Array:
        try:
            return np.asarray(_parsed_vector(cell) if isinstance(cell, str) else np.stack(list(cell)), np.float64)
        except (ValueError, TypeError):
            raise InputError(f"Column {self}: {str(cell)[:60]!r} is not a vector of numbers.") from None

    def _number(self, cell: Any, shape: tuple[int, ...]) -> Any:
        if _is_vector(cell):
            number: Any = self._vector(cell)
        elif isinstance(cell, str):
            # In a DataFrame nothing says whether a comma is a decimal mark.
            number = None if "," in cell else parse_cell(cell, ".")
        else:
            number = float(cell)
        if number is None or np.shape(number) != shape:
            raise ValueError(cell)
        return number
