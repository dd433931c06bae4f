"""A few characters that say what an op does, with its constants written in: `≥ −1000`, `[:, 12]`, `fp16`."""

import contextlib
import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ...analysis.formulas.names import Names
from ...analysis.formulas.printer import expression_text
from ...core.expr import Apply, Const, Expr, Value, walk
from ...core.numbers import is_numeric, number_text, round_to
from ...core.ops import Literal, Op, operands_of
from ...core.program import SMALL_CELLS, Program
from ...core.types import DTYPES, Type

_SIGNS = {" >= ": " ≥ ", " <= ": " ≤ ", " != ": " ≠ ", " == ": " = ", " ** ": " ^ ", " * ": " × ", " @ ": " · "}
_MINUS = re.compile(r"(?<![\w])-")
_RANGE = re.compile(r"(?<=[ \[])(\d+):(\d+)(?=[,\]])")
_LISTED_CELLS = 4
_LONGEST_FORMULA = 24


def shape_label(type_: Type) -> str:
    return "×".join("?" if size is None else str(size) for size in type_.shape or ())


def short_number(cell: object, digits: int = 4) -> str:
    return _MINUS.sub("−", number_text(cell, digits))


class Captions:
    def __init__(self, program: Program, features: Mapping[str, tuple[str, ...]]) -> None:
        self._program, self._features = program, features
        self._prefix = f"{program.dialect.name}."
        """Where every op's type starts with it, it tells nothing."""
        self.names = Names(program, features)

    def kind(self, op: Op) -> str:
        """A bare sign is too small to read as a title, so an operator goes by the word that formulas have for it."""
        if not any(map(str.isalnum, op.type)):
            with contextlib.suppress(*self._program.MALFORMED):
                if isinstance(formula := self._formula(op), Apply):
                    return formula.function
        return op.type.removeprefix(self._prefix)

    def of(self, op: Op, with_type: bool) -> str:
        """`op` is a statement or a fold's stand-in. `with_type` names its type too, unless the caption says it all."""
        program = self._program
        try:
            if op.blocks:
                return self.kind(op) * with_type
            if described := program.dialect.describe(program.site(op)).caption:
                return described.removeprefix(self._prefix)
            formula = self._formula(op)
            whole, detail = ("", self._weight(op)) if formula is None else self._text(op, formula)
        except program.MALFORMED:
            whole = detail = ""
        return whole or (f"{self.kind(op)} {detail}".strip() if with_type else detail)

    @cached_property
    def columns(self) -> dict[str, tuple[str, int]]:
        """For each op that picks one named column out of an input, or out of a cast of it: that input and column."""
        found = {}
        waiting = [(name, name) for name in self._features]
        for value, source in waiting:
            for op in self._program.consumers.get(value, ()):
                with contextlib.suppress(*self._program.MALFORMED):
                    match self._formula(op):
                        case Apply("cast" | "identity", (Value(),)):
                            waiting.append((op.name, source))
                        case Apply("slice", (Value(),), {"index": (slice(start=0 | None), column)}):
                            picked = np.arange(len(self._features[source]))[column]
                            found[op.name] = source, picked.item()
        return found

    def feature(self, node: str) -> str:
        """The name of the one column that a node picks out, or nothing."""
        source, column = self.columns.get(node, ("", 0))
        return source and self._features[source][column]

    def _formula(self, op: Op) -> Expr | None:
        """None where building it would read a large literal."""
        operands = (operand for argument in op.args.values() for operand in operands_of(argument))
        if any(isinstance(each, Literal) and (each.type.cells or 0) > SMALL_CELLS for each in operands):
            return None
        return self._program.site(op).formula()

    def _text(self, op: Op, formula: Expr) -> tuple[str, str]:
        """Either a text that says it all, or a detail to go with the op's type."""
        match formula:
            case Apply("cast", _, {"to": element}):
                return str(element), ""
            case Apply("nan_to_num", (_, filler, *_)):
                return f"nan→{self._constant(filler) or 'x'}", ""
            case Apply("select", (_, *branches)):
                chosen, other = (self._constant(each) for each in branches)
                return "", f"? {chosen or 'a'} : {other or 'b'}" if chosen or other else ""
            case Apply("reshape", _):
                return "", f"→ {shape_label(op.types[0])}" if op.types[0].static_shape else ""
            case Apply(_, _, {"perm": tuple(order)}):
                return "", f"axes {' '.join(map(str, order))}"
        variables = [part for part in walk(formula) if isinstance(part, Value) and not self._constant(part)]
        distinct = list(dict.fromkeys(variables))
        letters = dict(zip(distinct, "x" if len(distinct) == 1 else "abcdefgh", strict=False))
        text = expression_text(
            _with_short_literals(formula), lambda leaf: letters.get(leaf) or self._constant(leaf) or leaf.name
        )
        for plain, sign in _SIGNS.items():
            text = text.replace(plain, sign)
        text = _MINUS.sub("−", _RANGE.sub(_shortest_range, text.replace(" + 0)", ")")))
        if call := re.fullmatch(r"\w+\(([^()]*)\)", text):
            return "", self._weight(op) or _arguments(call[1])
        if len(text) > _LONGEST_FORMULA or len(distinct) > len(letters) or text == "x":
            return "", self._weight(op)
        return text[1:].strip() if len(variables) == 1 and text[:2] in ("x ", "x[") else text, ""

    def _constant(self, leaf: Expr) -> str:
        """A constant's value, or its shape if it has more than a few cells. Empty for anything else."""
        if isinstance(leaf, Value) and self._program.is_constant(leaf.name):
            type_ = self._program.types[leaf.name]
            is_listed = (type_.cells or 0) <= _LISTED_CELLS
            return _cells(self._program.constant(leaf.name)) if is_listed else f"‹{shape_label(type_)}›"
        if isinstance(leaf, Apply) and leaf.function == "cast" and leaf.options["to"] in DTYPES:
            inner = leaf.args[0]
            value = self._program.small_constant(inner.name) if isinstance(inner, Value) else None
            return _cells(round_to(value, DTYPES[leaf.options["to"]])) if isinstance(value, np.ndarray) else ""
        return _cells(leaf.value) if isinstance(leaf, Const) else ""

    def _weight(self, op: Op) -> str:
        """The shape of the op's largest constant, if that is more than a list of settings."""
        program = self._program
        operands = (operand for argument in op.args.values() for operand in operands_of(argument))
        types = [program.type_of(operand) for operand in operands if program.is_constant(operand)]
        largest = max(types, key=lambda type_: type_.cells or 0, default=None)
        return f"‹{shape_label(largest)}›" if largest and (largest.cells or 0) > 2 * _LISTED_CELLS else ""


def _with_short_literals(expr: Expr) -> Expr:
    """Literals become leaves whose names are their short text, since the printer would write them in full."""
    if isinstance(expr, Const):
        return Value(_cells(expr.value))
    if isinstance(expr, Apply):
        return Apply(expr.function, tuple(map(_with_short_literals, expr.args)), expr.options)
    return expr


def _shortest_range(found: re.Match[str]) -> str:
    """A range of one is written as its index. The box's shape shows that the axis stays."""
    return found[1] if int(found[2]) == int(found[1]) + 1 else found[0]


def _arguments(listed: str) -> str:
    """A call's arguments without the values, which the wires show."""
    text = re.sub(r"^(?:[a-hx](?:, |$))+|(?:, )?result=0$", "", listed).replace("=", " ")
    return text if len(text) <= _LONGEST_FORMULA else ""


def _cells(value: object) -> str:
    array = np.asarray(value)
    if value is None:
        return "?"
    if array.size > _LISTED_CELLS:
        return f"‹{shape_label(Type.of(array))}›"
    texts = [short_number(cell) if is_numeric(array) else str(cell)[:_LONGEST_FORMULA] for cell in array.flat]
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
