"""Inputs that a program treats as masks, for which anything but 0 and 1 would be no fair test."""

from collections.abc import Iterator

import numpy as np

from ...core.expr import Apply, Const, Expr, Value
from ...core.findings import Finding
from ...core.numbers import is_numeric
from ...core.ops import Op
from ...core.program import Program
from ...core.types import Array
from .meaning import formula, original, uses

# A factor from this size up is there to put what is masked out of the running.
_PENALTY = 1000


def is_mask(program: Program, name: str) -> bool:
    """Whether its difference from 1 is multiplied by a huge constant, as in `(1 - mask) * -10000`."""
    differences = (op for op, one in _with_constant(program, name, "sub") if (one == 1).all())
    factors = (factor for op in differences for _, factor in _with_constant(program, op.name, "mul"))
    return any((np.abs(factor) >= _PENALTY).all() for factor in factors)


def mask_note(program: Program, name: str) -> Finding:
    message = f"{program.shown[name]} is used as a mask, so the search kept it at 0 and 1. ranges= can widen that."
    return Finding("assumed", name, message, "note")


def _with_constant(program: Program, name: str, function: str) -> Iterator[tuple[Op, Array]]:
    """Each op that applies `function` to a value and a constant, with that constant."""
    for _, op in uses(program, name):
        match formula(program, op):
            case Apply(found, [_, _] as operands) if found == function:
                values = (_constant(program, operand) for operand in operands)
                yield from ((op, value) for value in values if value is not None)


def _constant(program: Program, expr: Expr) -> Array | None:
    value = expr.value if isinstance(expr, Const) else None
    if isinstance(expr, Value) and (source := original(program, expr.name)) in program.constants:
        value = program.small_constant(source)
    array = np.asarray(value)
    return array if is_numeric(array) else None
