"""Runs points, counts what that costs, and narrows one that shows a fault down to the fewest features."""

import dataclasses
import time
from collections.abc import Iterator

import numpy as np

from ...core.inputs import Inputs
from ...core.types import Array
from ...engine.execution import Execution
from ...engine.settings import Settings
from ...engine.trace import Trace
from .faults import Fault, Harm, Key, find_faults
from .runs import Runs
from .space import KEEP, Feature, Space

# Work is counted in the seconds that it would take a usual machine, so that a search does not depend on the load.
_STEP_SECONDS = 2e-4
_CELL_SECONDS = 4e-8
_WEIGHT_SECONDS = 2e-9
_CLOCK_ALLOWANCE = 1.5
_CHUNK_SECONDS = 0.15
_MOST_ROWS = 4096
_MOST_CUTS = 64
_MOST_NEEDED = 6
_ROUND_NUMBERS = np.outer(10.0 ** np.arange(-9, 7), [1, 2, 3, 5]).ravel()


class Trials:
    def __init__(self, space: Space, settings: Settings) -> None:
        self.space, self._settings = space, settings
        self._counted, self._start = 0.0, time.thread_time()
        self.deadline = np.inf
        """What `spent` may reach while a fault is narrowed down."""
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
        self.fan = int(np.clip(self._run_cost / (self.point_cost or 1), 1, min(self.chunk, _MOST_CUTS)))
        """How many points to try at once while closing in on one: as many as double the cost of a run."""
        self.features = self._tamed(space.features)

    @property
    def spent(self) -> float:
        """The work so far. The clock counts only for ops that cost far more than their size, such as decision trees."""
        return max(self._counted, (time.thread_time() - self._start) / _CLOCK_ALLOWANCE)

    def run(self, inputs: Inputs, most_steps: float = np.inf) -> Trace:
        return Trace(Execution(self.space.program, inputs, self._settings), 0).at(most_steps)

    def alone(self, point: Array) -> Runs:
        self._counted += self._cost(1)
        return Runs(self.run(self.space.alone(point)), self.typical)

    def reproduced(self, key: Key, point: Array) -> tuple[Runs, Fault] | None:
        """The fault in a run of one point, in shapes that the program takes as they are."""
        runs = self.alone(point)
        return next(((runs, fault) for fault in self._faults_of(runs, 1) if fault.key == key), None)

    def faults(self, points: Array) -> Iterator[tuple[Fault, Array]]:
        """The faults of up to `chunk` points, each with the points that show it."""
        if not self.space.is_stacked:
            yield from ((fault, np.ones(1, bool)) for fault in self._faults_of(self.alone(points[0]), 1))
            return
        self._counted += self._cost(len(points))
        for fault in self._faults_of(Runs(self.run(self.space.stacked(points)), self.typical), len(points)):
            yield fault, np.ones(len(points), bool) if fault.rows is None else fault.rows

    def leading(self, key: Key, points: Array) -> int:
        """How many of up to `chunk` points show a fault, before the first that does not."""
        shown = np.zeros(len(points), bool)
        for fault, rows in self.faults(points):
            # How wrong is wrong is a matter of degree, and no boundary.
            if fault.key == key or (fault.key[:3] == key[:3] and key.harm in (Harm.SLIGHT, Harm.WRONG)):
                shown |= rows
        return len(points) if shown.all() else int(np.argmin(shown))

    def simplest(self, key: Key, point: Array) -> Array:
        """`point`, with as many features back at their everyday values as the fault and the budget allow."""
        edited = np.flatnonzero(point != KEEP)
        edited = edited[np.argsort(-np.abs(point[edited]), kind="stable")]
        for _ in range(_MOST_NEEDED):
            dropped = self._droppable(key, point, edited)
            point = point.copy()
            point[edited[:dropped]] = KEEP
            edited = edited[dropped + 1 :]
        values = point[np.isfinite(point)]
        # One feature alone has been tried at every value, but the numbers of a mixture are there by chance.
        if 1 < len(values) <= _MOST_NEEDED and self.chunk >= len(_ROUND_NUMBERS):
            for value in sorted(set(values), key=abs, reverse=True):
                point = self._rounder(key, point, np.flatnonzero(point == value))
        return point

    def _rounder(self, key: Key, point: Array, moved: Array) -> Array:
        """`point`, with the features in `moved` at the round number nearest to 1 that shows the fault."""
        numbers = np.sign(point[moved[0]]) * _ROUND_NUMBERS[np.argsort(np.abs(np.log(_ROUND_NUMBERS)), kind="stable")]
        points = np.repeat(point[None], len(numbers), axis=0)
        points[:, moved] = np.stack([self.features[at].held(numbers) for at in moved], axis=1)
        shown = next((rows for fault, rows in self.faults(points) if fault.key == key), np.zeros(1, bool))
        return points[np.argmax(shown)] if shown.any() else point

    def _droppable(self, key: Key, point: Array, edited: Array) -> int:
        """How many of the first of `edited` the fault can do without."""
        enough, too_many = 0, len(edited) + 1
        while too_many - enough > 1 and self.spent < self.deadline:
            cuts = np.linspace(enough, too_many, min(self.fan, too_many - enough - 1) + 2)[1:-1].round().astype(int)
            points = np.repeat(point[None], len(cuts), axis=0)
            points[:, edited] = np.where(np.arange(len(edited)) < cuts[:, None], KEEP, point[edited])
            count = self.leading(key, points)
            enough, too_many = [enough, *cuts][count], [*cuts, too_many][count]
        return enough

    def _cost(self, points: int) -> float:
        return points * self.point_cost + self._run_cost * self.space.is_stacked

    def _faults_of(self, runs: Runs, points: int) -> list[Fault]:
        faults = find_faults(runs, thorough=False)
        self._counted += self._cost(points) * runs.evaluations / max(runs.declared.position, 1)
        return faults

    def _tamed(self, features: list[Feature]) -> list[Feature]:
        """Features that are indices, sizes or counts of turns stay at 0 and 1, unless the user gave their range."""

        def disturbs(chosen: list[int]) -> bool:
            for value in (1000, -1000, 1e6):
                point = np.full(len(features), KEEP)
                point[chosen] = [features[at].held(np.array(value)) for at in chosen]
                trace = self.run(self.space.alone(point), 4 * len(self._usual.record.steps) + 64)
                self._counted += self._run_cost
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
