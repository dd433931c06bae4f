"""The real values that integers stand for.

MLIR's quantised types state them. A cast next to a multiplication by a constant shows them where a graph quantises
its inputs or dequantises its outputs. From there they follow through the ops that keep or rescale them.
"""

import contextlib
import weakref
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.ops import Argument, Op
from ...core.program import Program
from .elements import QuantisedType
from .ops.conversion import scaling_of

PRODUCTS = {
    **dict.fromkeys(
        ("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D", "FULLY_CONNECTED"), ("input", "weight")
    ),
    "MATMUL": ("a", "b"),
}
"""The two factors of each op that accumulates products."""

# The operands that mean the same as the result.
_KEEPING = {
    **dict.fromkeys(("IDENTITY", "CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE"), ("input1",)),
    **dict.fromkeys(("CLAMP", "MAX_POOL2D", "REDUCE_MAX", "REDUCE_MIN"), ("input",)),
    **dict.fromkeys(("MAXIMUM", "MINIMUM"), ("input1", "input2")),
    "SELECT": ("input2", "input3"),
    "GATHER": ("values",),
}
# The same, but only where the zero point is 0.
_SUMMING = {"ADD": ("input1", "input2"), "SUB": ("input1", "input2"), "REDUCE_SUM": ("input",)}


class Quantisation(NamedTuple):
    scale: float
    zero_point: float


Known = dict[str, Quantisation]
_known: weakref.WeakKeyDictionary[Program, Known] = weakref.WeakKeyDictionary()


def declared(program: Program, operand: Argument | None) -> Quantisation | None:
    type_ = program.types[operand] if isinstance(operand, str) else None
    return Quantisation(type_.scale, type_.zero_point) if isinstance(type_, QuantisedType) and type_.scale else None


def quantisations(program: Program) -> Known:
    if program not in _known:
        known = {name: each for name in program.types if (each := declared(program, name))}
        ops = [op for op in program.ops.values() if len(op.results) == 1 and op.types[0].is_integer]
        casts = [op for op in program.ops.values() if op.kind == "CAST"]
        for infer, order in ((_at_cast, casts), (_forward, ops), (_backward, ops[::-1]), (_forward, ops)):
            for op in order:
                with contextlib.suppress(*program.MALFORMED):
                    for name, quantisation in infer(program, op, known):
                        if 0 < quantisation.scale < np.inf:
                            known.setdefault(name, quantisation)
        _known[program] = known
    return _known[program]


def _with_number(program: Program, op: Op | None, kind: str) -> tuple[str, float] | None:
    """If `op` combines a value with one constant number in this way, that value and number."""
    if op is None or op.kind != kind:
        return None
    for value, other in (("input1", "input2"), ("input2", "input1"))[: 1 if kind == "SUB" else 2]:
        name, operand = op.args[value], op.args[other]
        number = program.small_constant(operand) if isinstance(operand, str) else None
        if isinstance(name, str) and number is not None and number.size == 1:
            return name, float(number.item())
    return None


def _only_consumer(program: Program, op: Op | None) -> Op | None:
    consumers = program.consumers.get(op.name, ()) if op else ()
    return consumers[0] if len(consumers) == 1 else None


def _at_cast(program: Program, op: Op, known: Known) -> Iterator[tuple[str, Quantisation]]:
    source = str(op.args["input"])
    if program.types[source].is_float and op.types[0].is_integer:
        source, zero_point = _with_number(program, program.producers.get(source), "ADD") or (source, 0)
        if scaled := _with_number(program, program.producers.get(source), "MUL"):
            yield op.name, Quantisation(1 / scaled[1], zero_point)
    elif program.types[source].is_integer and op.types[0].is_float:
        consumer = _only_consumer(program, op)
        if shifted := _with_number(program, consumer, "SUB"):
            consumer = _only_consumer(program, consumer)
        if scaled := _with_number(program, consumer, "MUL"):
            yield source, Quantisation(scaled[1], shifted[1] if shifted else 0)


def _operands(op: Op, params: tuple[str, ...]) -> list[str]:
    return [name for param, name in op.reads() if param in params]


def _forward(program: Program, op: Op, known: Known) -> Iterator[tuple[str, Quantisation]]:
    if op.kind in _KEEPING or op.kind in _SUMMING:
        names = _operands(op, _KEEPING.get(op.kind) or _SUMMING[op.kind])
        first, *rest = [known[name] for name in names if name in known or name not in program.constants]
        if all(np.allclose(first, other, 1e-6, 0) for other in rest) and not (op.kind in _SUMMING and first.zero_point):
            yield op.name, first
    elif op.kind in PRODUCTS:
        left, right = (known[name] for name in _operands(op, PRODUCTS[op.kind]))
        yield op.name, Quantisation(left.scale * right.scale, 0)
    elif op.kind == "RESCALE" and (scaling := scaling_of(program.site(op))) and scaling.scale.size == 1:
        scale = known[str(op.args["input"])].scale / scaling.scale.item()
        yield op.name, Quantisation(scale, scaling.output.zero_point)


def _backward(program: Program, op: Op, known: Known) -> Iterator[tuple[str, Quantisation]]:
    result = known[op.name]
    if op.kind in _KEEPING or (op.kind in _SUMMING and not result.zero_point):
        yield from ((name, result) for name in _operands(op, _KEEPING.get(op.kind) or _SUMMING[op.kind]))
    elif op.kind == "RESCALE" and (scaling := scaling_of(program.site(op))) and scaling.scale.size == 1:
        yield str(op.args["input"]), Quantisation(result.scale * scaling.scale.item(), scaling.input.zero_point)
