"""Values, or cells of them, that the user puts in place of computed ones."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.errors import EvalError, InputError
from ..core.inputs import Inputs
from ..core.numbers import is_numeric, round_to
from ..core.program import Program
from ..core.types import OBJECT, Type, shape_text
from ..tables.convert import checked_array

Index = tuple[int, ...]
MISFIT = "override"
"""The kind of EvalError for an override that turns out not to fit the run."""


@dataclass(frozen=True, eq=False)
class Override:
    whole: Any = None
    """Replaces the value. A single number fills it."""
    cells: Mapping[Index, Any] = field(default_factory=dict)
    """Replace single cells, or with a shorter index all the cells under it."""
    ids: tuple[Any, ...] = ()
    """The index of `whole`, if that came from pandas."""

    def lined_up(self, inputs: Inputs) -> "Override":
        """In the order of the candidates, if its rows have their ids."""
        places = {each: place for place, each in enumerate(self.ids)}
        wanted = inputs.ids or range(inputs.rows or 0)
        if not places or len(places) != len(self.ids) or places.keys() != set(wanted):
            return self
        return replace(self, whole=self.whole[[places[each] for each in wanted]], ids=())

    def stands_alone(self, type_: Type) -> bool:
        """Whether it gives the value without the op's help."""
        return self.whole is not None and (type_.dtype == OBJECT or np.ndim(self.whole) > 0 or type_.shape == ())

    def then(self, later: "Override") -> "Override":
        return later if later.whole is not None else replace(self, cells={**self.cells, **later.cells})

    def apply(self, name: str, type_: Type, dtype: np.dtype[Any], computed: Any) -> Any:
        """The value to use. `computed` is None if the op was skipped or failed."""
        value = computed if self.whole is None else self.whole
        if dtype == OBJECT and self.whole is not None and type_.shape is None and not np.ndim(value):
            value = _for_each_row(value, computed)
        if dtype == OBJECT and not self.cells:
            return value
        if self.whole is not None and not self.stands_alone(type_):
            shape = type_.static_shape if computed is None else np.shape(computed)
            if shape is None:
                raise EvalError(f"The shape of {name} is not known, so its override must be a whole array.")
            value = np.full(shape, value)
        value = (np.asanyarray(value) if dtype.kind in "UO" else round_to(value, dtype)).copy()
        for index, cell in self.cells.items():
            try:
                # With a single candidate, a value may have no row axis.
                value[() if value.ndim == 0 and index == (0,) else index] = cell
            except (IndexError, ValueError):
                message = f"{name} has shape {shape_text(value.shape)}, so it has no cell {list(index)}."
                raise EvalError(message, MISFIT) from None
        return value

    def check_rows(self, name: str, type_: Type, inputs: Inputs, computed: Any) -> None:
        """Only a run knows how many rows a value has, since a table may be longer than the declared batch."""
        if np.shape(computed)[:1] == (inputs.rows,):
            shape = np.shape(computed)
        else:
            shape = () if inputs.batched or type_.inferred else type_.static_shape or ()
        given = self.whole.shape if isinstance(self.whole, np.ndarray) else ()
        if shape and given and given[0] != shape[0]:
            raise EvalError(f"{name} has shape {shape_text(shape)}, but its override has {shape_text(given)}.", MISFIT)


def _for_each_row(value: Any, computed: Any) -> Any:
    """One number or object, in place of a value that has one for each candidate."""
    if not isinstance(computed, np.ndarray) or not computed.ndim:
        return value
    if is_numeric(value):
        return np.full(computed.shape, value)
    repeated = np.empty(computed.shape, object)
    repeated.fill(value)
    return repeated


def read_override(program: Program, name: str, given: Any) -> Override:
    """`given` is an array, one number for all cells, or {index: number} for some."""
    if isinstance(given, Override):
        return given
    if name not in program.types:
        raise InputError(f"{name} has no result to override.")
    type_ = program.types[name]
    if type_.dtype == OBJECT:
        read = functools.partial(program.dialect.read_value, program, name)
        if isinstance(given, Mapping) and type_.shape is None and not any(isinstance(at, str) for at in given):
            return Override(cells={_index(name, type_, at): read(cell) for at, cell in given.items()})
        return Override(read(given))
    if isinstance(given, Mapping):
        cells = {
            _index(name, type_, at): checked_array(f"the override of {name}", type_, cell) for at, cell in given.items()
        }
        return Override(cells=cells)
    array = checked_array(f"the override of {name}", type_, given)
    if array.ndim == 1 and type_.shape is not None and type_.shape[1:] == (1,):
        array = array[:, None]
    # The number of rows is left to the run, where a table may be longer than the declared batch.
    if array.ndim and type_.shape is not None and not type_.fits((*(type_.shape[:1] or [None]), *array.shape[1:])):
        raise InputError(f"{name} is {type_}, but its override has shape {shape_text(array.shape)}.")
    return Override(array, ids=tuple(given.index) if hasattr(given, "iloc") else ())


def _index(name: str, type_: Type, given: Any) -> Index:
    index = given if isinstance(given, tuple) else (given,)
    if not all(isinstance(at, int | np.integer) for at in index):
        raise InputError(f"A cell of {name} is addressed by whole numbers, such as (3, 0), not by {given!r}.")
    if type_.shape is not None:
        beyond = any(size and not -size <= at < size for at, size in zip(index[1:], type_.shape[1:], strict=False))
        if beyond or len(index) > max(len(type_.shape), 1):
            raise InputError(f"{name} is {type_}, so it has no cell {list(index)}.")
    return tuple(map(int, index))
