"""One candidate's part of a value, as the text of a ranking expression.

Axis i is the dimension `d<i>`, so dimensions that must line up get the same name. An axis of size 1 has no dimension,
which is how Vespa broadcasts. The axis of the candidates counts as size 1.
"""

import dataclasses
import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.types import Array

Shape = tuple[int, ...]
_LONGEST_INLINE = 400
_INLINE_CELLS = 16
_REFERENCE = re.compile(r"(?<!attribute\()(?<!query\()\b[A-Za-z_]\w*+(?!\()")
_ATOM = re.compile(r"\w+|\w+\(\w+\)")


class Refusal(Exception):
    """Why an op cannot be lowered, as the end of a sentence about it."""


@dataclass(frozen=True)
class Lowered:
    """Exactly one of `text`, `cells` and `constant` is set."""

    shape: Shape
    rows: int | None = None
    """The axis of the candidates, if they do not all share the value."""
    text: str = ""
    cells: Array | None = None
    """An expression for each cell. Small values stay so, and read as arithmetic over features."""
    constant: Array | None = None

    @classmethod
    def of(cls, constant: Any) -> "Lowered":
        array = np.asarray(constant).astype(np.float64)
        return cls(array.shape, constant=array)

    @classmethod
    def spelled(cls, cells: Any, rows: int | None) -> "Lowered":
        array = np.asarray(cells, object)
        return cls(array.shape, rows, cells=array)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_spelled(self) -> bool:
        return not self.text or self.size == 1


def dimension(axis: int) -> str:
    return f"d{axis}"


def long_axes(shape: Shape) -> list[int]:
    return [axis for axis, size in enumerate(shape) if size != 1]


def type_text(shape: Shape, cell: str = "") -> str:
    listed = ",".join(f"{dimension(axis)}[{shape[axis]}]" for axis in long_axes(shape))
    return f"tensor{f'<{cell}>' if cell else ''}({listed})"


def number(value: float) -> str:
    """Exact, so that a threshold stays where its type put it."""
    if not math.isfinite(value):
        return "(0 / 0)" if math.isnan(value) else "(1 / 0)" if value > 0 else "(-1 / 0)"
    text = repr(float(value)).removesuffix(".0")
    return f"({text})" if text.startswith("-") else text


def cell_at(tensor: str, indices: dict[int, object]) -> str:
    """`indices` are by axis: whole numbers, or expressions in brackets."""
    return f"{tensor}{{{','.join(f'{dimension(axis)}:{at}' for axis, at in indices.items())}}}" if indices else tensor


def identifier(name: str) -> str:
    plain = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "value"
    return f"v{plain}" if plain[0].isdigit() else plain


def _nested(cells: Array) -> str:
    return f"[{', '.join(map(_nested, cells) if cells.ndim > 1 else cells)}]"


class Sheet:
    """The functions and constants of the profile that is being written."""

    def __init__(self) -> None:
        self.functions: dict[str, str] = {}
        self.constants: dict[str, str] = {}
        self.hint = "score"
        """What to call the next one that has no name of its own."""
        self._taken = {"true", "false", "firstPhase", "secondPhase", "relevanceScore", *map(dimension, range(32))}
        self._names: dict[str, str] = {}

    def claim(self, wanted: str) -> str:
        stem = name = identifier(wanted)
        count = 1
        while name in self._taken:
            name = f"{stem}_{(count := count + 1)}"
        self._taken.add(name)
        return name

    def short(self, text: str, longest: int = _LONGEST_INLINE) -> str:
        """A long expression becomes a function, so that using it twice does not double the text."""
        if len(text) <= longest or _ATOM.fullmatch(text):
            return text
        if text not in self._names:
            self._names[text] = self.claim(f"{self.hint}_part")
            self.functions[self._names[text]] = text
        return self._names[text]

    def whole(self, value: Lowered) -> str:
        """The value as one number or tensor."""
        if value.text:
            return value.text
        cells = self.cells(value)
        if value.size == 1:
            return str(cells.flat[0])
        literal = f"{type_text(value.shape)}:{_nested(cells.squeeze())}"
        if value.constant is None or value.size <= _INLINE_CELLS or not np.isfinite(value.constant).all():
            return f"({literal})"
        literal = re.sub(r"\((-[\d.e+-]+)\)", r"\1", literal)
        if literal not in self._names:
            self._names[literal] = self.claim(f"{self.hint}_weights")
            self.constants[self._names[literal]] = literal
        return f"constant({self._names[literal]})"

    def operand(self, value: Lowered) -> str:
        return self.short(self.whole(value))

    def cells(self, value: Lowered) -> Array:
        if value.cells is not None:
            return value.cells
        if value.constant is not None:
            texts = list(map(number, value.constant.ravel().tolist()))
        else:
            tensor, axes = self.short(value.text), long_axes(value.shape)
            tensor = f"({tensor})" if axes and tensor.endswith("}") else tensor
            texts = [cell_at(tensor, {axis: index[axis] for axis in axes}) for index in np.ndindex(value.shape)]
        return np.array(texts, object).reshape(value.shape)

    def define(self, name: str, value: Lowered) -> Lowered:
        """Make a function of `value`, and give what refers to it."""
        self.functions[name] = self.whole(value)
        return value if value.constant is not None else dataclasses.replace(value, text=name, cells=None)

    def prune(self, kept: Collection[str]) -> None:
        """Drop the functions that `kept` do not need, and put back in place those that turned out to be used once."""
        uses = Counter(dict.fromkeys(kept, 2))
        for name, text in reversed(self.functions.items()):
            for found in _REFERENCE.finditer(text) if uses[name] else ():
                # A tensor that is sliced inside a generator would be computed again for each cell.
                uses[found[0]] += 1 + text.startswith("{", found.end())
        once: dict[str, str] = {}
        for name, text in list(self.functions.items()):
            del self.functions[name]
            if uses[name]:
                whole = _REFERENCE.sub(lambda found: once.pop(found[0], found[0]), text)
                (once if uses[name] == 1 else self.functions)[name] = whole

    def reads(self, wrapper: str) -> set[str]:
        """The names that the functions read as `wrapper(name)`."""
        return {name for text in self.functions.values() for name in re.findall(rf"\b{wrapper}\((\w+)\)", text)}
