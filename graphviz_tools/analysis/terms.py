"""The terms of a score and its filters, found by structure, because converters often lose their names."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..core.expr import Apply, Const, Expr
from ..core.families import Contraction, Elementwise, Reduction, ShapeOnly
from ..core.numbers import is_numeric
from ..core.ops import Op
from ..core.program import Program
from ..core.types import Array
from ..engine.trace import Trace
from .formulas.parts import Part, Parts, parts_in
from .formulas.printer import COMPARISONS
from .formulas.writing import Writer, edited_constants
from .scores import candidate_count

_MOST_PARTS = 4000
_WIDEST = 64
_LONGEST_LABEL = 56

Kind = Literal["sum", "function", "mul", "div", "extreme", "gate", "choice"]


@dataclass(frozen=True)
class Rule:
    """How one part of a score follows from others. A gate or a choice has its condition first."""

    kind: Kind
    operands: tuple[Part, ...]
    weights: tuple[float, ...] = ()
    offset: float = 0.0
    removes_when: bool = True
    """For a gate: the answer of its condition at which a fixed number replaces the other operand."""


@dataclass(frozen=True)
class Filter:
    part: Part
    removes_when: bool


@dataclass
class Sum:
    """A weighted sum of parts."""

    weights: dict[Part, float] = field(default_factory=dict)
    offset: float = 0.0

    def add(self, other: "Sum", factor: float = 1.0) -> "Sum":
        for part, weight in other.weights.items():
            self.weights[part] = self.weights.get(part, 0.0) + factor * weight
        self.offset += factor * other.offset
        return self


def weighted_sum(expr: Expr) -> Sum | None:
    """One op's tree as a weighted sum, if it is one but for rounding."""
    if isinstance(expr, Part):
        return Sum({expr: 1.0})
    if not isinstance(expr, Apply):
        is_number = isinstance(expr, Const) and is_numeric(expr.value) and expr.value.size == 1
        return Sum(offset=float(expr.value.flat[0])) if isinstance(expr, Const) and is_number else None
    args = [each for arg in expr.args if (each := weighted_sum(arg)) is not None]
    match expr.function if len(args) == len(expr.args) else None, args:
        case "add", _:
            total = Sum()
            for each in args:
                total.add(each)
            return total
        case "sub", [left, right]:
            return left.add(right, -1)
        case "neg", [only]:
            return Sum().add(only, -1)
        case "cast", [only] if str(expr.options.get("to")).startswith(("fp", "bf")):
            return only
        case "mul", [left, right] if not (left.weights and right.weights):
            return Sum().add(left, right.offset) if left.weights else Sum().add(right, left.offset)
        case "div", [left, right] if not right.weights and right.offset:
            return Sum().add(left, 1 / right.offset)
    return None


