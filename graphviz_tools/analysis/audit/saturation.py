"""Quantised values that are clipped to the range of their type, or use little of it."""

from collections.abc import Iterator

import numpy as np

from ...core.findings import Finding, Severity
from ...core.ops import Op
from ...core.types import Array, integer_range
from .drift import row_numbers
from .runs import Runs

_SERIOUS_SHARE = 0.1
_WASTED_BITS = 3
_ENOUGH_CELLS = 16


def saturation_findings(runs: Runs) -> Iterator[Finding]:
    program = runs.program
    for op in program.ops.values():
        saturation = program.definition(op).saturation
        if saturation is None or not program.affects(op.name) or not op.types[0].is_integer:
            continue
        place = runs.place(op.name)
        if place is None or (pair := runs.pair(place)) is None or not pair.declared.size:
            continue
        clipped = np.broadcast_to(saturation(runs.step(place).call), pair.declared.shape)
        yield from _clipped(runs, op, pair.declared, clipped) if clipped.any() else _wasted(op, pair.declared)


def _clipped(runs: Runs, op: Op, value: Array, clipped: Array) -> Iterator[Finding]:
    element = op.types[0].element
    low, high = integer_range(element)
    above = clipped & (value > (low + high) / 2)
    ends = [f"{_share(cells)} at {end}" for cells, end in ((above, high), (clipped & ~above, low)) if cells.any()]
    message = f"{op.type} saturates: {_share(clipped)} of its cells are clipped to {element} ({' and '.join(ends)})."
    # Clipping at the low end is also how a quantised network does its ReLU.
    severity: Severity = "warning" if above.mean() >= _SERIOUS_SHARE and not runs.guessed else "note"
    if severity == "warning":
        message += " Check its scale."
    yield Finding("saturation", op.name, message, severity, rows=row_numbers(runs.rows(clipped)))


def _share(cells: Array) -> str:
    return f"{100 * cells.mean():.3g}%"


def _wasted(op: Op, value: Array) -> Iterator[Finding]:
    element = op.types[0].element
    low, high = integer_range(element)
    least, most = int(value.min()), int(value.max())
    bits = (high - low).bit_length()
    unused = bits - (most - least).bit_length()
    # Types wider than 16 bits are accumulators, which are meant to have room.
    if unused >= _WASTED_BITS and bits <= 16 and value.size >= _ENOUGH_CELLS:
        message = (
            f"{op.type} wastes range: it uses only {least} to {most} of {element}, {bits - unused} of {bits} bits."
        )
        yield Finding("range", op.name, message, "note")
