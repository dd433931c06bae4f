"""Parses the text that Apple's compiler writes to `model.mil`, also as web pages leave it."""

import dataclasses
import json
import re
from typing import Any, NamedTuple

from ....core.findings import repaired
from ....core.ops import Argument, Block, Literal, Op, Operand, Span
from ....core.scanner import STRING, Scanner, UnexpectedTextError
from ....core.source import Text
from ....core.types import FlexibleShape, Type
from ..recognition import COMPILED_START
from .blobs import Weights
from .literals import read_literal, unquoted
from .model import UNKNOWN, Function, mend_cut, object_type, statement, with_shapes

_NAME = r"\w[\w@.]*+"
_TENSOR = r"tensor\s*<\s*\w+\s*,\s*\[[^\]]*+\]\s*>"
_CONTAINERS = ("state", "list", "dict", "tuple")
# A page that takes `<...>` for a tag leaves `dict, tensor>` of `dict<tensor<string, []>, tensor<string, []>>`.
_DEBRIS = r"(?:(?:\s*,\s*[\w?]+){0,8}\s*>)++"
_PLAIN_TYPE = rf"{_TENSOR}|(?!(?:{'|'.join(_CONTAINERS)})\b)\w++(?!\s*<)"

_WORD = re.compile(rf"({_NAME})\s*")
_HEADER = re.compile(r"program\s*\(\s*([\d.]+)\s*\)\s*")
_FUNC = re.compile(r"func\s+([\w.-]+)\s*(?:<\s*(\w+)\s*>\s*)?")
_TYPE = re.compile(rf"({_PLAIN_TYPE})\s*")
_DECLARATION = re.compile(rf"({_PLAIN_TYPE})\s*({_NAME})\s*")
_CALL = re.compile(rf"({_NAME})\s*(?:<\s*\w+\s*>\s*)?\(\s*")
_KEY = re.compile(rf"({_NAME})\s*=\s*")
_REFERENCE = re.compile(rf"({_NAME})(?!{_DEBRIS})\s*(?=[,)\]])")
# Nearly every binding has one of two simple forms, which one match reads with the comma that follows.
_SIMPLE_BINDING = re.compile(
    rf"({_NAME})\s*=\s*(?:({_NAME})(?!{_DEBRIS})|({_PLAIN_TYPE})\s*\(\s*({STRING}|[^()\";]*+)\s*\))"
    r"\s*(?:,\s*|(?=[)\]]))"
)
# Programs written for the Neural Engine lay their inputs out in memory. The cells are those of a tensor.
_BUFFER = re.compile(r"tensor_buffer\s*<\s*(\w+)\s*,\s*shape\s*=\s*(\[[^\]]*+\])[^<>]*+>\s*")
_COMMENT = re.compile(rf"({STRING})|//[^\n]*")
_SIZE = re.compile(r"(\?|\d{1,18})\s*")
_LEFTOVERS = re.compile(rf"{_DEBRIS}\s*")
_PARENTHESIS = re.compile(rf'{STRING}|[();"]')
_BLOB_PATH = re.compile(rf"\bpath\s*=[^(=]*\(\s*({STRING})")
_BLOB_OFFSET = re.compile(r"\boffset\s*=[^(=]*\(\s*(\d{1,20})\s*\)")
_STATEMENT_END = re.compile(";")
_AS_JSON = str.maketrans("({})", "[[]]")


class _Written(NamedTuple):
    """A value that is not yet converted, since most attributes never need to be."""

    type: Type
    text: str
    offset: int


_Binding = str | _Written | tuple[str | _Written, ...]


def parse_compiled(text: Text, weights: Weights) -> dict[str, Function]:
    start = COMPILED_START.search(text.content)
    return _Parser(text, start.start() if start else 0, weights).program()


