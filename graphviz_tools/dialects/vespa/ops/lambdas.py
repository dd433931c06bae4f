"""A lambda, or the body of a generated tensor, as a short list of steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Step(NamedTuple):
    kind: str
    """An op's, or "number"."""
    slots: tuple[int, ...]
    """Its operands, among the parameters, then the values from outside, then the results of earlier steps."""
    options: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Lambda:
    steps: tuple[Step, ...]
    result: int
    """The slot that it gives."""
    text: str

    def __str__(self) -> str:
        return self.text
