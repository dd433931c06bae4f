"""Finds the functions and loose operations in a text, whatever stands around them."""

import re
from dataclasses import dataclass, field
from typing import Any

from ....core.scanner import STRING, UnexpectedTextError
from ....core.source import Text
from ....core.types import Type
from .operations import RESULTS, TERMINATORS, Operation, OperationParser, Region

_DIAGNOSTIC = "see current operation"
_FUNCTION = rf"(?<![\w.])(?:func\.|util\.|builtin\.)?func\s+(?:(?:public|private|nested)\s+)?@([\w$.-]+|{STRING})\s*\("
_START = re.compile(
    r'(?P<skipped>(?<![\w:/.])//.*|\{-#[^#]*+)|(?<![\w"<])(?P<alias>[#!][\w$]++)\s*=\s*'
    rf'|(?P<function>{_FUNCTION})|(?P<generic>"(?:func|util)\.func"\s*\(\s*\))'
    rf"""|{RESULTS}|"(?:tosa\.[\w.]+|func\.return)"\s*\(|(?<![\w'"#!.])(?:tosa\.[\w.]+|(?:func\.)?return)\s+[%@]"""
)
_ECHO = re.compile(r"^(.*)\n[ \t]*\^[ \t]*$", re.MULTILINE)
_ATTRIBUTES = re.compile(r"attributes\b")


@dataclass
class Function:
    body: Region
    tensor_names: list[Any] = field(default_factory=list)
    """What attributes call each input and then each output, or None."""
    is_whole: bool = True


@dataclass
class Module:
    functions: dict[str, Function] = field(default_factory=dict)
    loose: Region = field(default_factory=Region)
    """The operations outside any function: variables, or a fragment."""
    locations: dict[str, str] = field(default_factory=dict)
    is_cut_off: bool = False


def parse(text: Text) -> Module:
    return _ModuleParser(text).module()


class _ModuleParser(OperationParser):
    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.result = Module()
        is_repeated = _DIAGNOSTIC in self.content

        def blanked(echo: re.Match[str]) -> str:
            return " " * len(echo[0]) if is_repeated or echo[1].rstrip().endswith("{") else echo[0]

        # A diagnostic quotes one source line above a caret: an op that it may then print in full, or the start of one.
        if "^" in self.content:
            self.content = _ECHO.sub(blanked, self.content)

    def module(self) -> Module:
        seen: set[str] = set()
        try:
            while found := _START.search(self.content, self.at):
                self.move(found.end())
                if found["alias"]:
                    self.alias(found["alias"])
                elif found["function"]:
                    self.function(found["function"].partition("@")[2].rstrip("( \n\t").strip('"'))
                elif found["generic"]:
                    self.generic_function()
                elif not found["skipped"]:
                    self.move(found.start())
                    self.loose(self.operation(), seen)
        except UnexpectedTextError as error:
            rest = self.content[error.offset :].strip()
            if "}" in rest or "\n" in rest or not (self.result.functions or self.result.loose.operations):
                raise
            self.result.is_cut_off = True
        return self.result

    def loose(self, operation: Operation, seen: set[str]) -> None:
        """An op that several diagnostics repeat counts once, and one with no types is prose."""
        if not (operation.result_types or operation.operand_types or operation.attributes):
            return
        statement = self.content[slice(*operation.span)]
        if operation.name in TERMINATORS:
            self.result.loose.outputs = operation.operands
        elif statement not in seen:
            seen.add(statement)
            self.result.loose.operations.append(operation)

    def alias(self, name: str) -> None:
        start = self.at
        if location := self.location():
            self.result.locations[name] = location
            return
        try:
            value = self.type() if name.startswith("!") else self.attribute()
        except UnexpectedTextError:
            self.move(start)  # It was prose.
            return
        # Lists of aliases of lists would grow without end when they are shown.
        self.aliases[name] = name if isinstance(value, list | dict) and "#" in self.content[start : self.at] else value

    def add(self, name: str, function: Function) -> None:
        """A log of passes prints one function many times."""
        functions = self.result.functions
        functions[f"{name}@{len(functions) + 1}" if name in functions else name] = function

    def function(self, name: str) -> None:
        names: list[Any] = []

        def annotated(type_: Type) -> Type:
            names.append(_tensor_name(self.dictionary() if self.sees("{") else {}))
            self.location()
            return type_

        def argument() -> tuple[str, Type]:
            value = self.value_name()
            self.expect(":")
            return value, annotated(self.type())

        if not self.sees("%") and not self.sees(")"):
            return  # It is only declared.
        body = Region(self.parameters(argument))
        if self.take("->"):
            if self.take("("):
                self.items(lambda: annotated(self.type()), ")")
            else:
                self.type()
        if self.match(_ATTRIBUTES):
            self.dictionary()
        if self.sees("{"):
            self.add(name, function := Function(body, names))
            self.body(function)

    def generic_function(self) -> None:
        header = Operation("func.func", [])
        self.settings(header)
        self.expect("(")
        function = Function(Region())
        try:
            self.body(function)
            self.expect(")")
            self.settings(header)
        finally:
            # Older texts give the name only after the body, which may be cut off.
            listed = (header.attributes.get(key) for key in ("arg_attrs", "res_attrs"))
            function.tensor_names = [_tensor_name(each) for one in listed if isinstance(one, list) for each in one]
            self.add(str(header.attributes.get("sym_name", "main")), function)

    def body(self, function: Function) -> None:
        function.is_whole = self.has_gaps = False
        self.region(function.body)
        function.is_whole = not self.has_gaps


def _tensor_name(attributes: Any) -> Any:
    keys = ("tosa.tensor_name", "iree.identifier", "ml_program.identifier")
    return next((attributes[key] for key in keys if isinstance(attributes, dict) and key in attributes), None)
