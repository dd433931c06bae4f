"""Expression trees as text, in Python's syntax and with no more brackets than it needs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.expr import Apply, Const, Expr, Value
from ...core.numbers import is_numeric, number_text, widen
from ...core.types import Type

OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(9)
COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
LISTED_CELLS = 8
"""The largest constant that is written out."""

_INFIX = {name: (sign, COMPARISON) for name, sign in COMPARISONS.items()} | {
    "or": ("or", OR), "and": ("and", AND), "add": ("+", SUM), "sub": ("-", SUM), "mul": ("*", PRODUCT),
    "div": ("/", PRODUCT), "floordiv": ("//", PRODUCT), "mod": ("%", PRODUCT), "matmul": ("@", PRODUCT),
    "pow": ("**", POWER),
}  # fmt: skip
_PREFIX = {"neg": ("-", SIGN), "not": ("not ", NOT)}
_MOST_ARGUMENTS = 16
_LONGEST_OBJECT = 60
_USUAL_REPLACEMENTS = {"nan": 0, "posinf": np.inf, "neginf": -np.inf}


class Text(NamedTuple):
    text: str
    binding: int = ATOM
    """How tightly its outermost operator binds."""

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


Leaf = Callable[[Value], str | Text]


def expression_text(expr: Expr, leaf: Leaf = lambda value: value.name) -> str:
    """`expr` as text. `leaf` says what stands for each of the program's values."""
    return write(expr, leaf).text


def write(expr: Expr, leaf: Leaf) -> Text:
    if isinstance(expr, Const):
        return signed(constant_text(expr.value))
    if isinstance(expr, Value):
        written = leaf(expr)
        return written if isinstance(written, Text) else Text(written)
    match expr:
        case Apply("select", [Apply("not", [condition]), one, other]):
            expr = Apply("select", (condition, other, one))
    # A threshold is given in full: "0.001" would misplace the fp16 number 0.0010004044 that it stands for.
    in_full = expr.function in COMPARISONS
    args = [write(Const(widen(arg.value)) if in_full and isinstance(arg, Const) else arg, leaf) for arg in expr.args]
    return _applied(expr, args)


def signed(text: str) -> Text:
    return Text(text, SIGN if text.startswith("-") else ATOM)


def constant_text(value: Any) -> str:
    """A constant in decimal; one too large to list, by its type."""
    if value is None:
        return "?"
    if isinstance(value, bool | int | float | str | np.generic):
        value = np.asarray(value)
    if not isinstance(value, np.ndarray):
        text = str(value)
        return text if len(text) <= _LONGEST_OBJECT else text[: _LONGEST_OBJECT - 1] + "…"
    if value.size == 1:
        cell = value.flat[0]
        if value.dtype.kind == "U":
            return f'"{cell}"'
        return _decimal(cell) if is_numeric(value) else constant_text(cell)
    if value.size > LISTED_CELLS:
        return f"<{Type.of(value)}>"
    return f"[{', '.join(map(constant_text, value if value.ndim == 1 else np.atleast_1d(value.squeeze())))}]"


def index_text(index: Sequence[Any]) -> str:
    def entry(at: Any) -> str:
        if not isinstance(at, slice):
            return "..." if at is Ellipsis else str(at)
        bounds = ":".join("" if end is None else str(end) for end in (at.start, at.stop))
        return bounds if at.step in (None, 1) else f"{bounds}:{at.step}"

    return f"[{', '.join(map(entry, index))}]"


def _decimal(cell: Any) -> str:
    """The exact value if that is short, and else the fewest digits that identify it in its type."""
    exact = number_text(widen(np.asarray(cell)))
    return exact if len(exact) <= 8 else number_text(cell)


def _applied(expr: Apply, args: list[Text]) -> Text:
    function, options = expr.function, dict(expr.options)
    if function in _INFIX and len(args) > 1 and not options:
        return _infix(function, args)
    if function in _PREFIX and len(args) == 1:
        sign, binding = _PREFIX[function]
        return Text(sign + args[0].within(binding + 1), binding)
    if function == "identity" and len(args) == 1:
        return args[0]
    if function == "slice" and "index" in options:
        return Text(args[0].within(ATOM) + index_text(options["index"]))
    if function == "keyword":
        return Text(f"{options['name']}={args[0].text}")
    if function == "result":
        return Text(f"{args[0].text}[{options['number']}]")
    texts = [arg.text for arg in args]
    if function == "columns":
        return Text(f"[{(', …, ' if options.get('span') else ', ').join(texts)}]")
    if function == "cast" and "to" in options:
        function = str(options.pop("to"))
    if function == "nan_to_num":
        texts = [texts[0], *_replacements(expr.args[1:], texts[1:])]
    if len(texts) > _MOST_ARGUMENTS:
        texts = [*texts[: _MOST_ARGUMENTS - 2], "…", texts[-1]]
    options.pop("keepdims", None)
    if isinstance(axes := options.get("axes"), tuple) and len(axes) == 1:
        options["axis"] = options.pop("axes")[0]
    texts += [f"{key}={list(value) if isinstance(value, tuple) else value}" for key, value in options.items()]
    return Text(f"{function}({', '.join(texts)})")


def _infix(function: str, args: list[Text]) -> Text:
    sign, binding = _INFIX[function]
    text = args[0].within(binding + (binding in (COMPARISON, POWER)))
    for arg in args[1:]:
        right = arg.within(binding + 1)
        # Adding a negative term reads better as a subtraction. That would change a remainder or a floor.
        subtracts = function == "add" and right.startswith("-") and " % " not in right and " // " not in right
        text += f" - {right[1:]}" if subtracts else f" {sign} {right}"
    return Text(text, binding)


def _replacements(args: Sequence[Expr], texts: Sequence[str]) -> list[str]:
    """The arguments of nan_to_num other than 0 for a NaN, and an inf for itself."""

    def is_usual(key: str, arg: Expr) -> bool:
        if not (isinstance(arg, Const) and is_numeric(arg.value) and arg.value.size == 1):
            return False
        return float(arg.value.flat[0]) == _USUAL_REPLACEMENTS[key]

    named = zip(_USUAL_REPLACEMENTS, args, texts, strict=False)
    return [f"{key}={text}" for key, arg, text in named if not is_usual(key, arg)]
