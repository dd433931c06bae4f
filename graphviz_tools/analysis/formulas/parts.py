"""What a value, or one column of it, is in terms of its operands.

Programs work on tables and then cut columns out of them, while people think of each feature by itself. So a column is
followed back through the ops that keep columns apart. What changes no number (a squeeze, a widening cast) is left out.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from ...core.expr import Apply, Const, Expr, Value, apply, walk
from ...core.families import Contraction, Elementwise
from ...core.numbers import is_numeric
from ...core.ops import Op, operands_of
from ...core.program import SMALL_CELLS, Program
from ...core.types import Shape, Type, integer_range, shape_text
from .calls import op_formula
from .printer import LISTED_CELLS, constant_text

_JOINED_BY = {"sum": "add", "mean": "add", "prod": "mul", "any": "or", "all": "and", "reduce_max": "max",
              "reduce_min": "min"}  # fmt: skip
_LISTED_COLUMNS = 4
_LONGEST_LISTED = 40
"""Weights that take more characters than this go by their name."""


@dataclass(frozen=True)
class Part(Value):
    """A value, or one column of it: a position on its last axis."""

    column: int | None = None


def parts_in(expr: Expr) -> Iterator[Part]:
    return (each for each in walk(expr) if isinstance(each, Part))


def substituted(expr: Expr, change: Callable[[Any], Expr]) -> Expr:
    """One op's tree with each leaf changed."""
    if isinstance(expr, Apply):
        return Apply(expr.function, tuple(substituted(arg, change) for arg in expr.args), expr.options)
    return change(expr)


def keeps_every_value(source: Type, target: Type) -> bool:
    """Whether a cast between these types is sure to lose nothing."""
    if source.element in ("bool", target.element):
        return True
    if source.is_integer:
        low, high = integer_range(source.element)
        if target.is_float:
            return bool(max(-low, high) <= 2 ** (ml_dtypes.finfo(target.dtype).nmant + 1))
        if not target.is_integer:
            return False
        least, most = integer_range(target.element)
        return least <= low and high <= most
    return source.is_float and target.element in ("fp32", "fp64") and source.dtype.itemsize < target.dtype.itemsize


def _long_axes(shape: Shape) -> list[int | None]:
    return [size for size in shape if size != 1]


