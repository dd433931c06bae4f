"""The inputs that a search may try.

A point has a number for each feature, or `KEEP` to leave that feature at an everyday value. Where the program treats
rows independently, many points run at once, as the rows of one table.
"""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np

from ...core.errors import InputError
from ...core.inputs import Inputs
from ...core.numbers import WIDER, is_float, round_to
from ...core.program import Program
from ...core.types import OBJECT, Array, Type, integer_range
from ...engine.execution import Execution
from ...engine.settings import Settings
from ...tables import sample_inputs
from ...tables.shapes import batch_size
from .masks import is_mask
from .ranges import Bounds, own_names, read_ranges

KEEP = np.inf
_MOST_FEATURES = 256
_MOST_COLUMNS = 65
_TYPICAL_ROWS = 64
_TYPICAL_CELLS = 2**22


@dataclass(frozen=True)
class Feature:
    input: str
    index: tuple[int, ...] | None
    """Its place within a row; None for all the cells of the input at once."""
    name: str
    type: Type
    low: float
    high: float
    """As the user gave them; infinite if not."""
    everyday: float
    cells: int

    def held(self, values: Array) -> Array:
        """The nearest numbers that are in range, and that its type holds."""
        if self.type.is_float:
            largest = float(ml_dtypes.finfo(self.type.dtype).max)
            inside = np.clip(values, max(self.low, -largest), min(self.high, largest))
            rounded = round_to(inside, self.type.dtype)
            # A bound that the type does not hold may round to the outside.
            for outside, inward in ((rounded.astype(float) < self.low, 1), (rounded.astype(float) > self.high, -1)):
                rounded = np.where(outside, np.nextafter(rounded, rounded.dtype.type(inward * largest)), rounded)
            return rounded.astype(float)
        low, high = integer_range(self.type.element) if self.type.is_integer else (0, 1)
        return np.clip(np.round(values), max(low, np.ceil(self.low)), min(high, np.floor(self.high)))

    @property
    def may_be_missing(self) -> bool:
        return self.type.is_float and bool(np.isinf([self.low, self.high]).all())

    @property
    def is_column(self) -> bool:
        """Whether it means something by itself, as a table's column does and a pixel does not."""
        return self.index is not None and len(self.index) < 2 and (self.type.shape or (0,))[-1] in range(_MOST_COLUMNS)


