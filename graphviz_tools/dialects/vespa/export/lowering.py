"""Lowers each value of a program in turn."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....core.definitions import UNSUPPORTED
from ....core.errors import InputError
from ....core.expr import Apply, Const, Expr, Value, walk
from ....core.numbers import is_numeric, widen
from ....core.ops import Literal, Op, Operand
from ....core.program import Program
from ....core.sites import Call
from ....core.types import Type
from . import arithmetic, movement
from .values import Lowered, Refusal, Sheet, identifier, long_axes, type_text

_MOVES = ("identity", "slice", "reshape", "transpose", "concat", "stack", "tile", "gather", "fill")
_KNOWN = {*arithmetic.TEMPLATES, *arithmetic.REDUCTIONS, *_MOVES, "clip", "cast", "softmax", "matmul", "linear"}
_MOST_FOLDED_CELLS = 2**20


class Refused(NamedTuple):
    """In place of a value: the ops behind it that cannot be lowered, each with the reason."""

    reasons: Mapping[Op, str]


class Lowering:
    def __init__(self, program: Program, features: Mapping[str, Sequence[str]], functions: Sequence[str]) -> None:
        """`features` names the columns of inputs. The values in `functions` get one each."""
        self._program, self.sheet = program, Sheet()
        self.names = {name: self.sheet.claim(program.shown[name]) for name in functions}
        self.fields: dict[str, str] = {}
        """The type of each attribute, and below that of each query input."""
        self.queries: dict[str, str] = {}
        self._batch = _batch_size(program)
        self._values: dict[str, Lowered | Refused] = {}
        for name, type_ in program.inputs.items():
            self._keep(name, self._input(name, type_, features.get(name, ())))
        for op in program.body.ops:
            for result, name in enumerate(op.results):
                if name not in program.constants or name in self.names:
                    self.sheet.hint = program.shown[name]
                    self._keep(name, self._result(op, result))

    def value(self, name: str) -> Lowered | Refused:
        if name in self._program.owners or self._program.node(name) in self._program.owners:
            return Refused({self._program.owners[self._program.node(name)][0]: "has blocks of its own"})
        return self._values.get(name) or self._constant(name)

    def _keep(self, name: str, value: Lowered | Refused) -> None:
        if name in self.names and isinstance(value, Lowered):
            value = self.sheet.define(self.names[name], value)
        self._values[name] = value

    def _input(self, name: str, type_: Type, columns: Sequence[str]) -> Lowered:
        sizes = type_.shape
        if sizes is None or None in sizes[1:] or type_.kind != "tensor" or not is_numeric(np.zeros((), type_.dtype)):
            raise InputError(
                f"The input {name} is {type_}. A rank profile needs numbers in a shape that is fixed but for the rows."
            )
        is_by_row = sizes[:1] == (self._batch,)
        shape = tuple(1 if axis == 0 and is_by_row else size or 1 for axis, size in enumerate(sizes))
        rows = 0 if is_by_row and self._batch != 1 else None
        cell = "float" if type_.is_float and type_.element != "fp64" else "double"
        if is_by_row and len(columns) == math.prod(shape):
            cells = [f"attribute({self._declare(self.fields, column, cell)})" for column in columns]
            return Lowered.spelled(np.array(cells, object).reshape(shape), rows)
        declared = type_text(shape, cell) if long_axes(shape) else cell if is_by_row else "double"
        key = self._declare(self.fields if is_by_row else self.queries, self._program.shown[name], declared)
        return Lowered(shape, rows, f"{'attribute' if is_by_row else 'query'}({key})")

    def _declare(self, declared: dict[str, str], wanted: str, type_: str) -> str:
        name = identifier(wanted)
        while name in declared:
            name += "_"
        declared[name] = type_
        return name

    def _constant(self, name: str) -> Lowered | Refused:
        value = self._program.constant(name)
        if is_numeric(value):
            return Lowered.of(value)
        return Refused({self._program.producers[name]: "holds no numbers that can be read"})

    def _result(self, op: Op, result: int) -> Lowered | Refused:
        program = self._program
        if op.name in program.constants:
            return self._constant(op.results[result])
        if (folded := self._folded(op)) is not None:
            return Lowered.of(folded[result])
        if op.name in program.folds and isinstance(
            whole := self._by_formula(program.folds[op.name].op, result), Lowered
        ):
            return whole
        return self._by_formula(op, result)

    def _folded(self, op: Op) -> Sequence[Any] | None:
        """The results of an op whose operands are all fixed."""
        program, definition = self._program, self._program.definition(op)
        is_fixed = all(name in program.constants or self._fixed(name) is not None for _, name in op.reads())
        is_small = all(type_.cells is not None and type_.cells <= _MOST_FOLDED_CELLS for type_ in op.types)
        if not (is_fixed and is_small) or op.blocks or op.state or definition is UNSUPPORTED or "random" in op.kind:
            return None

        def read(operand: Operand) -> Any:
            if isinstance(operand, Literal) or operand in program.constants:
                return widen(program.constant(operand))
            return self._fixed(operand)

        args = {
            param: tuple(map(read, each))
            if isinstance(each, tuple)
            else (read(each),)
            if param in definition.variadic
            else read(each)
            for param, each in op.args.items()
            if definition.accepts(param)
        }
        try:
            results = Call(program, op, definition, args).evaluate()
        except program.MALFORMED:
            return None
        return results if all(map(is_numeric, results)) else None

    def _fixed(self, name: str) -> Any:
        value = self._values.get(name)
        if not isinstance(value, Lowered) or value.constant is None or value.shape != self._program.types[name].shape:
            return None
        return value.constant.astype(widen(np.zeros((), self._program.types[name].dtype)).dtype)

    def _by_formula(self, op: Op, result: int) -> Lowered | Refused:
        site = self._program.site(op)
        reasons: dict[Op, str] = {}
        try:
            expansion = site.definition.family.expansion
            expr = self._taken(expansion(site) if expansion and not result else site.formula(result), op.types[result])
            if (
                op.blocks
                or op.state
                or any(isinstance(each, Apply) and each.function not in _KNOWN for each in walk(expr))
            ):
                raise Refusal("has no counterpart in a ranking expression")
            operands = {each.name: self.value(each.name) for each in walk(expr) if isinstance(each, Value)}
            for each in operands.values():
                reasons |= each.reasons if isinstance(each, Refused) else {}
            return Refused(reasons) if reasons else self._lowered(expr, op.types[result])
        except Refusal as refusal:
            reasons[op] = str(refusal)
        except self._program.MALFORMED as error:
            reasons[op] = f"has operands that do not fit together ({error})"
        for _, name in op.reads():
            reasons |= before.reasons if isinstance(before := self._values.get(name), Refused) else {}
        return Refused(reasons)

    def _taken(self, expr: Expr, result: Type) -> Expr:
        """Without what need not be lowered: the branch that a constant condition rules out, or a fill's shape."""
        match expr:
            case Apply("fill" | "fill_like", [_, *value]):
                return Apply("fill", tuple(value) or (Const(0.0),))
            case Apply("select", [Value(name), a, b]) if isinstance(condition := self.value(name), Lowered):
                fixed = condition.constant
                taken = None if fixed is None else a if fixed.all() else None if fixed.any() else b
                if isinstance(taken, Value) and self._program.types[taken.name].shape == result.shape:
                    return taken
        return expr

    def _lowered(self, expr: Expr, result: Type) -> Lowered:
        if isinstance(expr, Const):
            return Lowered.of(expr.value)
        if isinstance(expr, Value):
            value = self.value(expr.name)
            assert isinstance(value, Lowered)
            return value
        sheet, options = self.sheet, expr.options
        x, *rest = args = [self._lowered(arg, result) for arg in expr.args]
        match function := expr.function:
            case "identity":
                return x
            case "cast":
                source = expr.args[0]
                is_whole = isinstance(source, Value) and not self._program.types[source.name].is_float
                return arithmetic.cast(sheet, x, str(options["to"]), is_whole)
            case "fill":
                return self._filled(x, result)
            case "reshape":
                return self._reshaped(x, result)
            case "slice":
                return movement.sliced(sheet, x, options["index"])
            case "transpose":
                return movement.transposed(sheet, x, options["perm"])
            case "concat" | "stack":
                return (movement.concatenated if function == "concat" else movement.stacked)(
                    sheet, args, options["axis"]
                )
            case "tile":
                return movement.tiled(sheet, x, options["reps"])
            case "gather":
                return movement.gathered(sheet, x, rest[0], options["axis"])
            case "select":
                return arithmetic.selected(sheet, *args)
            case "max" | "min":
                return functools.reduce(functools.partial(arithmetic.extreme, sheet, function), args)
            case "clip":
                return arithmetic.extreme(sheet, "min", arithmetic.extreme(sheet, "max", x, rest[0]), rest[1])
            case "softmax":
                return arithmetic.softmax(sheet, x, options["axes"])
            case "matmul" | "linear":
                return (arithmetic.matmul if function == "matmul" else arithmetic.linear)(sheet, *args)
            case _ if function in arithmetic.REDUCTIONS and "axes" in options:
                return arithmetic.reduced(sheet, function, x, options["axes"], options.get("keepdims", False))
        if options or function not in arithmetic.TEMPLATES:
            raise Refusal("has no counterpart in a ranking expression")
        apply = functools.partial(arithmetic.cellwise, sheet, arithmetic.TEMPLATES[function])
        return functools.reduce(apply, args) if function in ("add", "mul", "and", "or") else apply(*args)

    def _filled(self, x: Lowered, result: Type) -> Lowered:
        if (sizes := result.shape) is None or None in sizes[1:]:
            raise Refusal("gives a shape that is not fixed")
        filled = movement.broadcast(self.sheet, x, tuple(size or 1 for size in sizes), None)
        return Lowered.spelled(self.sheet.cells(filled), 0) if None in sizes else filled

    def _reshaped(self, x: Lowered, result: Type) -> Lowered:
        sizes = result.shape
        if sizes is None or sizes.count(None) > (x.rows is not None):
            raise Refusal("gives a shape that is not fixed")
        rows = None
        if x.rows is not None:
            before = math.prod(x.shape[: x.rows])
            fits = (
                at
                for at, size in enumerate(sizes)
                if size == self._batch and math.prod(each or 1 for each in sizes[:at]) == before
            )
            if (rows := next(fits, None)) is None:
                raise Refusal(movement.MIXES_ROWS)
        shape = tuple(1 if axis == rows else size or 1 for axis, size in enumerate(sizes))
        return movement.reshaped(self.sheet, x, shape, rows)


def _batch_size(program: Program) -> int | None:
    """How many candidates lie along axis 0 of the inputs that have one for each. None if that is free."""
    leading = [type_.shape[0] for type_ in program.inputs.values() if type_.shape]
    if None in leading:
        return None
    by_candidate = [program.score] if program.score else program.watched
    results = [type_.shape for name in by_candidate if (type_ := program.types[name]).shape]
    fitting = [size or 1 for size in leading if all(size in (shape or ()) for shape in results)]
    return max(fitting, default=1)
