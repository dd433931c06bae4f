"""Findings about a graph or a run as a whole. Each op's own rules are in its definition."""

import contextlib
from collections.abc import Iterator

import numpy as np

from ...core.errors import EvalError
from ...core.findings import Finding
from ...core.inputs import Inputs
from ...core.limits import limits
from ...core.ops import Op
from ...core.program import Program
from .ops.conversion import scaling_of
from .ops.data import custom_message
from .profiles import requirements
from .quantisation import PRODUCTS, declared

# Far more than the rounding of a 16-bit multiplier.
_SCALE_TOLERANCE = 0.01


def check(program: Program) -> Iterator[Finding]:
    for op in program.ops.values():
        if op.kind in _CHECKS:
            with contextlib.suppress(*program.MALFORMED):
                yield from _CHECKS[op.kind](program, op)
    yield from _too_large(program)
    yield requirements(program)


def _custom(program: Program, op: Op) -> Iterator[Finding]:
    yield Finding("unpredictable", op.name, custom_message(op.attrs))


def _widened_table(program: Program, op: Op) -> Iterator[Finding]:
    table = program.site(op).constant("table")
    low, high = table[:-1:2], table[1::2]
    if program.version < "0.80" and np.array_equal(high, -(low < 0).astype(int)) and len(np.unique(low)) > 16:
        message = (
            "Every second entry of the table is 0 or -1, the sign of the one before: its entries were written as "
            f"int32 and are read as int16, so only the first {len(table[::2])} survive. Write the file again."
        )
        yield Finding("damaged", op.name, message, "warning")


def _wrong_scale(program: Program, op: Op) -> Iterator[Finding]:
    """After a product, the quantised types say what the scale must be."""
    product, scaling = program.producers[str(op.args["input"])], scaling_of(program.site(op))
    left, right = (declared(program, product.args[param]) for param in PRODUCTS[product.kind])
    if left and right and scaling and (result := declared(program, op.name)):
        wanted = left.scale * right.scale / result.scale
        found = float(scaling.scale.flat[np.argmax(abs(scaling.scale - wanted))])
        if abs(found / wanted - 1) > _SCALE_TOLERANCE:
            message = (
                f"{op.type} multiplies by {found:.4g}, which is {found / wanted:.3g} times what the types ask for: "
                f"{left.scale:.4g} × {right.scale:.4g} / {result.scale:.4g} = {wanted:.4g}. "
                "Check its multiplier and shift."
            )
            yield Finding("scale", op.name, message, "warning")


_CHECKS = {"CUSTOM": _custom, "TABLE": _widened_table, "RESCALE": _wrong_scale}


def _too_large(program: Program) -> Iterator[Finding]:
    for name, type_ in program.types.items():
        try:
            limits.check_shape(type_.static_shape or ())
        except EvalError as error:
            yield Finding("unsupported", program.node(name), str(error))
            return


def unwritten_variables(program: Program, inputs: Inputs) -> Iterator[Finding]:
    """A variable that has no first value, and was given none, must be written before it is read."""
    has_value = {*program.defaults, *inputs}
    for op in program.ops.values():
        if op.state and op.state[1] not in has_value:
            access, name = op.state
            has_value.add(name)
            if access == "read":
                message = f"{name} is read before it has a value, so a back end may give anything. Zeros are used here."
                yield Finding("unpredictable", op.name, message, "warning")
