"""Writes a function that came from a binary form or an object in the syntax of `model.mil`."""

import json

from ....core.numbers import number_text
from ....core.ops import Argument, Block, Literal, Op, Span
from ....core.source import Text
from ....core.types import Type, shape_text

_INDENT = "    "
_SHOWN_CELLS = 12


def write_listing(name: str, function: str, opset: str, body: Block) -> Text:
    """The listing, with each op's span set to its statement in it."""
    writer = _Writer()
    writer.write(f"func {function}<{opset}>")
    writer.block(body, "")
    writer.write(";\n")
    return Text("".join(writer.parts), name, generated=True)


class _Writer:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.length = 0
        self.literals: dict[Literal, str] = {}

    def write(self, text: str) -> None:
        self.parts.append(text)
        self.length += len(text)

    def block(self, block: Block, indent: str) -> None:
        self.write(f"({', '.join(f'{_type(type_)} {name}' for name, type_ in block.params.items())}) {{\n")
        for op in block.ops:
            self.statement(op, indent + _INDENT)
        self.write(f"{indent}}} -> ({', '.join(block.outputs)})")

    def statement(self, op: Op, indent: str) -> None:
        start = self.length + len(indent)
        results = ", ".join([f"{_type(type_)} {name}" for name, type_ in zip(op.results, op.types, strict=True)])
        operands = ", ".join([f"{param} = {self.argument(argument)}" for param, argument in op.args.items()])
        call = f"const()[{operands}]" if op.type == "const" else f"{op.type}({operands})"
        self.write(f"{indent}{results}{' = ' if results else ''}{call}")
        for block in op.blocks:
            self.write(f"\n{indent}{_INDENT}")
            self.block(block, indent + _INDENT)
        self.write(";\n")
        op.span = Span(start, self.length - 1)

    def argument(self, argument: Argument) -> str:
        if isinstance(argument, str):
            return argument
        if isinstance(argument, tuple):
            return f"({', '.join(map(self.argument, argument))})"
        if argument not in self.literals:
            self.literals[argument] = f"{_type(argument.type)}({_value(argument)})"
        return self.literals[argument]


def _type(type_: Type) -> str:
    if type_.kind == "object" or (type_.shape == () and type_.kind == "tensor"):
        return str(type_)
    tensor = f"tensor<{type_.element}, {shape_text(type_.shape)}>"
    return f"state<{tensor}>" if type_.kind == "state" else tensor


def _value(literal: Literal) -> str:
    if literal.load is not None:
        return "BLOBFILE"
    is_list = isinstance(literal.value, list)
    cells = literal.value[: _SHOWN_CELLS + 1] if is_list else literal.value.flat[: _SHOWN_CELLS + 1]
    words = [json.dumps(cell, ensure_ascii=False) if isinstance(cell, str) else number_text(cell) for cell in cells]
    if len(words) > _SHOWN_CELLS:
        words[-1] = "..."
    return words[0] if literal.type.shape == () else f"[{', '.join(words)}]"
