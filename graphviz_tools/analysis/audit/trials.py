"""Runs points, and narrows one that shows a fault down to the fewest features and the exact boundary."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...core.inputs import Inputs
from ...core.types import Array, Type
from ...engine.execution import Execution
from ...engine.settings import Settings
from ...engine.trace import Trace
from .faults import Fault, Harm, Key, find_faults
from .runs import Runs
from .space import KEEP, Feature, Space

# Work is counted in the seconds that it would take a usual machine, so that a search is the same everywhere.
_STEP_SECONDS = 2e-4
_CELL_SECONDS = 4e-8
_WEIGHT_SECONDS = 2e-9
_CHUNK_SECONDS = 0.15
_MOST_ROWS = 4096
_MOST_NEEDED = 6


class Edge(NamedTuple):
    """Two neighbouring numbers."""

    inside: float
    outside: float


class Trials:
    def __init__(self, space: Space, settings: Settings) -> None:
        self.space, self._settings = space, settings
        self.spent = 0.0
        self.typical = Runs(self.run(space.typical), guessed=space.is_guessed)
        execution, program = self.typical.declared.execution, space.program
        self._usual = execution
        cells = execution.memory.bytes / 2 + sum(np.size(value) for value in space.typical.values())
        weights = sum(program.types[name].cells or 0 for name in program.constants) * (not execution.record.failures)
        self._run_cost = len(execution.record.steps) * _STEP_SECONDS + weights * _WEIGHT_SECONDS + _STEP_SECONDS
        rows = (space.typical.rows or 1) if space.is_stacked else 1
        batches = sum(1 / getattr(definition, "size", 1) for definition in execution.definitions.values())
        self.point_cost = cells / rows * _CELL_SECONDS + (
            batches * _STEP_SECONDS if space.is_stacked else self._run_cost
        )
        self.chunk = int(np.clip(_CHUNK_SECONDS / (self.point_cost or 1), 1, _MOST_ROWS)) if space.is_stacked else 1
        self.features = self._tamed(space.features)

    def run(self, inputs: Inputs, most_steps: float = np.inf) -> Trace:
        return Trace(Execution(self.space.program, inputs, self._settings), 0).at(most_steps)

    def alone(self, point: Array) -> Runs:
        self.spent += self.point_cost + self._run_cost * self.space.is_stacked
        return Runs(self.run(self.space.alone(point)), self.typical)

    def faults(self, points: Array) -> Iterator[tuple[Fault, Array]]:
        """The faults of up to `chunk` points, each with the points that show it."""
        if not self.space.is_stacked:
            yield from ((fault, np.ones(1, bool)) for fault in find_faults(self.alone(points[0]), False))
            return
        self.spent += self._run_cost + len(points) * self.point_cost
        for fault in find_faults(Runs(self.run(self.space.stacked(points)), self.typical), False):
            yield fault, np.ones(len(points), bool) if fault.rows is None else fault.rows

    def first_without(self, key: Key, points: Array) -> int:
        """The number of leading points that all show a fault."""
        for start in range(0, len(points), self.chunk):
            chunk = points[start : start + self.chunk]
            shown = np.zeros(len(chunk), bool)
            for fault, rows in self.faults(chunk):
                # How wrong is wrong is a matter of degree, and no boundary.
                if fault.key == key or (fault.key[:3] == key[:3] and key.harm in (Harm.SLIGHT, Harm.WRONG)):
                    shown |= rows
            if not shown.all():
                return start + int(np.argmin(shown))
        return len(points)

    def simplest(self, key: Key, point: Array) -> Array:
        """`point`, with as many features back at their everyday values as the fault allows."""
        edited = np.flatnonzero(point != KEEP)
        edited = edited[np.argsort(-np.abs(point[edited]), kind="stable")]
        for _ in range(_MOST_NEEDED):
            if not edited.size:
                break
            points = np.repeat(point[None], len(edited), axis=0)
            points[:, edited] = np.where(np.tri(len(edited), dtype=bool), KEEP, point[edited])
            dropped = self.first_without(key, points)
            point, edited = points[dropped - 1] if dropped else point, edited[dropped + 1 :]
        return point

    def edge(self, key: Key, point: Array, moved: Array, limit: float) -> Edge | None:
        """Where a fault ends as the features in `moved` go from their value at `point` to `limit`, if it does."""
        number, value_of = _numbering(self.features[moved[0]].type)
        inside, outside, is_bounded = number(point[moved[0]]), number(limit), False
        while abs(outside - inside) > is_bounded:
            parts = min(self.chunk, 64) + is_bounded
            cuts = [inside + (outside - inside) * part // parts for part in range(1, parts + (not is_bounded))]
            cuts = [cut for cut in dict.fromkeys(cuts) if cut != inside and (cut != outside or not is_bounded)]
            points = np.repeat(point[None], len(cuts), axis=0)
            points[:, moved] = np.array([value_of(cut) for cut in cuts])[:, None]
            count = self.first_without(key, points)
            inside = cuts[count - 1] if count else inside
            if count < len(cuts):
                outside, is_bounded = cuts[count], True
        return Edge(value_of(inside), value_of(outside)) if is_bounded else None

    def _tamed(self, features: list[Feature]) -> list[Feature]:
        """Features that are indices, sizes or counts of turns stay at 0 and 1, unless the user gave their range."""

        def disturbs(chosen: list[int]) -> bool:
            for value in (1000, -1000, 1e6):
                point = np.full(len(features), KEEP)
                point[chosen] = [features[at].held(np.array(value)) for at in chosen]
                trace = self.run(self.space.alone(point), 4 * len(self._usual.record.steps) + 64)
                self.spent += self._run_cost
                failed = {name for name, _ in trace.execution.record.failures}
                is_larger = trace.execution.memory.bytes > 16 * self._usual.memory.bytes + 2**20
                if not trace.finished or is_larger or failed - {name for name, _ in self._usual.record.failures}:
                    return True
            return False

        groups = [[at for at, feature in enumerate(features) if np.isinf([feature.low, feature.high]).any()]]
        tamed: list[int] = []
        while groups:
            group = groups.pop()
            if group and disturbs(group):
                inputs = list(dict.fromkeys(features[at].input for at in group))
                if len(inputs) > 1:
                    groups += [[at for at in group if features[at].input == name] for name in inputs]
                elif len(group) == 1 or not features[group[0]].type.is_float or self.spent > 1:
                    tamed += group
                else:
                    groups += [group[: len(group) // 2], group[len(group) // 2 :]]
        return [
            dataclasses.replace(each, low=max(each.low, min(0, each.high)), high=min(each.high, max(1, each.low)))
            if at in tamed
            else each
            for at, each in enumerate(features)
        ]


def _numbering(type_: Type) -> tuple[Callable[[float], int], Callable[[int], float]]:
    """To and from whole numbers that count a type's values in order."""
    if not type_.is_float:
        return int, float
    bits = np.dtype(f"u{type_.dtype.itemsize}")

    def number(value: float) -> int:
        return int(np.array(abs(value), type_.dtype).view(bits)) * (-1 if value < 0 else 1)

    def value_of(count: int) -> float:
        return float(np.array(abs(count), bits).view(type_.dtype)) * (-1 if count < 0 else 1)

    return number, value_of
