"""What a run holds in memory, and what it gives up first when that passes the budget."""

import weakref
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from ..core.limits import limits
from ..core.program import Program
from .record import Place

# Dropping to well under the budget keeps the sorting that it takes rare.
_LOW_WATER = 0.7
_ALWAYS_KEPT_BYTES = 256


def size_of(value: Any) -> int:
    return int(getattr(value, "nbytes", 0))


class Weights:
    """A program's constants once read, widened or expanded, shared among its runs. The oldest go first."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, bool], tuple[Any, int]] = {}
        self.bytes = 0

    def get(self, name: str, wide: bool, make: Callable[[], Any]) -> Any:
        if (entry := self._held.get((name, wide))) is not None:
            return entry[0]
        value = make()
        size = 0 if _is_mapped(value) else size_of(value)
        self.shrink(limits.memory_bytes // 2 - size)
        if size <= limits.memory_bytes // 2:
            self._held[name, wide] = (value, size)
            self.bytes += size
        return value

    def shrink(self, room: int) -> None:
        if self.bytes <= room:
            return
        for key, (_, size) in list(self._held.items()):
            if size > _ALWAYS_KEPT_BYTES and self.bytes > room * _LOW_WATER:
                del self._held[key]
                self.bytes -= size


def _is_mapped(value: Any) -> bool:
    """Whether an array is a view of a file's bytes, which cost nothing more to keep."""
    while isinstance(value, np.ndarray) and value.base is not None:
        value = value.base
    return not isinstance(value, np.ndarray)


_weights: weakref.WeakKeyDictionary[Program, Weights] = weakref.WeakKeyDictionary()


def weights_of(program: Program) -> Weights:
    return _weights.setdefault(program, Weights())


class Memory:
    """Computed values by place.

    The values that are alive at one position make a checkpoint, since all later ones follow from them. Those alive at
    positions with more trailing zero bits are dropped later, so checkpoints thin out evenly as the budget tightens.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self.weights = weights_of(program)
        self.held: dict[Place, Any] = {}
        self.at_hand: dict[str, Any] = {}
        """Values outside of blocks by name alone, for quick reading. It is emptied whenever any are dropped."""
        self.bytes = 0
        self._floor = 0
        """What the last trim could not get under. Waiting for growth past it keeps trims rare."""

    def hold(self, place: Place, value: Any) -> None:
        self.held[place] = value
        self.bytes += size_of(value)

    def is_over_budget(self) -> bool:
        return self.bytes + self.weights.bytes > limits.memory_bytes and self.bytes > self._floor

    def trim(self, position: int, needed: Container[Place] = ()) -> None:
        """Drop expanded weights, and then values that are neither alive at `position` nor `needed`."""
        if not self.is_over_budget():
            return
        room = limits.memory_bytes
        self.weights.shrink(room - self.bytes)
        if self.bytes <= room:
            return
        self.at_hand.clear()
        droppable = []
        for place, value in self.held.items():
            name, born = place
            last_use = born + self._program.lifetimes.get(name, 0)
            if (
                size_of(value) > _ALWAYS_KEPT_BYTES
                and place not in needed
                and not born <= position < max(last_use, born + 1)
            ):
                level = 99 if name in self._program.watched else ((born - 1) ^ max(last_use - 1, born - 1)).bit_length()
                droppable.append((level, -abs(born - position), place))
        for _, _, place in sorted(droppable):
            if self.bytes <= room * _LOW_WATER:
                break
            self.bytes -= size_of(self.held.pop(place))
        self._floor = int(self.bytes * 1.25) if self.bytes > room else 0