class Parts:
    def __init__(
        self,
        program: Program,
        features: Mapping[str, tuple[str, ...]] | None = None,
        edited: Mapping[str, Any] | None = None,
        widest: int = 16,
        always_split: bool = False,
    ) -> None:
        """Sums over up to `widest` columns are split into their terms: always, or where those have names of their own.

        `edited` holds constants that are not as the file has them.
        """
        self.program = program
        self._features, self._edited = features or {}, edited or {}
        self._widest, self._always_split = widest, always_split
        self._formulas: dict[str, Expr | None] = {}
        self._definitions: dict[Part, Expr | None] = {}

    def define(self, part: Part) -> Expr | None:
        """A tree whose leaves are parts and small constants; None for an input, a block's argument or a weight."""
        if part not in self._definitions:
            expr = part if part.name in self.program.constants else self._narrowed(part)
            inlined = None if expr is None else substituted(expr, self._inlined)
            self._definitions[part] = None if inlined == part else inlined
        return self._definitions[part]

    def stands_apart(self, part: Part) -> bool:
        """Whether a column has a formula of its own, other than as a slice of the whole value."""
        tree = self.define(part)
        return tree is None or Part(part.name) not in parts_in(tree)

    def depth(self, part: Part) -> tuple[int, int, str]:
        """Sorts each part after those that define it."""
        return self.program.order[self.program.node(part.name)], -1 if part.column is None else part.column, part.name

    def op(self, name: str) -> Op:
        """The op behind a computed value; an idiom counts as one."""
        op = self.program.producers[name]
        return self.program.folds[op.name].op if op.name in self.program.folds else op

    def width(self, name: str) -> int | None:
        """The number of columns, if the value is a table: one long axis at most before the last."""
        type_ = self.program.types[name]
        shape = type_.shape or ()
        return shape[-1] if type_.kind != "object" and len(shape) > 1 and len(_long_axes(shape[:-1])) < 2 else None

    def formula(self, name: str) -> Expr | None:
        """The formula of a computed value's op, as its family gives it, over whole values."""
        if name not in self._formulas:
            is_computed = name in self.program.producers and name not in self.program.constants
            self._formulas[name] = self._read_formula(name) if is_computed else None
        return self._formulas[name]

    def _read_formula(self, name: str) -> Expr:
        op = self.op(name)
        expr = op_formula(self.program, op, op.results.index(name))
        return substituted(expr, lambda leaf: Part(leaf.name) if isinstance(leaf, Value) else leaf)

    def _narrowed(self, part: Part) -> Expr | None:
        if (expr := self.formula(part.name)) is None:
            return None
        try:
            simpler = self._simpler(part, expr)
        except self.program.MALFORMED:
            simpler = None
        if simpler is not None:
            return simpler
        shape = self.program.types[part.name].shape or ()
        if part.column is not None:
            return apply("slice", Part(part.name), index=(*[slice(None)] * (len(shape) - 1), part.column))
        if isinstance(expr, Apply) and expr.function == "reshape" and shape and not expr.options:
            return apply("reshape", *expr.args, shape=shape_text(shape))
        return expr

    def _simpler(self, part: Part, expr: Expr) -> Expr | None:
        family = self.program.site(op := self.op(part.name)).definition.family
        result = self.program.types[part.name]
        match expr:
            case Part() as source:
                return self._column(source, part.column)
            case Apply("identity", [Part() as source]):
                return self._column(source, part.column)
            case Apply("cast", [Part() as source]) if keeps_every_value(self.program.types[source.name], result):
                return self._column(source, part.column)
            case Apply("reshape", [Part() as source]) if self._only_squeezes(source.name, part):
                return self._column(source, part.column)
            case Apply("slice" | "gather", [Part() as source, *_]):
                return self._cut(part, source, expr)
            case Apply("concat" | "stack") if part.column is not None:
                return self._piece(part, expr)
            case Apply("linear" | "matmul"):
                return self._weighted(part, expr)
            case Apply(function, [Part() as source]) if function in _JOINED_BY and part.column is None:
                return self._reduced(source, expr)
        if isinstance(family, Elementwise) and family.axis is None and part.column is not None:
            tables = {operand for param in family.whole for operand in operands_of(op.args.get(param, ()))}

            def is_table(leaf: Expr) -> bool:
                if isinstance(leaf, Const):
                    return bool(family.whole) and np.shape(leaf.value)[-1:] != (self.width(part.name),)
                return isinstance(leaf, Part) and leaf.name in tables

            return substituted(expr, lambda leaf: leaf if is_table(leaf) else self._column(leaf, part.column))
        return None

    def _column(self, leaf: Expr, column: int | None) -> Expr:
        """What a leaf gives to one column of a result that it is broadcast to."""
        if column is None:
            return leaf
        if isinstance(leaf, Const):
            return leaf if np.shape(leaf.value)[-1:] in ((), (1,)) else Const(leaf.value[..., column])
        if not isinstance(leaf, Part) or (shape := self.program.types[leaf.name].shape) is None:
            raise ValueError("The columns of this operand are not known.")
        return leaf if shape[-1:] in ((), (1,)) else Part(leaf.name, column)

    def _only_squeezes(self, source: str, part: Part) -> bool:
        """Whether a reshape only adds or drops axes of size 1, and leaving it out misleads nobody."""
        before, after = self.program.types[source].shape, self.program.types[part.name].shape
        if before is None or after is None or _long_axes(before) != _long_axes(after):
            return False
        if part.column is not None:
            return before[-1:] == after[-1:]
        users = self.program.consumers.get(part.name, ())
        families = [self.program.definition(user).family for user in users]
        if len(_long_axes(after)) > 1:
            common = min(len(before), len(after))
            is_plain = all(isinstance(family, Elementwise | Contraction) for family in families)
            return is_plain and before[-common:] == after[-common:]
        return not any(map(self._is_outer, users))

    def _is_outer(self, op: Op) -> bool:
        """Whether an op crosses the axes of its operands, as `x[:, None] - x[None, :]` does."""
        most = max((len(_long_axes(self.program.types[name].shape or ())) for _, name in op.reads()), default=0)
        crosses = any(len(_long_axes(type_.shape or ())) > most for type_ in op.types)
        return crosses and isinstance(self.program.definition(op).family, Elementwise | Contraction)

    def _cut(self, part: Part, source: Part, expr: Apply) -> Expr | None:
        """A slice or gather that takes whole columns of a table."""
        width, shape = self.width(source.name), self.program.types[source.name].shape or ()
        if width is None:
            return None
        if expr.function == "gather":
            indices = self._array(expr.args[1])
            if indices is None or indices.ndim > 1 or expr.options["axis"] % len(shape) != len(shape) - 1:
                return None
            columns = np.arange(width)[indices].ravel().tolist()
        else:
            *rows, last = expr.options["index"]
            if len(rows) + 1 != len(shape) or not all(map(_takes_all, rows, shape)):
                return None
            columns = np.arange(width)[last].ravel().tolist()
        if len(columns) == 1 or part.column is not None:
            return self._column(source, columns[part.column or 0])
        if not columns or self._origin(source.name, casts_only=True) not in self._features:
            return None
        is_span = len(columns) > _LISTED_COLUMNS
        if is_span and columns != list(range(columns[0], columns[-1] + 1)):
            return None
        listed = (columns[0], columns[-1]) if is_span else columns
        return apply("columns", *(Part(source.name, column) for column in listed), span=is_span)

    def _piece(self, part: Part, expr: Apply) -> Expr | None:
        rank, column = len(self.program.types[part.name].shape or ()), part.column or 0
        if expr.options.keys() != {"axis"} or expr.options["axis"] % rank != rank - 1:
            return None
        if expr.function == "stack":
            return expr.args[column]
        for arg in expr.args:
            width = self.width(arg.name) if isinstance(arg, Part) else np.shape(self._array(arg))[-1]
            if width is None:
                return None
            if column < width:
                return self._column(arg, column)
            column -= width
        return None

    def _weighted(self, part: Part, expr: Apply) -> Expr | None:
        """One column of a product with a constant matrix, as a sum of weighted columns."""
        source, factor, *bias = expr.args
        inner = [each for each in parts_in(source) if each.name not in self.program.constants]
        is_cellwise = all(each.function in ("sub", "cast") for each in walk(source) if isinstance(each, Apply))
        if len(inner) != 1 or not is_cellwise or expr.options or not (width := self._splits(inner[0].name)):
            return None
        if (weights := self._array(factor)) is None:
            return None
        weights = (weights.T if expr.function == "linear" else weights).reshape(width, -1)
        if weights.shape[1] not in (1, self.width(part.name)) or (part.column is None and weights.shape[1] > 1):
            return None
        terms: list[Expr] = [
            _times(weight, substituted(source, functools.partial(self._column, column=at)))
            for at, weight in enumerate(weights[:, part.column or 0])
            if weight != 0
        ]
        offsets = [self._inlined(self._column(each, part.column)) for each in bias]
        terms += [each for each in offsets if not (isinstance(each, Const) and np.all(each.value == 0))]
        return apply("add", *terms) if len(terms) > 1 else next(iter(terms), None)

    def _reduced(self, source: Part, expr: Apply) -> Expr | None:
        rank = len(self.program.types[source.name].shape or ())
        if not (width := self._splits(source.name)) or [axis % rank for axis in expr.options["axes"]] != [rank - 1]:
            return None
        joined = apply(_JOINED_BY[expr.function], *(Part(source.name, column) for column in range(width)))
        return apply("div", joined, Const(np.asarray(width))) if expr.function == "mean" else joined

    def _splits(self, name: str) -> int | None:
        """The number of columns, if they are worth taking one by one."""
        width = self.width(name)
        if width is None or not 1 < width <= self._widest:
            return None
        joined = self.formula(self._origin(name))
        is_joined = isinstance(joined, Apply) and joined.function in ("concat", "stack")
        is_named = is_joined or self._origin(name, casts_only=True) in self._features
        return width if self._always_split or is_named else None

    def _origin(self, name: str, casts_only: bool = False) -> str:
        """Where a table comes from, past the ops that have no other computed operand and keep its columns apart."""
        while isinstance(expr := self.formula(name), Apply) and name not in self.program.labels:
            sources = {each.name for each in parts_in(expr)} - self.program.constants
            is_cellwise = not casts_only and isinstance(self.program.site(self.op(name)).definition.family, Elementwise)
            if len(sources) != 1 or not (is_cellwise or expr.function in ("cast", "identity", "reshape", "slice")):
                break
            name = sources.pop()
        return name

    def _array(self, leaf: Expr) -> Any:
        """The numbers of a small constant; None for anything else."""
        value = leaf.value if isinstance(leaf, Const) else None
        if isinstance(leaf, Part) and leaf.name in self.program.constants:
            is_small = (self.program.types[leaf.name].cells or 0) <= SMALL_CELLS
            value = self._edited.get(leaf.name, self.program.constant(leaf.name)) if is_small else None
            value = value if value is None or leaf.column is None else np.asarray(value[..., leaf.column])
        return value if isinstance(value, np.ndarray) else None

    def _inlined(self, leaf: Expr) -> Expr:
        value = self._array(leaf)
        if value is None or value.dtype == object:
            return leaf
        if value.size > 1 and is_numeric(value) and (value == value.flat[0]).all() and value.ndim > 1:
            return Const(np.asarray(value.flat[0])) if len(_long_axes(value.shape)) == 1 else leaf
        is_short = value.size == 1 or (value.size <= LISTED_CELLS and len(constant_text(value)) <= _LONGEST_LISTED)
        return Const(value) if is_short else leaf


def _times(weight: Any, term: Expr) -> Expr:
    if abs(weight) == 1:
        return term if weight == 1 else apply("neg", term)
    return apply("mul", Const(np.asarray(weight)), term)


def _takes_all(at: Any, size: int | None) -> bool:
    if not isinstance(at, slice):
        return size == 1
    to_end = at.stop is None or (size is not None and at.stop >= size)
    return at.start in (None, 0) and at.step in (None, 1) and to_end
