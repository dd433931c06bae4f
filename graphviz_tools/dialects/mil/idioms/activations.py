"""GELU and softmax, as people write them by hand."""

from collections.abc import Iterator

import numpy as np

from ....core.definitions import OpDef
from ....core.expr import Expr, apply
from ....core.families import Elementwise
from ....core.idioms import Capture, Either, Idiom, Made, Match, Pattern
from ....core.ops import Op
from ....core.program import Program
from ....core.sites import Site
from ..ops.activations import gelu
from ..ops.reductions import Lanes
from .patterns import Reduced
from .replay import axes_of, replay, run_members

_GELU_MODES = {"erf": "EXACT", "tanh": "TANH_APPROXIMATION", "sigmoid": "SIGMOID_APPROXIMATION"}
_ARITHMETIC = ("add", "mul", "real_div", "pow", "square")
_MOST_MEMBERS = 10
_PROBES = np.array([-12, -3, -2, -1, -0.5, 0, 0.25, 0.75, 1.5, 2.5, 12], np.float32)
# Room for constants that were rounded to fp16.
_PROBE_TOLERANCE = 1e-3


def _curve_of_one_value(program: Program, last: Op) -> tuple[list[Op], str, str] | None:
    """Arithmetic on one value and numbers around one S-shaped function: its ops, that value and that function."""
    members: list[Op] = []
    waiting, curves = {last.name}, []
    while waiting and len(members) < _MOST_MEMBERS:
        name = max(waiting, key=lambda each: program.order[program.node(each)])
        op = program.producers.get(name)
        if op is None or not (op.kind in _ARITHMETIC or op.kind in _GELU_MODES):
            return None
        members.insert(0, op)
        curves += [op.kind] if op.kind in _GELU_MODES else []
        waiting = (waiting - {name}) | {read for _, read in op.reads() if not program.is_constant(read)}
        if curves and len(waiting) == 1:
            return members, waiting.pop(), curves[0]
    return None


def _match_gelu(program: Program, last: Op) -> Iterator[Match]:
    """The factors come in every order and grouping, so a candidate is tried on a few numbers."""
    if (found := _curve_of_one_value(program, last)) is None:
        return
    members, x, curve = found
    operands = [operand for member in members for operand in member.args.values() if not isinstance(operand, tuple)]
    if any(program.is_constant(operand) and program.type_of(operand).cells != 1 for operand in operands):
        return
    result, expected = run_members(program, members, {x: _PROBES})[1], gelu(_PROBES, _GELU_MODES[curve])
    if np.allclose(result, expected, _PROBE_TOLERANCE, _PROBE_TOLERANCE):
        yield Match(tuple(members), {"x": x})


GELU = Idiom("gelu", ("mul", "real_div"), _match_gelu, OpDef(replay, Elementwise("gelu(x)")))

_X = Capture("x")


def _shares(powers: Pattern) -> Pattern:
    return Made("real_div", x=powers, y=Reduced("reduce_sum", powers))


def _less_its_maximum(inner: Pattern) -> Pattern:
    return Made("sub", x=inner, y=Reduced("reduce_max", inner))


def _softmax_formula(site: Site) -> Expr:
    rank = len(site.type("x").shape or ())
    return apply("softmax", site.expr("x"), axes=tuple(axis + rank for axis in axes_of(site)))


SOFTMAX = Idiom(
    "softmax",
    ("real_div", "exp"),
    Either(
        _shares(Made("exp", x=_less_its_maximum(_X))),
        _shares(Made("exp", x=_X)),
        Made("exp", x=Made("sub", x=_X, y=Reduced("reduce_log_sum_exp", _X))),
    ),
    OpDef(replay, Lanes(_softmax_formula, axes_of)),
)
