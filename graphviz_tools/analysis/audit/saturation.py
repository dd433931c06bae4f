"""Quantised values that are clipped to the range of their type, or use little of it."""

from collections.abc import Iterator

import numpy as np

from ...core.findings import Finding, Severity
from ...core.ops import Op
from ...core.program import Program
from ...core.types import Array, integer_range
from .drift import row_numbers
from .meaning import main_function, uses
from .runs import Runs, Step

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
        step = runs.step(place)
        if any(np.isnan(operand.declared).any() for operand in step.operands):
            continue
        clipped = np.broadcast_to(saturation(step.call), pair.declared.shape)
        yield from _clipped(runs, step, pair.declared, clipped) if clipped.any() else _wasted(op, pair.declared)


def _clipped(runs: Runs, step: Step, value: Array, clipped: Array) -> Iterator[Finding]:
    op, element = step.op, step.op.types[0].element
    low, high = integer_range(element)
    above = clipped & (value > (low + high) / 2)
    ends = [f"{_share(cells)} at {end}" for cells, end in ((above, high), (clipped & ~above, low)) if cells.any()]
    message = f"{op.type} saturates: {_share(clipped)} of its cells are clipped to {element} ({' and '.join(ends)})."
    lost = above if _may_be_relu(runs.program, step, low) else clipped
    severity: Severity = "warning" if lost.mean() >= _SERIOUS_SHARE and not runs.guessed else "note"
    if severity == "warning":
        message += " Check its scale."
    elif not lost.any():
        message += " At the low end, that may be its ReLU."
    yield Finding("saturation", op.name, message, severity, rows=row_numbers(runs.rows(clipped)))


def _may_be_relu(program: Program, step: Step, low: int) -> bool:
    """Clipping at a zero point that is the least value is how a quantised network does its ReLU."""
    quantisation = program.dialect.describe(step.call).quantisation
    readers = {main_function(program, op) for _, op in uses(program, step.op.name)}
    return quantisation is None or quantisation[1] == low or not readers.isdisjoint({"clip", "max", "relu"})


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
