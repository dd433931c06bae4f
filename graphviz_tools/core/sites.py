"""An op in its context: before a run (Site) and during one (Call)."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import EvalError
from .expr import Const, Expr, Value
from .numbers import widen
from .ops import Literal, Op, Operand, operands_of
from .types import Array, Type

if TYPE_CHECKING:
    from .definitions import OpDef
    from .families import Masks, Terms
    from .inputs import Inputs
    from .program import Program


@dataclass(slots=True)
class Site:
    """What is known about an op without running anything. Checks and formulas read it."""

    program: Program
    op: Op
    definition: OpDef

    @property
    def result(self) -> Type:
        return self.op.types[0]

    def types(self, param: str) -> tuple[Type, ...]:
        """The type of each operand given for `param`; none if the file left it out."""
        return tuple(self.program.type_of(operand) for operand in operands_of(self.op.args.get(param, ())))

    def type(self, param: str) -> Type:
        if types := self.types(param):
            return types[0]
        raise EvalError(f"{self.op.type} has no operand {param!r}.")

    def constant(self, param: str) -> Any:
        """The widened value of `param` if it is constant, its default if left out, and otherwise None."""
        argument = self.op.args.get(param)
        if argument is None:
            return self.definition.defaults.get(param)
        return None if isinstance(argument, tuple) else widen(self.program.constant(argument))

    def exprs(self, param: str) -> tuple[Expr, ...]:
        if param in self.op.args:
            return tuple(map(self._expr, operands_of(self.op.args[param])))
        default = self.definition.defaults.get(param)
        return () if default is None else (Const(np.asarray(default)),)

    def expr(self, param: str) -> Expr:
        if exprs := self.exprs(param):
            return exprs[0]
        raise EvalError(f"{self.op.type} has no operand {param!r}.")

    def formula(self, result: int = 0) -> Expr:
        return self.definition.family.formula(self, result)

    def _expr(self, operand: Operand) -> Expr:
        return Const(self.program.constant(operand)) if isinstance(operand, Literal) else Value(operand)


@dataclass(slots=True)
class Call(Site):
    """One execution of an op. An op's function receives it if its first parameter is named `call`."""

    args: dict[str, Any]
    """Operand values by parameter, as the op's function receives them."""
    turn: tuple[int, ...] = ()
    """For each enclosing block, outermost first, how many times its owner had entered it before."""
    seed: int = 0
    inputs: Inputs | None = None
    """The run's inputs, for what came with them."""
    reports: list[tuple[str, str]] = field(default_factory=list)

    def __getitem__(self, param: str) -> Any:
        """An operand's value, or its default."""
        return self.args[param] if param in self.args else self.definition.defaults[param]

    def report(self, kind: str, message: str) -> None:
        """Make a finding at this op, and go on. Raise EvalError instead if there is no result to give."""
        self.reports.append((kind, message))

    def rng(self) -> np.random.Generator:
        """Random numbers that depend only on the run's seed, this node and the loop's turn."""
        return np.random.default_rng([self.seed, zlib.crc32(self.op.name.encode()), *self.turn])

    def evaluate(self, **replaced: Any) -> tuple[Any, ...]:
        """The op's unrounded results, with some operands replaced."""
        call = Call(self.program, self.op, self.definition, self.args | replaced, self.turn, self.seed, self.inputs)
        with np.errstate(all="ignore"):
            return self.definition.apply(call)

    def depends(self, cells: Array, result: int = 0) -> Masks:
        """The operand cells behind the result cells that are true in `cells`."""
        return self.definition.depends(self, cells, result)

    def terms(self, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        """What each operand cell contributes to one cell of a reduction or contraction; empty for other ops."""
        return self.definition.terms(self, index, result)

    def operands(self, masks: Masks) -> Iterator[tuple[str, Operand, Array]]:
        """Pair each mask from `depends` with its parameter and operand."""
        for param, mask in masks.items():
            if param in self.op.args:
                each = mask if isinstance(mask, tuple) else (mask,)
                for operand, cells in zip(operands_of(self.op.args[param]), each, strict=True):
                    yield param, operand, cells
