"""Values that a plain array cannot hold.

A value with unknown cells travels as a `numpy.ma.MaskedArray`. Reading it from a trace raises EvalError, while
tables show its known cells.
"""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np


@runtime_checkable
class Labelled(Protocol):
    """A tensor whose cells are addressed by labels. With many candidates, it is an entry of an object array."""

    @property
    def type(self) -> str: ...

    @property
    def dimension_names(self) -> tuple[str, ...]: ...

    @property
    def cells(self) -> Mapping[tuple[str, ...], float]: ...

    @property
    def worst_cell(self) -> float:
        """Its first NaN, or else its first inf, or else 0."""


def has_unknown(value: Any) -> bool:
    return isinstance(value, np.ma.MaskedArray) and bool(np.ma.getmaskarray(value).any())


def worst_cells(value: Any) -> Any:
    """`value` with each labelled tensor in it as one number, so that NaNs and infs can be found as in any array."""
    if not isinstance(value, np.ndarray):
        return np.asarray(value.worst_cell) if isinstance(value, Labelled) else value
    if value.dtype.kind != "O":
        return value
    cells = [getattr(each, "worst_cell", each if isinstance(each, float) else 0.0) for each in value.flat]
    return np.array(cells, np.float64).reshape(value.shape)
