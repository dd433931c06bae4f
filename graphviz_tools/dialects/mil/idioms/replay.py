"""An idiom comes in many variants, so its value and its cells' dependence are taken from its own members."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.expr import Expr, apply
from ....core.families import Family, Masks, Terms
from ....core.numbers import widen
from ....core.ops import Op, Operand, operands_of
from ....core.program import Program
from ....core.sites import Call, Site
from ....core.types import Array
from .patterns import is_reduction, reduced_axes


def run_members(program: Program, members: Iterable[Op], given: Mapping[Any, Any]) -> tuple[list[Call], Array]:
    """Each member's call, and the last one's result. `given` has operands' values. Nothing is rounded."""
    values, calls = dict(given), []

    def read(operand: Operand, widens: bool) -> Any:
        value = values[operand] if operand in values else program.constant(operand)
        return widen(value) if widens else value

    for member in members:
        definition = program.definition(member)
        args = {
            param: read(operands_of(argument)[0], definition.family.widens)
            for param, argument in member.args.items()
            if definition.accepts(param)
        }
        calls.append(Call(program, member, definition, args))
        values[member.name] = np.asarray(calls[-1].evaluate()[0])
    return calls, values[calls[-1].op.name]


def _replayed(call: Call) -> tuple[list[Call], Array]:
    given = {call.op.args[param]: value for param, value in call.args.items()}
    return run_members(call.program, call.program.folds[call.op.name].members, given)


def replay(call: Call, **operands: Array) -> Array:
    return _replayed(call)[1]


@dataclass(frozen=True)
class Composition(Family):
    """A result cell depends on the cells that the members lead back to."""

    name = "composition"
    exact = True

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        reached: dict[Any, Array] = {call.op.name: cells}
        for member in reversed(_replayed(call)[0]):
            if member.op.name in reached:
                for _, operand, mask in member.operands(member.depends(reached[member.op.name])):
                    reached[operand] = np.asarray(reached[operand] | mask) if operand in reached else mask
        return {param: reached.get(call.op.args[param], np.zeros(call[param].shape, bool)) for param in call.args}

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        """Those of the last member, with the cells of such factors as are operands of the whole."""
        last = _replayed(call)[0][-1]
        params = {operand: param for param, operand in call.op.args.items()}
        outer = {inner: params[operand] for inner, operand in last.op.args.items() if operand in params}
        return [
            Terms(each.values, {outer[inner]: cells for inner, cells in each.cells.items() if inner in outer})
            for each in last.terms(index)
            if not outer.keys().isdisjoint(each.cells)
        ]


def axes_of(site: Site) -> tuple[int, ...]:
    """The axes that a fold's reductions run over, counted from the end."""
    program = site.program
    reduction = next(member for member in program.folds[site.op.name].members if is_reduction(member.kind))
    return reduced_axes(program.site(reduction))


def over_lanes(*params: str) -> Composition:
    """The family of an idiom that reduces. Its formula is a call that names the axes, unless it is just the last."""

    def formula(site: Site) -> Expr:
        axes = axes_of(site)
        args = [expr for param in params for expr in site.exprs(param)]
        return apply(site.op.kind, *args) if axes == (-1,) else apply(site.op.kind, *args, axes=axes)

    return Composition(formula)
