"""A select that is written as arithmetic, `a*c + b*(1-c)`, so that the branch not taken can spoil the result."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.expr import Apply, Const, Expr, Value
from ...core.findings import Finding
from ...core.numbers import is_numeric
from ...core.program import Program
from ...core.types import Array
from ...core.values import Labelled
from ..differences import numbers
from ..formulas.printer import expression_text
from .drift import row_numbers
from .meaning import COMPARISONS, formula, main_function
from .runs import Runs
from .wording import candidates

_TRUTHS = COMPARISONS | {"and", "or", "xor", "not", "isnan", "any", "all"}


class Blend(NamedTuple):
    name: str
    condition: Expr
    taken: Expr
    """The result where the condition is 1."""
    other: Expr


def find_blends(program: Program) -> list[Blend]:
    trees = _Trees(program)
    sums = (op for op in program.ops.values() if op.results and op.name not in program.constants)
    blends = (trees.blend(op.name) for op in sums if main_function(program, op) == "add" and program.affects(op.name))
    return [blend for blend in blends if blend]


def blend_finding(runs: Runs, blend: Blend, names_rows: bool = True) -> Finding:
    """A warning if the run shows the harm, and else a note."""
    program = runs.program
    c, a, b = (expression_text(part, lambda value: program.shown[value.name]) for part in blend[1:])
    message = (
        f"This select is written as a*c + b*(1-c), with a = {a}, b = {b} and c = {c}. A NaN or inf in the branch not "
        "taken spoils the result, since 0 × inf and 0 × NaN are NaN."
    )
    cells = _spoiled(runs, blend)
    if cells.any():
        rows = runs.rows(cells)
        message += f" It does so{candidates(runs, rows if names_rows else None) or ' here'}. Use a real select."
        return Finding("nan", blend.name, message, "warning", rows=row_numbers(rows))
    return Finding("nan", blend.name, message + " Use a real select.", "note")


def _spoiled(runs: Runs, blend: Blend) -> Array:
    """The cells that are NaN although the branch that was taken is not."""

    def read(part: Expr) -> Array:
        value = runs.declared.peek(part.name) if isinstance(part, Value) else getattr(part, "value", None)
        if isinstance(value, Labelled):
            return np.array([value.cells[key] for key in sorted(value.cells)])
        return np.asarray(np.nan) if (plain := numbers(np.asanyarray(value))) is None else plain

    result, *parts = map(read, (Value(blend.name), *blend[1:]))
    try:
        condition, taken, other = (np.broadcast_to(part, result.shape) for part in parts)
    except ValueError:
        return np.zeros((), bool)
    return np.asarray(np.isnan(result) & np.isin(condition, (0, 1)) & ~np.isnan(np.where(condition, taken, other)))


class _Trees:
    """Reads formulas across ops, past casts and reshapes."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def blend(self, name: str) -> Blend | None:
        products = [self._args(term, "mul") for term in self._args(Value(name), "add")]
        for first, second in itertools.permutations(products, 2):
            for (taken, condition), (other, rest) in itertools.product(_both_ways(first), _both_ways(second)):
                if self._is_complement(rest, condition) and self._is_switch(condition):
                    return Blend(name, condition, taken, other)
        return None

    def _plain(self, expr: Expr) -> tuple[Expr, Expr]:
        """What `expr` is a copy of, and how that is computed."""
        while True:
            is_computed = isinstance(expr, Value) and not self._program.is_constant(expr.name)
            op = self._program.producers.get(expr.name) if isinstance(expr, Value) and is_computed else None
            match formula(self._program, op) if op else expr:
                case Apply("cast" | "identity" | "reshape" | "tile", [inner, *_]):
                    expr = inner
                case Value() as inner if op:
                    expr = inner
                case definition:
                    return expr, definition

    def _args(self, expr: Expr, function: str) -> tuple[Expr, ...]:
        definition = self._plain(expr)[1]
        return definition.args if isinstance(definition, Apply) and definition.function == function else ()

    def _same(self, one: Expr, other: Expr, depth: int = 3) -> bool:
        """Whether they are one value, or are computed alike, as where a condition is written out twice."""
        (one, one_tree), (other, other_tree) = self._plain(one), self._plain(other)
        if one == other:
            return True
        if isinstance(one_tree, Apply) and isinstance(other_tree, Apply):
            heads = [(tree.function, len(tree.args), repr(tree.options)) for tree in (one_tree, other_tree)]
            pairs = zip(one_tree.args, other_tree.args, strict=False)
            return depth > 0 and heads[0] == heads[1] and all(self._same(*pair, depth - 1) for pair in pairs)
        value, other_value = self._constant(one), self._constant(other)
        return value is not None and other_value is not None and np.array_equal(value, other_value)

    def _constant(self, expr: Expr) -> Array | None:
        expr = self._plain(expr)[0]
        value = expr.value if isinstance(expr, Const) else None
        if isinstance(expr, Value) and self._program.is_constant(expr.name):
            value = self._program.small_constant(expr.name)
        value = np.asarray(value)
        return value if is_numeric(value) else None

    def _is_among(self, expr: Expr, numbers: tuple[int, ...]) -> bool:
        return (value := self._constant(expr)) is not None and bool(np.isin(value, numbers).all())

    def _is_complement(self, rest: Expr, condition: Expr) -> bool:
        match self._plain(rest)[1]:
            case Apply("sub", [one, subtracted]):
                return self._is_among(one, (1,)) and self._same(subtracted, condition)
            case Apply("not", [negated]):
                return self._same(negated, condition)
        return False

    def _is_switch(self, condition: Expr) -> bool:
        """Whether it may be just 0 or 1. A computed fraction, such as a gate, makes a blend that is meant as one."""
        source, definition = self._plain(condition)
        if isinstance(source, Value) and self._program.types[source.name].element == "bool":
            return True
        match definition:
            case Apply("select", [_, yes, no]):
                return self._is_among(yes, (0, 1)) and self._is_among(no, (0, 1))
            case Apply("slice" | "gather", [whole, *_]):
                return self._is_switch(whole)
            case Apply(function):
                return function in _TRUTHS
            case Value(name) if name in self._program.body.params:
                return True
        return self._is_among(condition, (0, 1))


def _both_ways(factors: tuple[Expr, ...]) -> Iterator[tuple[Expr, ...]]:
    return itertools.permutations(factors) if len(factors) == 2 else iter(())