class Breakdown:
    """A score taken apart, back to its sub-scores or to whatever stands in for them."""

    def __init__(self, source: Program | Trace, name: str, column: int | None = None) -> None:
        self.writer = Writer(source)
        self._program = self.writer.program
        self._parts = Parts(self._program, None, edited_constants(source), _WIDEST, always_split=True)
        self._varying = _varying(self._program)
        self._anchors = set(self._program.labels) - {name} or self._joined()
        self._above = self._program.downstream(
            user.name for anchor in self._anchors for user in self._program.consumers.get(anchor, ())
        )
        self.root = Part(name, column)
        self.rules: dict[Part, Rule] = {}
        """Each part before its operands."""
        self.leaves: list[Part] = []
        self.filters: list[Filter] = []
        self.total = self.root
        """The part that the score is a filtered function of: where it branches out."""
        self._walk()

    def addends(self, is_whole: Callable[[Part], bool] = lambda part: False) -> Sum:
        """The terms whose sum is `total`. One that `is_whole` is not taken apart."""
        found = Sum({self.total: 1.0})
        for part, rule in self.rules.items():
            if rule.kind == "sum" and part in found.weights and not is_whole(part):
                inner = Sum(dict(zip(rule.operands, rule.weights, strict=True)), rule.offset)
                found.add(inner, found.weights.pop(part))
        found.weights = dict(sorted(found.weights.items(), key=lambda each: self._parts.depth(each[0])))
        return found

    def pins(self) -> dict[str, str]:
        """The computed terms and filters that the sub-score table does not show by itself, each with its label."""
        program = self._program
        parts = [*self.addends().weights, *self.leaves, *(each.part for each in self.filters)]
        return {
            part.name: self.label(part)
            for part in parts
            if part.column is None and part.name in self._varying
            if part.name in program.producers and part.name not in program.watched
        }

    def label(self, part: Part) -> str:
        """A part's name if a person gave it one, and else its formula if that is short."""
        names = self.writer.names
        if part.name not in self._program.producers or (part.column is None and self._program.is_authored(part.name)):
            return names.part(part)
        formula = str(self.writer.formula(part.name, part.column))
        return formula if len(formula) <= _LONGEST_LABEL else names.part(part)

    def conditions(self, rule: Rule) -> list[Filter]:
        """The tests of a gate, any one of which removes a candidate."""
        found, stack = [], [Filter(rule.operands[0], rule.removes_when)]
        while stack:
            each = stack.pop()
            tree = None if each.part.name in self._program.labels else self._parts.define(each.part)
            linear = None if tree is None else weighted_sum(tree)
            operands = [] if tree is None else list(parts_in(tree))
            function = tree.function if isinstance(tree, Apply) else ""
            is_plain = isinstance(tree, Apply) and all(isinstance(arg, Part) for arg in tree.args)
            if function == "not" or (linear and (list(linear.weights.values()), linear.offset) == ([-1], 1)):
                inner = [Filter(operands[0], not each.removes_when)] if is_plain or linear else []
            elif isinstance(tree, Part) or (is_plain and function in ("cast", "or" if each.removes_when else "and")):
                inner = [Filter(operand, each.removes_when) for operand in operands]
            else:
                inner = []
            stack += reversed(inner)
            found += [] if inner else [each]
            if len(found) > _WIDEST:
                return [Filter(rule.operands[0], rule.removes_when)]
        return list(dict.fromkeys(found))

    def _walk(self) -> None:
        waiting, seen, is_trunk = [(0, 0, "", self.root)], {self.root}, True
        while waiting:
            part = heapq.heappop(waiting)[-1]
            goes_on = len(seen) < _MOST_PARTS and part.name in self._varying
            rule = self._rule(part, is_trunk) if goes_on else None
            if is_trunk:
                self.total = part
            if rule is None or not (is_trunk or self._is_inner(part, rule)):
                self.leaves.append(part)
                continue
            self.rules[part] = rule
            operands = rule.operands[1:] if rule.kind in ("gate", "choice") else rule.operands
            if is_trunk and rule.kind == "gate":
                self.filters += self.conditions(rule)
            is_trunk = is_trunk and len(operands) == 1
            for operand in set(operands) - seen:
                seen.add(operand)
                order, column, name = self._parts.depth(operand)
                heapq.heappush(waiting, (-order, -column, name, operand))
        self.leaves.reverse()

    def _is_inner(self, part: Part, rule: Rule) -> bool:
        """Whether a part, past where the score branches out, is only a step between the terms and the score."""
        if part.name in self._anchors:
            return False
        if self._program.node(part.name) in self._above or part.column is not None:
            return True
        family = self._program.site(self._parts.op(part.name)).definition.family
        is_named = self._program.is_authored(part.name)
        return rule.kind == "sum" and not is_named and not isinstance(family, Contraction | Reduction)

    def _rule(self, part: Part, is_trunk: bool) -> Rule | None:
        tree = self._parts.define(part)
        if tree is None or any(self._program.types[each.name].kind == "object" for each in parts_in(tree)):
            return None
        if (linear := weighted_sum(tree)) is not None:
            return Rule("sum", tuple(linear.weights), tuple(linear.weights.values()), linear.offset)
        if not isinstance(tree, Apply):
            return None
        varying = [arg if isinstance(arg, Part) and arg.name in self._varying else None for arg in tree.args]
        is_flat = not any(isinstance(arg, Apply) for arg in tree.args)
        match tree.function if is_flat else "", varying:
            case "select", [Part() as test, Part() as one, Part() as other]:
                return Rule("choice", (test, one, other))
            case ("select", [Part() as test, None, Part() as kept] | [Part() as test, Part() as kept, None]):
                return Rule("gate", (test, kept), removes_when=varying[1] is None)
            case "mul", [Part() as one, Part() as other]:
                if is_trunk and self._is_mask(one) != self._is_mask(other):
                    return Rule("gate", (one, other) if self._is_mask(one) else (other, one), removes_when=False)
                return Rule("mul", (one, other))
            case "div", [Part() as one, Part() as other]:
                return Rule("div", (one, other))
            case (("min" | "max"), [Part() as one, Part() as other]):
                return Rule("extreme", (one, other))
        sources = {each for each in parts_in(tree) if each.name in self._varying}
        is_cellwise = isinstance(self._program.site(self._parts.op(part.name)).definition.family, Elementwise)
        # A softmax over the candidates is no function of one of them, but it keeps their order.
        keeps_order = tree.function in ("softmax", "reshape") and part.column is None
        is_test = self._program.types[part.name].element == "bool"
        return (
            Rule("function", tuple(sources))
            if len(sources) == 1 and (is_cellwise or keeps_order) and not is_test
            else None
        )

    def _is_mask(self, part: Part) -> bool:
        """Whether a part is a truth value, or 1 minus one."""
        while self._program.types[part.name].element != "bool":
            tree = self._parts.define(part)
            if isinstance(tree, Apply) and tree.function in (*COMPARISONS, "and", "or", "not"):
                break
            linear = None if tree is None else weighted_sum(tree)
            if linear is None or (list(linear.weights.values()), linear.offset) not in (([1], 0), ([-1], 1)):
                return False
            part = next(iter(linear.weights))
        return True

    def _joined(self) -> set[str]:
        """The single columns that are joined into a table: the sub-scores of a program that names none."""
        trees = (self._parts.formula(op.name) for op in self._program.ops.values() if _is_variadic(self._program, op))
        return {
            part.name
            for tree in trees
            if isinstance(tree, Apply) and tree.function in ("concat", "stack")
            for part in parts_in(tree)
            if sum(size != 1 for size in self._program.types[part.name].shape or (None, None)) < 2
        }


