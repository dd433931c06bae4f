"""MLIR's types, attributes and locations."""

import re
from typing import Any

import numpy as np

from ....core.ops import Literal
from ....core.scanner import STRING, Scanner
from ....core.source import Text
from ....core.types import DTYPES, Shape, Type, shape_text
from ..elements import MOST_AXES, QuantisedType, shape_type
from . import constants

ELEMENTS = {
    "i1": "bool",
    "index": "int64",
    **{f"f{bits}": f"fp{bits}" for bits in (16, 32, 64)},
    "bf16": "bf16",
    "f8E4M3FN": "fp8e4m3",
    "f8E5M2": "fp8e5m2",
    **{f"{sign}i{bits}": f"int{bits}" for sign in ("s", "") for bits in (4, 8, 16, 32, 48, 64)},
    **{f"u{letter}{bits}": f"uint{bits}" for letter in ("", "i") for bits in (8, 16, 32, 64)},
}

_SPACE = re.compile(r"(?:\s++|//.*+)*+")
_NESTING = re.compile(rf"{STRING}|->|>=|[<>()\[\]{{}}]")
_TENSOR = re.compile(r"tensor\s*<\s*((?:(?:\d{1,19}|[?*])\s*x\s*)*+)")
_SHAPE = re.compile(r"!tosa\.shape\s*<\s*(\d{1,9})\s*>")
_QUANTISED = re.compile(r"!quant\.uniform\s*<\s*(\w+)(?:<[^<>]*>)?\s*:\s*\w+\s*(?:,([^:>]+)(?::([^>]+))?>)?")
_TYPE_NAME = re.compile(r"![\w.$]+|(?:[su]?i\d+|b?f\d+\w*|tf32|index|none|memref|vector|complex|tuple)\b")
_KEY = re.compile(rf"[\w.$-]+|{STRING}")
_STRING = re.compile(STRING)
_NUMBER = re.compile(r"[-+]?(?:0x[0-9A-Fa-f]{1,16}|\d{1,400}+(\.\d*)?([eE][-+]?\d+)?)(?![\w.])")
_DENSE = re.compile(r"(dense|dense_resource|opaque|sparse)\s*<([^<>]*+)>")
_ARRAY = re.compile(r"array\s*<\s*(\w+)\s*:?([^<>]*+)>")
_WORD = re.compile(r"[#@]?[\w.$-]+(?:::@[\w.$-]+)*")
_SETTING = re.compile(r"(\w+)\s*=\s*(-?\d{1,18})\b")
_RESOURCE = re.compile(rf'([^\s"{{,:]++|{STRING})\s*:\s*("0x[^"]*+")')
_LOCATION = re.compile(r"loc\s*(?=\()")


