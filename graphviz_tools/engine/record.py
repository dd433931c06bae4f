"""The record of a run: which op ran at each step, and where each value stood at each position.

Position p is the moment after p steps. A value's place is its name and the position at which it appeared; inputs and
constants appear at 0. A value inside a loop has a place for each turn.
"""

import bisect
from typing import Any, NamedTuple

from ..core.errors import EvalError
from ..core.ops import Literal, Op
from ..core.program import Program

Place = tuple[str, int]


class Passed(NamedTuple):
    """A value that is another one handed on: a block's argument, a branch's or loop's result, or a state read."""

    source: Place
    conditions: tuple[Place, ...] = ()
    """The values that decided the way."""


class Record:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.steps: list[Op] = []
        self.turns: dict[int, tuple[int, ...]] = {}
        """By position, for steps inside blocks."""
        self.positions: dict[str, list[int]] = {}
        """Where each computed value or block argument appeared, in order."""
        self.passed: dict[Place, Passed] = {}
        self.failures: dict[Place, EvalError] = {}
        self.literals: dict[Place, Any] = {}
        """Literals that were handed to blocks."""

    def place(self, name: str, position: int) -> Place | None:
        """The latest appearance of a value up to `position`."""
        positions = self.positions.get(name)
        if positions is None:
            is_given = (
                name in self._program.constants or name in self._program.body.params or (name, 0) in self.literals
            )
            return (name, 0) if is_given else None
        count = bisect.bisect_right(positions, position)
        return (name, positions[count - 1]) if count else None

    def origin(self, name: str, position: int) -> Place:
        """As `place`, but through a block's argument, which may be bound again before the next step."""
        place = self.place(name, position)
        if place is None:
            raise EvalError(f"{name} has not been computed.")
        return self.passed[place].source if place in self.passed and name not in self._program.producers else place

    def appear(self, name: str, position: int) -> None:
        positions = self.positions.setdefault(name, [])
        if not positions or positions[-1] < position:
            positions.append(position)

    def pass_on(self, name: str, position: int, source: Place, conditions: tuple[Place, ...] = ()) -> None:
        self.passed[name, position] = Passed(source, conditions)

    def keep_literal(self, op: Op, literal: Literal) -> Place:
        place = (f"a literal of {op.name} ({id(literal):x})", 0)
        self.literals[place] = literal.read()
        return place

    def root(self, place: Place) -> Place:
        """The place that holds a value, past every handing on."""
        while place in self.passed:
            place = self.passed[place].source
        return place