class _Parser(Scanner):
    def __init__(self, text: Text, start: int, weights: Weights) -> None:
        super().__init__(text, start)
        if "//" in self.content:
            blanked = _COMMENT.sub(lambda found: found[1] or " " * len(found[0]), self.content[start:])
            self.content = self.content[:start] + blanked
        self.weights = weights
        self.functions: dict[str, Function] = {}
        self._types: dict[str, Type] = {"tensor": UNKNOWN}
        self._literals: dict[tuple[int, str], Literal] = {}

    def program(self) -> dict[str, Function]:
        notes = self.skipped_before()
        self.move(self.at)
        try:
            if has_header := self.match(_HEADER):
                self._attributes()
                self.expect("{")
            while not self.functions or not (self.take("}") or (not has_header and not self.sees("func"))):
                self._function()
            notes += self.skipped_after()
        except UnexpectedTextError as error:
            if not self.functions or not self.is_cut(error, _STATEMENT_END):
                raise
            notes += mend_cut(next(reversed(self.functions.values())), self.end_place())
        for function in self.functions.values():
            function.findings += notes
        return self.functions

    def _function(self) -> None:
        start = self.at
        name, opset = self.need(_FUNC, "'func' and a function's name").groups("")
        if name in self.functions:
            raise self.text.error(start, f"the function {name!r} is defined twice.")
        self.expect("(")
        body = Block(self.parameters(self._declaration), [], ())
        self.functions[name] = function = Function(body, opset, self.text)
        shapes = self._attributes().get("FlexibleShapeInformation")
        if isinstance(shapes, _Written):
            try:
                body.params |= _flexible_inputs(body.params, shapes.text)
            except (ValueError, TypeError, RecursionError):
                function.findings.append(repaired("FlexibleShapeInformation cannot be read, and is left out."))
        self._body(body)
        self.take(";")

    def _body(self, block: Block) -> Block:
        self.expect("{")
        while not self.take("}"):
            block.ops.append(self._statement())
        self.expect("->")
        self.expect("(")
        block.outputs = tuple(self.items(lambda: self.need(_WORD, "an output's name")[1], ")"))
        return block

    def _statement(self) -> Op:
        start = self.at
        results = []
        if not (call := self.match(_CALL)):
            results = self.items(self._declaration, "=")
            call = self.need(_CALL, "an op and its operands")
        op_type = call[1]
        args = {key: self._argument(value) for key, value in self._bindings(")").items()}
        attrs = {}
        for key, value in self._attributes().items():
            if key != "name" and op_type.startswith("const") and (key == "val" or _is_tensor(value)):
                args[key] = self._argument(value)
            else:
                attrs[key] = _attribute_text(value)
        blocks = []
        while self.take("("):
            blocks.append(self.nested(lambda: self._body(Block(self.parameters(self._declaration), [], ()))))
            self.take(",")
        end = self.at + 1
        self.expect(";")
        op = statement(op_type, args, results, attrs, blocks)
        op.span = Span(start, end)
        return op

    def _declaration(self) -> tuple[str, Type]:
        if found := self.match(_DECLARATION):
            return found[2], self._plain_type(found[1])
        type_ = self._type()
        return self.need(_WORD, "a value's name")[1], type_

    def _plain_type(self, written: str) -> Type:
        if (known := self._types.get(written)) is None:
            known = Type(written)
            if "<" in written:
                element, _, sizes = written[written.index("<") + 1 :].partition(",")
                words = sizes[sizes.index("[") + 1 : sizes.index("]")].replace(",", " ").split()
                if not all(map(_SIZE.fullmatch, words)):
                    place = self.content.rfind("tensor", 0, self.at)
                    raise self.text.error(place, f"the sizes in {written[:60]} must be whole numbers or '?'.")
                known = Type(element.strip(), tuple(None if word == "?" else int(word) for word in words))
            self._types[written] = known
        return known

    def _type(self) -> Type:
        if found := self.match(_TYPE):
            return self._plain_type(found[1])
        if found := self.match(_BUFFER):
            return self._plain_type(f"tensor<{found[1]}, {found[2]}>")
        start = self.at
        container = self.need(_WORD, "a type")[1]
        if container not in _CONTAINERS:
            self.at = start
            raise self.unexpected("a type such as tensor<fp16, [1, 8]>")
        if not self.take("<"):
            self.match(_LEFTOVERS)
            lost = dataclasses.replace(UNKNOWN, kind="state") if container == "state" else object_type(container)
            return dataclasses.replace(lost, inferred=True)
        parts = self.nested(lambda: self.items(lambda: size[1] if (size := self.match(_SIZE)) else self._type(), ">"))
        if container == "state" and len(parts) == 1 and isinstance(parts[0], Type):
            return dataclasses.replace(parts[0], kind="state")
        return object_type(f"{container}<{', '.join(map(str, parts))}>")

    def _attributes(self) -> dict[str, _Binding]:
        return self._bindings("]") if self.take("[") else {}

    def _bindings(self, closer: str) -> dict[str, _Binding]:
        bindings: dict[str, _Binding] = {}
        while True:
            start = self.at
            value: _Binding
            if found := _SIMPLE_BINDING.match(self.content, start):
                self.at = found.end()
                key, name, type_, written = found.groups()
                value = name or _Written(self._plain_type(type_), written, found.start(4))
            elif self.take(closer):
                return bindings
            else:
                key = self.need(_KEY, f"'name = value' or {closer!r}")[1]
                value = tuple(self.items(self._single, ")")) if self.take("(") else self._single()
                if not self.take(",") and not self.sees(closer):
                    raise self.unexpected(f"',' or {closer!r}")
            if key in bindings:
                raise self.text.error(start, f"{key!r} is given twice.")
            bindings[key] = value

    def _single(self) -> str | _Written:
        if found := self.match(_REFERENCE):
            return found[1]
        type_ = self._type()
        if not self.take("("):
            raise self.unexpected("',' after a name, or '(' after a type")
        start, depth = self.at, 1
        for mark in _PARENTHESIS.finditer(self.content, start):
            depth += {"(": 1, ")": -1}.get(mark[0], 0)
            if depth == 0:
                self.move(mark.end())
                return _Written(type_, self.content[start : mark.start()], start)
            if mark[0] in (";", '"'):
                self.at = mark.start()
                break
        else:
            self.at = len(self.content)
        raise self.unexpected("')' to end the value")

    def _argument(self, value: _Binding) -> Argument:
        if isinstance(value, str):
            return value
        return self._operand(value) if isinstance(value, _Written) else tuple(map(self._operand, value))

    def _operand(self, value: str | _Written) -> Operand:
        if isinstance(value, str):
            return value
        if value.text.startswith("BLOBFILE"):
            path, offset = _BLOB_PATH.search(value.text), _BLOB_OFFSET.search(value.text)
            if not (path and offset):
                raise self.text.error(value.offset, "BLOBFILE needs a path and an offset.")
            return self.weights.literal(value.type, unquoted(path[1]), int(offset[1]))
        key = (id(value.type), value.text)
        if (literal := self._literals.get(key)) is None:
            try:
                literal = read_literal(value.type, value.text)
            except ValueError as error:
                raise self.text.error(value.offset, f"this value cannot be read: {error}.") from None
            # A literal whose type is yet to be inferred is changed in place, so it is not shared.
            if not literal.type.inferred:
                self._literals[key] = literal
        return literal


