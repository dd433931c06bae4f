"""Parses one operation, with its regions."""

import re
from dataclasses import dataclass, field
from typing import Any

from ....core.ops import Span
from ....core.scanner import STRING, UnexpectedTextError
from ....core.types import Type
from ..elements import UNKNOWN
from .syntax import Syntax

NAME = r"%[\w$.-]++"
# The ops that MLIR prints without their dialect.
_BARE = r"(?:call|call_indirect|constant|unrealized_conversion_cast)\b"
RESULTS = rf'{NAME}(?::\d{{1,3}})?(?:\s*,\s*{NAME}(?::\d{{1,3}})?){{0,255}}+\s*=\s*(?="?(?:\w+\.[a-z]|{_BARE}))'
TERMINATORS = ("return", "func.return", "util.return", "std.return", "tosa.yield")

_RESULTS = re.compile(RESULTS)
_RESULT = re.compile(rf"({NAME})(?::(\d+))?")
_VALUE = re.compile(rf"{NAME}(?:#\d+)?")
_OP_NAME = re.compile(rf'"([\w.$]+)"|\w++\.[\w.$]*\w|return\b|{_BARE}')
_SYMBOL = re.compile(rf"@([\w$.-]+|{STRING})")
_KEYWORD = re.compile(r"(?!loc\b)(\w+)\s*([(<])")
_DICTIONARY = re.compile(rf"(?:attributes\s*)?(?=\{{\s*(?!tosa\.yield|return)(?:\}}|(?:[\w.$-]++|{STRING})\s*[=,}}]))")
_PROPERTIES = re.compile(r"<(?=\s*\{)")
_LABEL = re.compile(r"\^\w+")
_NEXT_REGION = re.compile(r"(?:else|do)\b")
_ELLIPSIS = re.compile(r"\.{3,}|…|\[\.\.\.\]")
_FOREIGN_PART = re.compile(
    rf'(?P<end>{RESULTS}|(?:func\.|util\.)?return\b|(?<![!#\w.])tosa\.\w+\s|"\w+\.[\w.]+"\s*\(|\n\s*+\w+\.[\w.]++(?=[\s(])'
    r"|\bloc\(|\b(?:error|warning|note): )"
    rf"|{STRING}|//.*|(?P<value>{_VALUE.pattern})|(?P<types>->|\s:\s|\b(?:in)?to\b)|[(\[{{}}\])]"
)


@dataclass
class Region:
    params: dict[str, Type] = field(default_factory=dict)
    operations: list["Operation"] = field(default_factory=list)
    outputs: list[str] | None = None
    """None if it has no terminator."""


@dataclass
class Operation:
    name: str
    results: list[str]
    operands: list[str] = field(default_factory=list)
    operand_types: list[Type] = field(default_factory=list)
    result_types: list[Type] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    mentioned: list[str] = field(default_factory=list)
    """Every value in the text of another dialect's op, those of its regions included."""
    span: Span = Span(0, 0)  # noqa: RUF009 (a Span is a tuple)
    location: str = ""


