"""The bounds that a user sets on inputs, for the search to stay within."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import InputError, UnknownNameError, did_you_mean
from ...core.expr import Apply, Value
from ...core.inputs import Inputs
from ...core.labels import tidy_name
from ...core.numbers import is_numeric
from ...core.program import Program
from ...core.types import Array
from ...core.values import has_unknown
from .meaning import formula, main_function, original

Column = tuple[str, int | None]
"""An input, and a position on its last axis if not all are meant."""


class Bounds(NamedTuple):
    """One number for each position on an input's last axis. An open side is infinite."""

    low: Array
    high: Array


def named_slices(program: Program) -> dict[str, Column]:
    """The columns of inputs that the program cuts out and names itself."""
    found: dict[str, Column] = {}
    for name, op in program.producers.items():
        if name in program.constants or not program.is_authored(name):
            continue
        match formula(program, op):
            case Apply("slice", [Value(source)], {"index": (slice(start=None | 0), at)}):
                column = at.start if isinstance(at, slice) and (op.types[0].shape or ())[1:] == (1,) else at
                whole = original(program, source)
                is_cast = source == whole or main_function(program, program.producers[source]) == "cast"
                if isinstance(column, int) and is_cast and program.types[whole].shape == program.types[source].shape:
                    found |= {tidy_name(program, name): (whole, column)} if whole in program.body.params else {}
    return found


def own_names(program: Program) -> dict[Column, str]:
    """Those of the names that no other value has taken."""
    taken = {shown for name, shown in program.shown.items() if tidy_name(program, name) != shown}
    slices = reversed(named_slices(program).items())
    return {column: name for name, column in slices if name not in taken}


def read_ranges(program: Program, inputs: Inputs, ranges: Mapping[Any, Any] | None) -> dict[str, Bounds]:
    """Bounds for every numeric input. A feature's own range overrules that of its input."""
    if not isinstance(ranges, Mapping | None):
        raise InputError(f"ranges is a mapping such as {{name: (low, high)}}, not {type(ranges).__name__}.")
    plain = {name: value for name, value in inputs.items() if is_numeric(value) and not has_unknown(value)}
    widths = {name: value.shape[-1] if value.ndim > 1 else 1 for name, value in plain.items()}
    bounds = {name: Bounds(np.full(width, -np.inf), np.full(width, np.inf)) for name, width in widths.items()}
    features = named_slices(program) if ranges else {}
    features |= {feature: (name, at) for name, names in inputs.features.items() for at, feature in enumerate(names)}
    chosen = [(_column(program, key, features, widths), key, given) for key, given in (ranges or {}).items()]
    for (name, column), key, given in sorted(chosen, key=lambda each: each[0][1] is not None):
        if name not in bounds:
            continue
        where = slice(None) if column is None else slice(column % widths[name], column % widths[name] + 1)
        bounds[name].low[where], bounds[name].high[where] = _pair(key, given, len(bounds[name].low[where]))
    return bounds


def _column(program: Program, key: Any, features: Mapping[str, Column], widths: Mapping[str, int]) -> Column:
    name, column = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
    if isinstance(name, str) and program.knows(name) and program.resolve(name) in program.body.params:
        name = program.resolve(name)
        if column is None:
            return name, None
        if isinstance(column, str) and features.get(column, ("",))[0] == name:
            return features[column]
        width = widths.get(name, 0)
        if isinstance(column, int | np.integer) and -width <= column < width:
            return name, int(column)
        raise InputError(f"ranges= has {key!r}, but the columns of {name} are 0 to {width - 1}.")
    shown = tidy_name(program, key) if isinstance(key, str) else None
    if key in features or shown in features:
        return features[str(key if key in features else shown)]
    raise UnknownNameError(
        f"ranges= has {key!r}, which is no input or feature.{did_you_mean(key, [*program.body.params, *features])} "
        "Use an input's name, (input, column), or a column's header with the table as inputs=."
    )


def _pair(key: Any, given: Any, width: int) -> tuple[Array, Array]:
    """From (low, high), where either may be None or have a number for each column, or from a pair for each column."""
    try:
        low, high = zip(*given, strict=True) if len(given) != 2 else given
        low = np.broadcast_to(np.asarray(-np.inf if low is None else low, float), width)
        high = np.broadcast_to(np.asarray(np.inf if high is None else high, float), width)
    except (TypeError, ValueError):
        raise InputError(f"The range of {key!r} must be (low, high), not {given!r}.") from None
    if not ((low <= high) & (low < np.inf) & (high > -np.inf)).all():
        raise InputError(f"The range of {key!r} must be (low, high) with low <= high, not {given!r}.")
    return low, high
