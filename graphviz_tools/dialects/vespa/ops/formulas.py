"""Each op's formula, in the words that all dialects share wherever there is one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.expr import Apply, Const, Expr, Value, apply
from ....core.ops import Literal
from ....core.sites import Site
from ..tensors.tensor import label_text
from .lambdas import Lambda
from .options import in_order, options_of
from .scalars import SCALARS
from .trees import Split, Tree

_MOST_LEAVES = 4
"""A larger tree is a named call."""
_MOST_STEPS = 8
"""A longer lambda stays as its text."""
_REDUCTIONS = {"max": "reduce_max", "min": "reduce_min", "avg": "mean"}


@dataclass(frozen=True)
class Word:
    """An argument that is no value, such as a dimension's name."""

    text: str

    def __str__(self) -> str:
        return self.text


def formula(site: Site) -> Expr:
    operands = [Const(each.read()) if isinstance(each, Literal) else Value(each) for each in in_order(site.op.args)]
    kind, options = site.op.kind, options_of(site)
    if kind in ("map", "join") and (inlined := _inlined(options["function"], operands)):
        return inlined
    if kind == "tree" and options["tree"].leaves <= _MOST_LEAVES:
        return _branches(options["tree"], 0, operands)
    return _cellwise(kind, operands) or _named(kind, operands, options)


def split_test(split: Split, feature: Expr) -> Expr:
    """What sends a hit left, as Vespa's importers write it."""
    if isinstance(split.test, tuple):
        among = _among(feature, [_number(each) for each in split.test])
        return apply("or", apply("isnan", feature), among) if split.missing_left else among
    bound = _number(split.test)
    return apply("not", apply("ge", feature, bound)) if split.missing_left else apply("lt", feature, bound)


def _number(value: float | str) -> Const:
    return Const(np.asarray(value))


def _among(x: Expr, members: Sequence[Expr]) -> Expr:
    tests = [apply("eq", x, member) for member in members]
    return apply("or", *tests) if len(tests) > 1 else next(iter(tests), _number(0.0))


def _cellwise(kind: str, operands: Sequence[Expr]) -> Expr | None:
    if kind in SCALARS:
        return apply(SCALARS[kind].name, *operands)
    if kind == "in":
        return _among(operands[0], operands[1:])
    if kind == "trees":
        return apply("add", *operands) if len(operands) > 1 else next(iter(operands), _number(0.0))
    if kind == "if":
        return apply("select", *operands)
    return apply("identity", *operands) if kind == "function" else None


def _inlined(function: Lambda, operands: Sequence[Expr]) -> Apply | None:
    if len(function.steps) > _MOST_STEPS:
        return None
    slots = list(operands)
    for kind, reads, options in function.steps:
        expr = _number(options["value"]) if kind == "number" else _cellwise(kind, [slots[at] for at in reads])
        if expr is None:
            return None
        slots.append(expr)
    return result if isinstance(result := slots[function.result], Apply) else None


def _branches(tree: Tree, place: int, features: Sequence[Expr]) -> Expr:
    node = tree.nodes[place]
    if not isinstance(node, Split):
        return _number(node)
    left, right = (_branches(tree, child, features) for child in (node.left, node.right))
    return apply("select", split_test(node, features[node.feature]), left, right)


def _named(kind: str, operands: Sequence[Expr], options: Mapping[str, Any]) -> Expr:
    words = [f"({', '.join(each)})" if isinstance(each, tuple) else str(each) for each in _plain(options)]
    match kind:
        case "reduce":
            kind, words = _REDUCTIONS.get(options["aggregator"], options["aggregator"]), options["dimensions"]
        case "extreme":
            kind, words = options["aggregator"], []
        case "slice":
            parts = [(name, "…" if label is None else label_text(label)) for name, label in options["address"]]
            address = Word(f"{{{', '.join(f'{name}:{label}' if name else label for name, label in parts)}}}")
            return apply("at", operands[0], Const(address), *operands[1:])
        case "literal":
            return apply(str(options["placement"].layout), *operands)
        case "generate":
            return apply(str(options["layout"]), Const(Word(options["function"].text)), *operands)
    return apply(kind, *operands, *(Const(Word(word)) for word in words))


def _plain(options: Mapping[str, Any]) -> list[Any]:
    """The options that read well as further arguments."""
    shown = [value for key, value in options.items() if key not in ("tree", "placement", "numbers", "address", "hits")]
    return [each[0] if isinstance(each, tuple) and len(each) == 1 else each for each in shown if each != ()]