class OperationParser(Syntax):
    has_gaps = False
    """Some statements were replaced by dots."""
    end = 0
    """Where the last thing that was taken ends."""

    def operation(self) -> Operation:
        start, results = self.at, self.match(_RESULTS)
        found = self.need(_OP_NAME, "an operation")
        operation = Operation(found[1] or found[0], _result_names(results[0]) if results else [])
        if not operation.name.startswith("tosa.") and operation.name not in TERMINATORS:
            self.foreign(operation)
        elif found[1]:
            self.generic(operation)
        else:
            self.custom(operation)
        operation.span = Span(start, start + len(self.content[start : self.end].rstrip()))
        operation.location = self.location()
        return operation

    def move(self, offset: int) -> None:
        self.end = offset
        super().move(offset)

    def value_name(self) -> str:
        return self.need(_VALUE, "a value such as %0")[0]

    def settings(self, operation: Operation) -> bool:
        """Take attributes or properties, if some are next."""
        is_property = self.match(_PROPERTIES)
        if not is_property and not self.match(_DICTIONARY):
            return False
        operation.attributes |= self.dictionary()
        if is_property:
            self.expect(">")
        return True

    def generic(self, operation: Operation) -> None:
        self.expect("(")
        operation.operands = self.items(self.value_name, ")")
        self.settings(operation)
        if self.take("("):
            operation.regions = self.items(lambda: self.region(Region()), ")")
        self.settings(operation)
        self.expect(":")
        operation.operand_types = self.type_list()
        self.expect("->")
        operation.result_types = self.type_list()

    def custom(self, operation: Operation) -> None:
        bound: list[str] = []
        while self.custom_part(operation, bound):
            pass
        if self.take(":"):
            self.signature(operation)
        elif self.take("->"):
            # Only COND_IF was printed so, without its condition's type.
            operation.operand_types = [Type("bool", None)] * (operation.name == "tosa.cond_if")
            operation.result_types = self.type_list()
        elif operation.results and not self.sees("{"):
            raise self.unexpected("':' and the op's types")
        self.settings(operation)
        if operation.name in ("tosa.cond_if", "tosa.while_loop"):
            params = dict(zip(bound, operation.operand_types[len(operation.operands) - len(bound) :], strict=False))
            operation.regions.append(self.region(Region(dict(params))))
            if self.match(_NEXT_REGION):
                operation.regions.append(self.region(Region(params)))
            self.settings(operation)

    def custom_part(self, operation: Operation, bound: list[str]) -> bool:
        """Take one more of what may stand between an op's name and its types."""

        def binding() -> str:
            bound.append(self.value_name())
            self.expect("=")
            return self.value_name()

        if self.sees("%") and not _RESULTS.match(self.content, self.at):
            operation.operands.append(self.value_name())
        elif symbol := self.match(_SYMBOL):
            operation.attributes["name"] = symbol[1].strip('"')
            if self.take("="):
                operation.attributes["initial_value"] = self.attribute()
        elif self.take("("):
            operation.operands += self.items(binding, ")")
        elif operation.name not in TERMINATORS and (keyword := self.match(_KEYWORD)):
            operation.attributes[keyword[1]] = self.attribute()
            self.expect(")" if keyword[2] == "(" else ">")
        else:
            return self.take(",") or self.settings(operation)
        return True

    def signature(self, operation: Operation) -> None:
        types = self.plain_types()
        if self.sees("("):
            types += self.type_list()
        if self.take("->"):
            operation.operand_types, operation.result_types = types, self.type_list()
        elif operation.results:
            operation.operand_types, operation.result_types = types[:1] * len(operation.operands), types
        else:
            operation.operand_types = types

    def plain_types(self) -> list[Type]:
        types = self.type_list()
        while self.take(","):
            types.append(self.type())
        return types

    def foreign(self, operation: Operation) -> None:
        """Another dialect has a syntax of its own for each op, so only its values and its last types are picked out."""
        depth, end, has_brace, has_region = 0, len(self.content), False, False
        markers: list[re.Match[str]] = []
        for found in _FOREIGN_PART.finditer(self.content, self.end):
            token = found[0]
            if depth == 0 and (found["end"] or token in ")]}"):
                end = found.start()
                break
            depth += (token[-1] in "([{") - (token in ")]}")
            if found["value"]:
                operation.mentioned.append(token)
                has_region = has_region or has_brace
            elif found["types"] and depth == 0:
                markers.append(found)
            has_brace = has_brace or token == "{"
        if not has_region:
            operation.operands = operation.mentioned
        if len(markers) > 1 and markers[0][0].strip() == ":":
            operation.operand_types = self.types_after(markers[0], len(operation.operands))
        count = len(operation.results)
        if markers and (markers[-1][0].strip() != ":" or not operation.mentioned):
            operation.result_types = self.types_after(markers[-1], count)
        operation.result_types = operation.result_types or [UNKNOWN] * count
        self.move(end)

    def types_after(self, marker: re.Match[str], count: int) -> list[Type]:
        """The types that follow a mark, if there are `count` of them."""
        self.move(marker.end())
        try:
            types = self.plain_types()
        except UnexpectedTextError:
            return []
        return types if len(types) == count else []

    def argument(self) -> tuple[str, Type]:
        name = self.value_name()
        self.expect(":")
        type_ = self.type()
        self.location()
        return name, type_

    def region(self, region: Region) -> Region:
        self.expect("{")
        self.nested(lambda: self.statements(region))
        return region

    def statements(self, region: Region) -> None:
        """Fill `region` up to its closing brace. If that fails, it keeps the statements that were whole."""
        if self.match(_LABEL):
            region.params = self.parameters(self.argument) if self.take("(") else region.params
            self.expect(":")
        while not self.take("}"):
            if self.match(_ELLIPSIS):
                self.has_gaps = True
                continue
            operation = self.operation()
            if operation.name in TERMINATORS:
                region.outputs = operation.operands
            else:
                region.operations.append(operation)


def _result_names(text: str) -> list[str]:
    """`%0:2` names the values `%0#0` and `%0#1`."""
    return [
        f"{name}#{index}" if int(count or 1) > 1 else name
        for name, count in _RESULT.findall(text)
        for index in range(int(count or 1))
    ]