def _is_variadic(program: Program, op: Op) -> bool:
    return bool(op.results) and bool(program.definition(op).variadic)


def _varying(program: Program) -> set[str]:
    """The values that follow from the cells of an input."""
    varying = set(program.types) - set(program.producers)
    for op in program.ops.values():
        family = program.definition(op).family
        measured = family.measured if isinstance(family, ShapeOnly) else ()
        if op.blocks or op.state or any(name in varying and param not in measured for param, name in op.reads()):
            varying.update(op.results)
    return varying


def by_candidate(trace: Trace, part: Part) -> Array | None:
    """A part's number for each candidate, unknown ones masked; None if it is no such thing."""
    value, rows = trace.peek(part.name), candidate_count(trace)
    value = np.asarray(value) if isinstance(value, float | int | np.generic) else value
    if not is_numeric(value):
        return None
    cells = (value if part.column is None else value[..., part.column]).reshape(-1)
    return cells if cells.size == rows else cells.repeat(rows) if cells.size == 1 else None


def number_of(trace: Trace, part: Part, row: int) -> float | None:
    """As `by_candidate`, for one. What is unknown is NaN."""
    if (cells := by_candidate(trace, part)) is None:
        return None
    return math.nan if cells[row] is np.ma.masked else float(cells[row])


def is_supplied(trace: Trace, part: Part, rule: Rule, rows: Sequence[int]) -> bool:
    """Whether a part is known for some candidates although what it is computed from is not."""

    def is_known(each: Part) -> bool:
        cells = by_candidate(trace, each)
        return cells is not None and not np.ma.getmaskarray(cells)[list(rows)].any()

    return rule.kind not in ("gate", "choice") and is_known(part) and not all(map(is_known, rule.operands))


def fired(trace: Trace, filters: list[Filter], row: int) -> list[Filter]:
    """The filters that remove a candidate."""
    known = ((each, by_candidate(trace, each.part)) for each in filters)
    return [
        each
        for each, cells in known
        if cells is not None and cells[row] is not np.ma.masked and bool(cells[row]) == each.removes_when
    ]


def score_terms(program: Program) -> list[str]:
    """The names of the score's terms and filters, found by structure. Pass them as `pins=` or `sub_scores=`."""
    return [] if program.score is None else list(Breakdown(program, program.score).pins())
