"""The parser of ranking expressions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....core.limits import limits
from ..ops.scalars import BINARY, UNARY
from ..tensors.algebra import AGGREGATORS
from .features import feature
from .literals import LiteralBody, cell_type, tensor_type
from .nesting import Nested, finish
from .scanner import NAME, STRING, Place, Scanner, unquoted


@dataclass(eq=False, slots=True)
class Node:
    """`kind` is an op's, or else "number", "string", "feature", "call" or "lambda"."""

    kind: str
    place: Place
    operands: list["Node"] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)


class _Pending(NamedTuple):
    operator: str
    left: Node


_COMPARISON = 2
_LEVELS = {"||": 0, "&&": 1, "+": 3, "-": 3, "*": 4, "/": 4, "%": 4, "^": 5} | dict.fromkeys(
    ("==", "!=", "~=", "<=", ">=", "<", ">", "in"), _COMPARISON
)
_OPERATOR = re.compile(r"\|\||&&|[=!~<>]=|[-+*/%^<>]|in\b")
_NUMBER = re.compile(r"0[xX][0-9A-Fa-f]{1,16}\b|[0-9]++(?:\.[0-9]*+)?(?:[eE][-+]?[0-9]++)?[fFdDlL]?(?![\w@$])")
_CALLED = re.compile(rf"{NAME.pattern}(?=\s*+\((?!\s*+\)))", re.ASCII)
_TYPED = re.compile(r"tensor(?=\s*+[<(])|(?:range|diag|random)(?=\s*+(?:<\s*+\w++\s*+>\s*+)?\(\s*+\w++\s*+[\[{])")
_NAMED_DIMENSION = re.compile(rf"{NAME.pattern}(?=\s*+:)", re.ASCII)
_WRITTEN_LABEL = re.compile(rf"(?:{STRING.pattern}|-?[\w@$]++)(?=\s*+[,}}])")
_WRITTEN_INDEX = re.compile(r"[0-9]{1,18}(?=\s*+\])")

# What follows a built-in's name: "x" is an expression, "f1" and "f2" are lambdas, and other words are options.
_SIGNATURES: dict[str, str] = {
    **dict.fromkeys(UNARY, "x"),
    **dict.fromkeys(BINARY, "x x"),
    **dict.fromkeys([*AGGREGATORS.keys() - BINARY, "argmax", "argmin"], "x dimensions"),
    **dict.fromkeys(("map", "map_subspaces", "filter_subspaces"), "x f1"),
    **dict.fromkeys(("join", "merge"), "x x f2"),
    **dict.fromkeys(("softmax", "l1_normalize", "l2_normalize", "expand"), "x dimension"),
    **dict.fromkeys(("concat", "matmul", "cosine_similarity", "euclidean_distance"), "x x dimension"),
    "xw_plus_b": "x x x dimension",
    "reduce": "x aggregator dimensions",
    "rename": "x old new",
    "cell_cast": "x cell",
    "cell_order": "x first",
    "top": "x x",
    "unpack_bits": "x cell order",
    "if": "x x x hint",
}
_WITH_ANY_ARGUMENTS = ("switch", "normalize_linear", "reciprocal_rank", "reciprocal_rank_fusion")
_CHOICES = {"aggregator": tuple(AGGREGATORS), "first": ("max", "min"), "order": ("big", "little")}
_DEFAULTS: dict[str, dict[str, Any]] = {"unpack_bits": {"cell": "float", "order": "big"}, "if": {"hint": None}}


def parse_expression(place: Place, functions: Mapping[str, int]) -> Node:
    """`functions` are the profile's, each with its number of parameters. Calls to them may hide built-ins."""
    parser = _Parser(Scanner(place), functions)
    node = finish(parser.expression())
    parser.scanner.expect_end("an operator or the end of the expression")
    return node