def _is_tensor(value: _Binding) -> bool:
    return isinstance(value, _Written) and value.type.kind == "tensor"


def _attribute_text(value: _Binding) -> str:
    if isinstance(value, _Written):
        return value.text.strip().removeprefix('"').removesuffix('"')[:1000]
    return value if isinstance(value, str) else ", ".join(map(_attribute_text, value))


def _flexible_inputs(params: dict[str, Type], written: str) -> dict[str, Type]:
    def sizes(shape: Any) -> tuple[int, ...]:
        if not all(isinstance(size, int) and size >= 0 for size in shape):
            raise ValueError(shape)
        return tuple(shape)

    sections = {title: dict(entries) for title, entries in json.loads(written.translate(_AS_JSON))}
    defaults, ranges = sections.get("DefaultShapes", {}), sections.get("RangeDims", {})
    combinations = [dict(shapes) for shapes in sections.get("EnumeratedShapes", {}).values()]
    return {
        name: with_shapes(
            type_,
            FlexibleShape(
                sizes(defaults[name]) if name in defaults else None,
                tuple((int(low), None if high < 0 else int(high)) for low, high in ranges.get(name, ())),
                tuple(sorted({sizes(shapes[name]) for shapes in combinations if name in shapes})),
            ),
        )
        for name, type_ in params.items()
        if name in defaults or name in ranges or any(name in shapes for shapes in combinations)
    }
