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


def has_unknown(value: Any) -> bool:
    return isinstance(value, np.ma.MaskedArray) and bool(np.ma.getmaskarray(value).any())