class Space:
    def __init__(self, program: Program, ranges: Mapping[Any, Any] | None, named: Inputs | None = None) -> None:
        """`named` lends the names of features."""
        self.program = program
        sample = sample_inputs(program)
        self._sample = dataclasses.replace(sample, findings=(), features=(named or sample).features, ids=None)
        self._bounds = read_ranges(program, self._sample, ranges)
        open_inputs = (name for name, bounds in self._bounds.items() if np.isinf(bounds).all())
        self.masks = [name for name in open_inputs if is_mask(program, name)]
        for name in self.masks:
            self._bounds[name].low[:], self._bounds[name].high[:] = 0, 1
        self.is_guessed = not all(np.isfinite(bounds).all() for bounds in self._bounds.values())
        self.is_stacked = self._affordable_rows > 1 and self._has_independent_rows()
        self._base = {name: self._everyday(name, value) for name, value in sample.items()}
        self.features = [feature for name in self._bounds for feature in self._features_of(name)]

    @cached_property
    def typical(self) -> Inputs:
        """Random inputs: evenly spread over a range, and otherwise of about unit size."""
        rows = self._affordable_rows if self.is_stacked else 0
        arrays = dict(self._sample)
        if rows > (self._sample.rows or 0):
            more = sample_inputs(self.program, rows=rows)
            if more.rows == rows:
                return self._inputs({name: self._spread(name, value) for name, value in more.items()}, rows)
        return dataclasses.replace(self._sample, arrays={name: self._spread(name, arrays[name]) for name in arrays})

    def stacked(self, points: Array) -> Inputs:
        """A row for each point."""
        arrays = {name: np.repeat(value[:1], len(points), axis=0) for name, value in self._base.items()}
        for feature, values in zip(self.features, points.T, strict=True):
            if (rows := np.flatnonzero(values != KEEP)).size:
                array = arrays[feature.input]
                shape = (-1, *[1] * (array.ndim - 1)) if feature.index is None else (-1,)
                cells: tuple[Any, ...] = (rows, *(feature.index or ()))
                array[cells] = values[rows].reshape(shape)
        return self._inputs({name: self._inside(name, array) for name, array in arrays.items()}, len(points))

    def alone(self, point: Array) -> Inputs:
        """Inputs for one point, in shapes that the program takes as they are."""
        if self.is_stacked:
            name, value = next(iter(self._base.items()))
            rows = batch_size(self.program.types[name], value.shape, 1) or 1
            return dataclasses.replace(self.stacked(np.repeat(point[None], rows, axis=0)), batched=())
        arrays = {name: np.array(value) if name in self._bounds else value for name, value in self._base.items()}
        for feature, value in zip(self.features, point, strict=True):
            if value != KEEP:
                array = arrays[feature.input]
                array[... if feature.index is None else (0, *feature.index)[: array.ndim]] = value
        return dataclasses.replace(self._sample, arrays={name: self._inside(name, arrays[name]) for name in arrays})

    @cached_property
    def _affordable_rows(self) -> int:
        """Going by the declared sizes of all that one row makes, or by the inputs where sizes are free."""
        program, rows = self.program, self._sample.rows or 1
        shapes = (type_.shape or () for name, type_ in program.types.items() if name not in program.constants)
        declared = sum(math.prod(size or 1 for size in shape[shape[:1] == (rows,) :]) for shape in shapes)
        given = sum(np.size(value) for value in self._sample.values()) // rows
        return min(_TYPICAL_ROWS, _TYPICAL_CELLS // max(declared, given * _TYPICAL_ROWS, 1))

    def _type(self, name: str) -> Type:
        """An input's type. Where only the data can tell, that of its sample."""
        declared = self.program.types[name]
        return Type.of(np.asarray(self._sample[name])) if declared.dtype == OBJECT else declared

    def _wide_dtype(self, name: str) -> np.dtype[Any]:
        dtype = self._type(name).dtype
        return WIDER.get(dtype, dtype)

    def _inputs(self, arrays: Mapping[str, Any], rows: int) -> Inputs:
        return dataclasses.replace(self._sample, arrays=arrays, rows=rows, batched=tuple(arrays))

    def _has_independent_rows(self) -> bool:
        sample = self._sample
        if not sample or sample.rows is None or any(np.shape(value)[:1] != (sample.rows,) for value in sample.values()):
            return False
        try:
            Execution(self.program, self._inputs(dict(sample), sample.rows), Settings())
        except (InputError, *self.program.MALFORMED):
            return False
        return True

    def _inside(self, name: str, array: Array) -> Array:
        if name not in self._bounds or np.isinf(self._bounds[name]).all():
            return array
        low, high = self._shaped(name, array)
        return np.asarray(np.clip(np.round(array) if name in self.masks else array, low, high)).astype(array.dtype)

    def _shaped(self, name: str, array: Array) -> Bounds:
        low, high = (bound if array.ndim > 1 else bound[0] for bound in self._bounds[name])
        return Bounds(low, high) if is_float(array) else Bounds(np.ceil(low), np.floor(high))

    def _spread(self, name: str, array: Any, shares: Array | None = None) -> Any:
        """`array`, with the cells that have a range placed at `shares` of it, or at random."""
        if name not in self._bounds:
            return array
        array = np.asarray(array, self._wide_dtype(name))
        if name in self.masks:
            return np.ones_like(array)
        low, high = self._shaped(name, array)
        with np.errstate(all="ignore"):
            spread = low + (high - low) * (np.random.default_rng(1).random(array.shape) if shares is None else shares)
            spread = np.where(np.isfinite(spread), spread if is_float(array) else np.round(spread), array)
            # With one side open, values lean away from the bound instead of piling up on it.
            spread = np.where(spread < low, low + np.abs(array), np.where(spread > high, high - np.abs(array), spread))
            return np.asarray(spread).astype(array.dtype)

    def _everyday(self, name: str, sample: Any) -> Any:
        """Numbers near 1, no two neighbours alike, at which hardly any program goes wrong."""
        is_plain = name in self._bounds and name not in self.masks and is_float(sample)
        if not is_plain or np.atleast_1d(sample)[:1].size > _MOST_FEATURES:
            return self._spread(name, sample)
        order = np.arange(sample.size).reshape(sample.shape) + 3 * list(self._sample).index(name)
        shares = (order * 7 + 8) % 17 / 16
        near_one = np.asarray(0.5 + shares, self._wide_dtype(name))
        low, high = self._shaped(name, near_one)
        return np.where(
            (low <= near_one) & (near_one <= high), near_one, self._spread(name, near_one, 0.25 + shares / 2)
        )

    def _features_of(self, name: str) -> list[Feature]:
        base, type_, (low, high) = self._base[name], self._type(name), self._bounds[name]
        if not base.size:
            return []
        row = base[0] if base.ndim else base
        places = list(np.ndindex(row.shape)) if row.size <= _MOST_FEATURES else [(0,) * row.ndim]
        features = []
        for place in places:
            column = place[-1] if place else 0
            everyday = float(row[place])
            ends = float(low[column]), float(high[column])
            features.append(Feature(name, place, self._name(name, place), type_, *ends, everyday, 1))
        cells = row.size if self.is_stacked else base.size
        if cells > len(places):
            whole = f"{'every cell of ' * (base.ndim > 1)}{self.program.shown[name]}"
            features.insert(0, Feature(name, None, whole, type_, low.min(), high.max(), float(base.flat[0]), cells))
        return features

    def _name(self, name: str, place: tuple[int, ...]) -> str:
        shown, shape = self.program.shown[name], self._base[name].shape
        headers = self._sample.features.get(name, ())
        if len(place) == 1 and len(headers) == shape[1]:
            return headers[place[0]]
        if not shape or (self.is_stacked and np.prod(shape[1:]) == 1):
            return shown
        cell = f"{shown}[{', '.join([':' if self.is_stacked else '0', *map(str, place)])}]"
        return self._own_names.get((name, *place), cell)

    @cached_property
    def _own_names(self) -> dict[tuple[Any, ...], str]:
        return own_names(self.program)
