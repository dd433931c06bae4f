"""Compares a run with another run, with values dumped from a device, or with the torch module that it came from."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...engine.trace import Trace
from ..progress import Work, finish
from .dumps import read_dump
from .measures import Tolerance, rounding_types
from .result import Comparison
from .values import against_dump, against_trace

__all__ = ["Comparison", "compare", "compare_steps"]


def compare(
    trace: Trace,
    other: Any,
    rtol: float | None = None,
    atol: float | None = None,
    pairs: Mapping[str, str] | None = None,
) -> Comparison:
    """Find the first value at which `trace` and `other` differ, and the error of every value.

    `other` is a trace, a mapping of values by name, the path of a dump, or a torch module. Values are paired by name,
    or by name without the compiler's affixes; `pairs={ours: theirs}` gives the rest. A cell differs if it is further
    than `atol + rtol * abs(theirs)` from theirs. By default that allows for the rounding that sets the two apart.
    """
    trace = getattr(trace, "trace", trace)
    if not isinstance(trace, Trace):
        raise InputError(f"gt.compare takes a trace, not {type(trace).__name__}. Make one with gt.run.")
    return finish(compare_steps(trace, other, rtol, atol, pairs))


def compare_steps(
    trace: Trace, other: Any, rtol: float | None, atol: float | None, pairs: Mapping[str, str] | None
) -> Work[Comparison]:
    if not isinstance(pairs, Mapping | None):
        raise InputError(f"pairs is a mapping from our names to theirs, not {type(pairs).__name__}.")
    chosen = {trace.program.resolve(ours): theirs for ours, theirs in (pairs or {}).items()}
    dtypes = rounding_types(trace)
    if isinstance(theirs := getattr(other, "trace", other), Trace):
        dtypes = set() if _round_alike(trace, theirs) else dtypes | rounding_types(theirs)
        return (yield from against_trace(trace, theirs, Tolerance.read(rtol, atol, dtypes), chosen))
    if hasattr(other, "register_forward_hook"):
        from .modules import against_module  # It imports torch.

        return against_module(trace, other, Tolerance.read(rtol, atol, dtypes), chosen)
    dump = read_dump(trace.program, other)
    dtypes |= {value.dtype for value in dump.values() if isinstance(value, np.ndarray)}
    return (yield from against_dump(trace, dump, Tolerance.read(rtol, atol, dtypes), chosen))


def _round_alike(trace: Trace, other: Trace) -> bool:
    """Whether two runs round at the same places, so that rounding explains no difference between them."""
    kept = [each.execution.settings.keep_fp32 for each in (trace, other)]
    return trace.precision == other.precision and kept[0] == kept[1] and trace.program.types == other.program.types
