"""Any value as a grid of cells, and cells as text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core.findings import counted
from ..core.inputs import Inputs
from ..core.numbers import is_numeric, number_text
from ..core.types import Array
from ..core.values import Labelled

_LONGEST_TEXT = 80
_MOST_DENSE_CELLS = 2**20


@dataclass(frozen=True)
class Grid:
    cells: Array
    labels: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    """For some axes, what each place along it is called."""
    axis_names: tuple[str, ...] = ()
    masked_means: str = "unknown"
    has_rows: bool = False
    """Axis 0 holds the candidates."""
    by_label: bool = False
    """Its cells are known by their labels, so a table says more than a histogram."""


def grid_of(value: Any, inputs: Inputs | None = None, row: int = 0, features: Sequence[str] = ()) -> Grid:
    """An array as it is; a labelled tensor, a list or a dictionary laid out as one. A constant needs no `inputs`."""
    if isinstance(value, np.ndarray | np.generic):
        value = np.asanyarray(value)
        part = value if inputs is None else row_part(value, inputs, row)
        if not (value.dtype == object and part.size == 1 and isinstance(part.flat[0], Labelled | Mapping)):
            return _array_grid(value, inputs, features)
        value = part.flat[0]
    if isinstance(value, Labelled):
        return _labelled_grid(value)
    if isinstance(value, Mapping):
        return Grid(_stacked(list(value.values())), {0: list(value)}, by_label=True)
    return Grid(_stacked(value if isinstance(value, list | tuple) else [value]))


def has_rows(value: Array, inputs: Inputs) -> bool:
    return value.shape[:1] == (inputs.rows,)


def row_part(value: Array, inputs: Inputs, row: int) -> Array:
    """The cells that belong to one candidate: all of them, where candidates share the value."""
    return value[row : row + 1] if has_rows(value, inputs) and row < len(value) else value


def value_text(value: Any) -> str:
    """A value's one cell, or its first few."""
    if not isinstance(value, np.ndarray):
        return cell_text(value)
    if value.size == 1:
        return cell_text(value.flat[0])
    texts = [cell_text(value.flat[at], 3) for at in range(value.size if value.size <= 4 else 2)]
    return f"[{', '.join(texts)}{', …' if len(texts) < value.size else ''}]"


def cell_text(cell: Any, digits: int | None = 5) -> str:
    if isinstance(cell, np.number | np.bool_):
        return number_text(cell, digits)
    if cell is np.ma.masked or cell is None:
        return "unknown"
    if isinstance(cell, Labelled):
        return cell_text(cell.cells[()]) if () in cell.cells else counted(len(cell.cells), "cell")
    if isinstance(cell, list | tuple | Mapping):
        return counted(len(cell), "item")
    if isinstance(cell, np.ndarray) and cell.size != 1:
        return counted(cell.size, "cell")
    return cut_end(number_text(cell, digits), _LONGEST_TEXT)


def cut_end(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _array_grid(value: Array, inputs: Inputs | None, features: Sequence[str]) -> Grid:
    if inputs is None:
        return Grid(value)
    labels: dict[int, Sequence[Any]] = {0: inputs.ids} if has_rows(value, inputs) and inputs.ids else {}
    if features and value.shape[1:] == (len(features),):
        labels[1] = features
    return Grid(value, labels, has_rows=has_rows(value, inputs))


def _labelled_grid(tensor: Labelled) -> Grid:
    cells, names = tensor.cells, tensor.dimension_names
    labels = [list(dict.fromkeys(address[axis] for address in cells)) for axis in range(len(names))]
    if math.prod(map(len, labels)) > _MOST_DENSE_CELLS:
        return Grid(
            np.array(list(cells.values())), {0: list(map(", ".join, cells))}, (", ".join(names),), by_label=True
        )
    places = [{label: at for at, label in enumerate(each)} for each in labels]
    dense = np.ma.masked_all([len(each) for each in labels], np.float64)
    for address, cell in cells.items():
        dense[tuple(place[label] for place, label in zip(places, address, strict=True))] = cell
    return Grid(dense, dict(enumerate(labels)), names, masked_means="absent", by_label=True)


def _stacked(items: Sequence[Any]) -> Array:
    arrays = [np.asarray(item) for item in items if isinstance(item, np.ndarray | np.generic | float | int)]
    if items and len(arrays) == len(items) and len({each.shape for each in arrays}) == 1 and is_numeric(arrays[0]):
        return np.stack(arrays)
    return np.array(["unset" if item is None else cell_text(item) for item in items], object)