class Syntax(Scanner):
    def __init__(self, text: Text) -> None:
        super().__init__(text, 0)
        self.aliases: dict[str, Any] = {}
        start = self.content.find("{-#")
        found = _RESOURCE.findall(self.content, start) if start >= 0 else []
        self.resources: dict[str, str] = {name.strip('"'): digits for name, digits in found}

    def move(self, offset: int) -> None:
        space = _SPACE.match(self.content, offset)
        self.at = space.end() if space else offset

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.content, self.at):
            self.move(found.end())
        return found

    def need(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if found := self.match(pattern):
            return found
        raise self.unexpected(what)

    def bracketed(self) -> str:
        """Whatever stands from the bracket at the cursor to its partner."""
        start, depth = self.at, 0
        for found in _NESTING.finditer(self.content, start):
            depth += (found[0] in "<([{") - (found[0] in ">)]}")
            if depth == 0:
                self.move(found.end())
                return self.content[start : found.end()]
        raise self.unexpected("a bracket that is closed")

    def location(self) -> str:
        return self.bracketed()[1:-1].strip() if self.match(_LOCATION) else ""

    def type(self) -> Type:
        if found := self.match(_TENSOR):
            return self.tensor(found[1])
        if found := self.match(_SHAPE):
            return shape_type((int(found[1]),))
        spelling = self.need(_TYPE_NAME, "a type")[0]
        if self.sees("<"):
            spelling += self.bracketed()
        if spelling in self.aliases:
            aliased: Type = self.aliases[spelling]
            return aliased
        return Type(ELEMENTS[spelling]) if spelling in ELEMENTS else Type("opaque", None, "object", spelling)

    def tensor(self, sizes: str) -> Type:
        words = [word.strip() for word in sizes.split("x")[:-1]]
        if len(words) > MOST_AXES:
            raise self.text.error(self.at, f"this tensor has rank {len(words)}. No level has over {MOST_AXES}.")
        shape = None if "*" in words else tuple(None if word == "?" else int(word) for word in words)
        element = self.nested(self.type)
        if self.take(","):
            self.attribute()
        self.expect(">")
        if element.kind != "object":
            return Type(element.element, shape)
        return _quantised(element.text, shape) or Type(element.text, shape)

    def type_list(self) -> list[Type]:
        """Types in brackets, or one without."""
        return self.items(self.type, ")") if self.take("(") else [self.type()]

    def dictionary(self) -> dict[str, Any]:
        def entry() -> tuple[str, Any]:
            key = self.need(_KEY, "an attribute's name")[0].strip('"')
            return key, self.attribute() if self.take("=") else True

        self.expect("{")
        return dict(self.items(entry, "}"))

    def attribute(self) -> Any:
        return self.nested(self.value)

    def value(self) -> Any:
        if found := self.match(_NUMBER):
            return self.number(found)
        if found := self.match(_DENSE):
            return self.elements(found[1], found[2].strip())
        if found := self.match(_ARRAY):
            return self.cells(found[2].replace(",", " ").split(), "fp64" if "f" in found[1] else "int64", found.start())
        if found := self.match(_STRING):
            return found[0][1:-1]
        if self.take("["):
            items = self.items(self.attribute, "]")
            return np.array(items, np.int64) if all(type(item) is int for item in items) else items
        if self.sees("{"):
            return self.dictionary()
        if self.sees("("):
            signature = self.bracketed()
            return f"{signature} -> ({', '.join(map(str, self.type_list()))})" if self.take("->") else signature
        if self.sees("!") or _TENSOR.match(self.content, self.at):
            return self.type()
        return self.named()

    def named(self) -> Any:
        """A word, perhaps with brackets: a truth value, an element type, an enum's case or a dialect's attribute."""
        word = self.need(_WORD, "an attribute's value")[0]
        if not self.sees("<") and not self.sees("("):
            return self.aliases.get(word, {"true": True, "false": False}.get(word, ELEMENTS.get(word, word)))
        body = self.bracketed()
        if word.startswith("#tosa") and "_quant" in word + body:
            return {key: int(number) for key, number in _SETTING.findall(body)}
        is_case = word.startswith("#tosa") and "=" not in body and body[1:-1].strip()
        return body[1:-1].split()[-1] if is_case else word + body

    def number(self, found: re.Match[str]) -> Any:
        type_ = self.type() if self.take(":") else Type("fp64" if found[1] or found[2] else "int64")
        cell = self.cells([found[0]], type_.element if type_.is_float else "int64", found.start())
        return cell.reshape(()) if type_.is_float else int(cell[0])

    def cells(self, words: list[str], element: str, start: int) -> Any:
        try:
            return constants.numbers(words, element)
        except (ValueError, OverflowError) as error:
            raise self.text.error(start, f"this is not a value of {element}: {error}.") from None

    def elements(self, form: str, body: str) -> Literal:
        self.expect(":")
        type_ = self.type()
        if form == "dense":
            return constants.dense(body, type_)
        return constants.resource(self.resources.get(body.strip('"')), type_)


def _quantised(spelling: str, shape: Shape | None) -> Type | None:
    found = _QUANTISED.match(spelling)
    if not found or (element := ELEMENTS.get(found[1], "")) not in DTYPES:
        return None
    try:
        scale, zero_point = float(found[2]) if found[2] else None, int(found[3] or 0)
    except ValueError:
        return None
    settings = "per axis" if scale is None else f"{scale:.6g}:{zero_point}"
    text = f"quant<{element}, {settings}>{'' if shape == () else shape_text(shape)}"
    return QuantisedType(element, shape, text=text, scale=scale, zero_point=zero_point, spelling=spelling)