class _Parser:
    def __init__(self, scanner: Scanner, functions: Mapping[str, int]) -> None:
        self.scanner, self._functions = scanner, functions
        self._depth = 0

    def expression(self) -> Nested[Node]:
        scanner = self.scanner
        self._depth += 1
        if self._depth > limits.expression_depth:
            limits.check("expression_depth", self._depth, f"{scanner.text.place(scanner.position)}: the nesting")
        pending: list[_Pending] = []
        node: Node = yield self._operand()
        while operator := scanner.take(_OPERATOR):
            # Only ^ groups to the right.
            node = _closed(pending, node, _LEVELS[operator] + (operator == "^"))
            if operator == "in":
                scanner.expect("[")
                members = yield self._list("]")
                node = Node("in", scanner.since(node.place.start), [node, *members])
            else:
                pending.append(_Pending(operator, node))
                node = yield self._operand()
        self._depth -= 1
        return _closed(pending, node, 0)

    def _list(self, closing: str) -> Nested[list[Node]]:
        nodes = []
        for _ in self.scanner.items(closing):
            nodes.append((yield self.expression()))
        return nodes

    def _operand(self) -> Nested[Node]:
        scanner, prefixes = self.scanner, []
        while scanner.sees("-") or scanner.sees("!"):
            prefixes.append((scanner.position, "neg" if scanner.take("-") else scanner.take("!")))
        start = scanner.position
        node: Node = yield self._primary()
        while scanner.sees("{") or scanner.sees("["):
            node = yield self._slice(node, start)
        for start, kind in reversed(prefixes):
            if kind == "neg" and node.kind == "number":
                node = Node("number", scanner.since(start), options={"value": -node.options["value"]})
            else:
                node = Node(kind, scanner.since(start), [node])
        return node

    def _primary(self) -> Nested[Node]:
        scanner, start = self.scanner, self.scanner.position
        if scanner.take("("):
            inner: Node = yield self.expression()
            scanner.expect(")", "an operator or ')'")
            inner.place = scanner.since(start)
            return inner
        if digits := scanner.take(_NUMBER):
            value = float(int(digits, 16) if digits[:2] in ("0x", "0X") else digits.rstrip("fFdDlL"))
            return Node("number", scanner.since(start), options={"value": value})
        if string := scanner.take(STRING):
            return Node("string", scanner.since(start), options={"value": unquoted(string)})
        if scanner.take("$"):
            name = f"query({scanner.expect(NAME, 'the name of a query input')})"
            return Node("feature", scanner.since(start), options={"name": name})
        if not scanner.sees(NAME):
            raise scanner.unexpected("a number, a feature or '('")
        node: Node = yield self._named()
        node.place = scanner.since(start)
        return node

    def _named(self) -> Nested[Node]:
        scanner, here = self.scanner, self.scanner.since(self.scanner.position)
        if word := scanner.take(_TYPED):
            typed: Node = yield self._typed(word, here)
            return typed
        called = scanner.sees(_CALLED)
        is_own = bool(self._functions.get(called))
        if not (is_own or called in _SIGNATURES or called in _WITH_ANY_ARGUMENTS):
            name = feature(scanner)
            if name in ("true", "false"):
                return Node("number", here, options={"value": float(name == "true")})
            return Node("feature", here, options={"name": name})
        scanner.take(NAME)
        scanner.take("(")
        if is_own:
            return Node("call", here, (yield self._list(")")), {"name": called})
        if called != "switch" and called not in _SIGNATURES:
            return Node(called, here, (yield self._list(")")))
        node: Node = yield self._switch() if called == "switch" else self._built_in(called, here)
        return node

    def _built_in(self, name: str, here: Place) -> Nested[Node]:
        scanner = self.scanner
        node = Node(name, here, options=dict(_DEFAULTS.get(name, {})))
        for at, part in enumerate(_SIGNATURES[name].split()):
            if part == "dimensions":
                node.options[part] = self._dimensions()
            elif part in node.options and scanner.sees(")"):
                break
            else:
                if at:
                    scanner.expect(",", f"',' and more arguments for {name}")
                if part in ("x", "f1", "f2"):
                    node.operands.append((yield self.expression() if part == "x" else self._lambda(int(part[1]))))
                else:
                    node.options[part] = self._option(part)
        scanner.expect(")", f"')' to end {name}")
        # A probability only guides Vespa's compiler.
        node.options.pop("hint", None)
        return node

    def _dimensions(self) -> tuple[str, ...]:
        names = []
        while self.scanner.take(","):
            names.append(self.scanner.expect(NAME, "a dimension's name"))
        return tuple(names)

    def _option(self, part: str) -> Any:
        scanner = self.scanner
        if part == "cell":
            return cell_type(scanner)
        if part == "hint":
            return scanner.expect(_NUMBER, "a probability")
        if part in ("old", "new"):
            return self._names() if scanner.take("(") else (scanner.expect(NAME, "a dimension's name"),)
        if part in _CHOICES and scanner.sees(NAME) not in _CHOICES[part]:
            raise scanner.unexpected(f"one of {', '.join(_CHOICES[part])}")
        return scanner.expect(NAME, "a dimension's name")

    def _names(self) -> tuple[str, ...]:
        return tuple(self.scanner.expect(NAME, "a name") for _ in self.scanner.items(")"))

    def _lambda(self, count: int) -> Nested[Node]:
        scanner, start = self.scanner, self.scanner.position
        scanner.expect("f", "a lambda, such as f(a)(a * 2)")
        scanner.expect("(")
        if len(set(parameters := self._names())) != count or len(parameters) != count:
            raise scanner.text.error(start, f"this lambda must have {('one parameter', 'two parameters')[count - 1]}.")
        node: Node = yield self._body(parameters, start)
        return node

    def _body(self, parameters: tuple[str, ...], start: int) -> Nested[Node]:
        self.scanner.expect("(")
        body = yield self.expression()
        self.scanner.expect(")", "an operator or ')'")
        return Node("lambda", self.scanner.since(start), [body], {"parameters": parameters})

    def _switch(self) -> Nested[Node]:
        scanner, cases = self.scanner, []
        subject = yield self.expression()
        scanner.expect(")")
        scanner.expect("{")
        while not scanner.take("default"):
            start = scanner.position
            scanner.expect("case", "'case' or 'default'")
            test = Node("==", subject.place, [subject, (yield self.expression())])
            test.place = scanner.since(start)
            scanner.expect(":")
            cases.append((test, (yield self.expression()), scanner.since(start)))
            scanner.expect(",")
        scanner.expect(":")
        node: Node = yield self.expression()
        scanner.expect("}")
        for test, result, place in reversed(cases):
            node = Node("if", place, [test, result, node])
        return node

    def _typed(self, word: str, here: Place) -> Nested[Node]:
        scanner, start = self.scanner, self.scanner.position
        written = tensor_type(scanner)
        if word == "tensor" and scanner.take(":"):
            body = LiteralBody(scanner, written, self.expression)
            yield body.read()
            computed = [cell for cell in body.cells if isinstance(cell, Node)]
            numbers = [None if isinstance(cell, Node) else cell for cell in body.cells]
            return Node("literal", here, computed, {"placement": body.placement, "numbers": numbers})
        if written.layout.mapped:
            raise scanner.text.error(start, f"only indexed dimensions can be generated, not those of {written.layout}.")
        if word != "tensor":
            return Node(word, here, options={"layout": written.layout})
        generator = yield self._body(written.layout.indexed, scanner.position)
        return Node("generate", here, [generator], {"layout": written.layout})

    def _slice(self, tensor: Node, start: int) -> Nested[Node]:
        """In its address, None stands for the next of the computed operands."""
        scanner, operands = self.scanner, [tensor]
        address: list[tuple[str, str | None]] = []
        closing = "]" if scanner.take("[") else "}"
        if closing == "}":
            scanner.take("{")
        for _ in scanner.items(closing):
            if dimension := scanner.take(_NAMED_DIMENSION) if closing == "}" else "":
                scanner.take(":")
            if label := scanner.take(_WRITTEN_LABEL if closing == "}" else _WRITTEN_INDEX):
                address.append((dimension, unquoted(label)))
            else:
                address.append((dimension, None))
                operands.append((yield self.expression()))
        names = {dimension for dimension, _ in address}
        if not address or len(names) < len(address) or (len(address) > 1 and "" in names):
            raise scanner.text.error(start, "a slice gives one label for each dimension, as in t{x:1,k:a}.")
        return Node("slice", scanner.since(start), operands, {"address": tuple(address)})


def _closed(pending: list[_Pending], right: Node, level: int) -> Node:
    """`right` joined to the operators before it that bind at least as tightly as `level`."""
    while pending and _LEVELS[pending[-1].operator] >= level:
        operator, left = pending.pop()
        right = Node(operator, left.place._replace(end=right.place.end), [left, right])
    return right
