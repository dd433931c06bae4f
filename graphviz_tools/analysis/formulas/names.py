"""What values, columns and cells are called in formulas and explanations. No two get the same name."""

import itertools
import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from typing import Any

from ...core.errors import InputError
from ...core.program import Program
from .parts import Part
from .printer import index_text


class Names:
    def __init__(self, program: Program, features: Mapping[str, tuple[str, ...]] | None = None) -> None:
        self._program, self._features = program, features or {}
        uses = Counter(feature for columns in self._features.values() for feature in columns)
        reserved = {*program.labels.values(), *(program.shown[name] for name in program.body.params)}
        self._plain = {feature for feature, count in uses.items() if count == 1 and feature not in reserved}
        """Features that go by their own name. Values other than sub-scores and inputs make way for them."""

    def value(self, name: str) -> str:
        shown = self._program.shown[name]
        if shown not in self._plain:
            return shown
        return f"{name}′" if name in self._plain else name

    def feature(self, name: str, column: int | None) -> str | None:
        """The name that the user's table gave to a column of an input."""
        columns = self._features.get(name, ())
        if len(columns) == 1 and columns[0] == self._program.shown[name]:
            return None
        if not columns or (column is None and len(columns) > 1):
            return None
        feature = columns[column or 0]
        if feature in self._plain:
            return feature if re.fullmatch(r"[^\W\d][\w.]*", feature) else f"`{feature}`"
        return f'{self.value(name)}["{feature}"]' if columns.count(feature) == 1 else None

    def part(self, part: Part, called: str | None = None) -> str:
        """`called` replaces the value's own name."""
        if feature := self.feature(part.name, part.column):
            return feature
        rank = len(self._program.types[part.name].shape or ())
        column = "" if part.column is None else index_text([*[slice(None)] * (rank - 1), part.column])
        return (called or self.value(part.name)) + column

    def cell(self, name: str, index: Sequence[int]) -> str:
        """A cell by its feature's name if it has one, and else by its index."""
        feature = self.feature(name, index[-1]) if len(index) == 2 else None
        return feature or self.value(name) + (index_text(index) if index else "")

    def fresh(self, hint: str, taken: Container[str]) -> str:
        """A letter for a shared term: if it is free, the initial of the last word of `hint`."""
        initials = [word[0].lower() for word in re.findall(r"[A-Za-z]{3,}", hint)[-1:]]
        numbered = (f"t{count}" for count in itertools.count(1))
        letters = itertools.chain(initials, "abcdghkmnpqrsuvw", numbered)
        return next(letter for letter in letters if letter not in taken and self.is_free(letter))

    def is_free(self, name: str) -> bool:
        return name not in self._plain and not self._program.knows(name)


def split_label(program: Program, name: Any) -> tuple[Any, tuple[int, ...] | None]:
    """The parts of "label[2]", which is what the sub-score table calls one column of a value."""
    if isinstance(name, str) and not program.knows(name) and (found := re.fullmatch(r"(.+)\[(\d+(, *\d+)*)\]", name)):
        return found[1], tuple(map(int, found[2].split(",")))
    return name, None


def value_named(program: Program, name: str | None) -> str:
    """The value that a user means. No name means the score, or else the only output."""
    if name is None:
        if program.score is None and len(program.outputs) != 1:
            raise InputError(f"{program.name} has no single score, so name a value, such as one of its sub-scores.")
        return program.score or program.outputs[0]
    if (resolved := program.resolve(name)) not in program.types:
        raise InputError(f"{name} has no result.")
    return resolved
