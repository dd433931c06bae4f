"""Turns a point that shows a fault into a finding, with a witness that was seen to reproduce it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...core.findings import Finding, brief
from ...core.numbers import NARROW_FLOATS
from ...core.types import Array
from .boundaries import boundary
from .faults import Fault, Harm, Key
from .meaning import COMPARISONS, main_function
from .review import fault_finding
from .runs import Runs
from .space import KEEP, Feature
from .trials import Trials
from .wording import Wording, is_pole

# An unbounded input this large is within a few doublings of the end of fp16, where any sum or multiple overflows.
EXTREME = 2048
# The ends of fp16: little can be added to the one, and below the other numbers lose digits.
_LAST, _LEAST = 60_000, 2.0**-14


class Lead(NamedTuple):
    cost: tuple[float, ...]
    """The lowest is the most telling. It starts with whether a feature is missing, and whether any is extreme."""
    point: Array
    fault: Fault

    @property
    def is_far_fetched(self) -> bool:
        """Whether it takes a missing feature or extreme numbers."""
        return any(self.cost[:2])


def open_sizes(features: Sequence[Feature], points: Array) -> Array:
    """How large each feature is made where nothing bounds it, over all of its cells."""
    highs, lows = np.array([each.high for each in features]), np.array([each.low for each in features])
    is_open = np.isfinite(points) & np.isinf(np.where(points > 0, highs, lows))
    return np.asarray(np.where(is_open, np.abs(points), 0) * [each.cells for each in features])


def extreme_cells(features: Sequence[Feature], points: Array) -> Array:
    """How many cells of each point are extreme by themselves."""
    cells = np.array([each.cells for each in features])
    return np.asarray((open_sizes(features, points) >= EXTREME * cells) @ cells)


class Case:
    def __init__(self, trials: Trials, fault: Fault, leads: Mapping[Key, Lead]) -> None:
        self._trials, self._fault, self._leads = trials, fault, leads
        self._features, self._point = trials.features, leads[fault.key].point

    def finding(self, others: Sequence[Fault], reach: float) -> Finding | None:
        """`others` are faults that this one stands for. `reach` is how far out to look for its boundary."""
        trials, key = self._trials, self._fault.key
        if found := trials.reproduced(key, point := trials.simplest(key, self._point)):
            self._point = point
        elif not (found := trials.reproduced(key, self._point)):
            return None
        runs, fault = found
        seen = self._fault.affects.union(*(other.affects for other in others))
        # At the points that were tried, a filter may have kept a wrong sub-score from the score.
        fault.affects = seen.union(*(runs.program.affects(runs.program.node(name)) for name in seen))
        fault.rows = None
        fault.twins = self._fault.twins
        is_excused = self._is_excused(runs, fault)
        sentences = [
            Wording(runs, names_rows=False).message(fault),
            boundary(trials, key, self._point, reach),
            self._likewise(others),
            self._advice(is_excused),
        ]
        finding = fault_finding(runs, fault, " ".join(filter(None, sentences)))
        severity = "note" if is_excused else finding.severity
        return dataclasses.replace(finding, severity=severity, witness=dict(runs.inputs))

    def _is_excused(self, runs: Runs, fault: Fault) -> bool:
        """Whether it shows no more than that nothing bounds the inputs."""
        program, sizes = runs.program, open_sizes(self._features, self._point)
        extreme = extreme_cells(self._features, self._point)
        if fault.key.harm == Harm.ENDS_IN_INF and fault.key.kind == "overflow" and not is_pole(runs, fault.hit):
            if extreme or (sizes.any() and runs.dtype(fault.key.name) not in NARROW_FLOATS):
                return True
            return sizes.sum() >= EXTREME and not self._outgrows_inputs(fault)
        is_spoiled = fault.key.harm == Harm.WRONG or (fault.key.kind, fault.key.harm) == ("overflow", Harm.NAN)
        if is_spoiled and self._is_at_an_end(fault):
            return True
        if extreme < 2 or fault.key.harm == Harm.SLIGHT:
            return False
        # Two large numbers of one kind, such as times or counts, do meet in a difference, a ratio or a comparison.
        meetings = [program.producers[name] for name in (fault.key.name, *fault.through) if name in program.producers]
        is_meeting = any(main_function(program, op) in {"sub", "div", *COMPARISONS} for op in meetings)
        return not (is_meeting and len(set(np.sign(self._point[sizes >= EXTREME]))) == 1)

    def _is_at_an_end(self, fault: Fault) -> bool:
        """Whether a result is off only for an unbounded input at an end of fp16, as that of any program can be."""
        point, edited = self._point, np.flatnonzero(self._point != KEEP)
        is_open = np.array([each.may_be_missing for each in self._features]) & np.isfinite(point) & (point != 0)
        if fault.key.kind == "underflow":
            sizes = np.maximum(np.abs(point), _LEAST)
        elif len(edited) == 1 and self._features[edited[0]].is_column:
            # One column that is too large by itself, such as an age in seconds, is a real risk.
            return False
        else:
            sizes = np.minimum(np.abs(point), _LAST)
        inner = np.where(is_open, np.copysign(sizes, point), point)
        return not np.array_equal(inner, point, equal_nan=True) and not self._trials.reproduced(fault.key, inner)

    def _outgrows_inputs(self, fault: Fault) -> bool:
        """Whether the value that overflows grows faster than the inputs do, as a sum of squares does."""
        peaks = []
        for share in (0.5, 0.25):
            runs = self._trials.alone(self._point * share)
            pair = runs.pair(runs.place(fault.key.name))
            peaks.append(0.0 if pair is None else float(np.abs(pair.wide).max(initial=0)))
        return peaks[0] > 3 * peaks[1]

    def _likewise(self, others: Sequence[Fault]) -> str:
        program = self._trials.space.program
        edited = (np.flatnonzero(self._leads[twin.key].point != KEEP) for twin in self._fault.twins)
        features = dict.fromkeys(self._features[each[0]].name for each in edited if len(each) == 1)
        ops = brief((program.shown[other.key.name] for other in others), 3)
        also = f"Rounding can also flip {ops}." if self._fault.key.kind == "flip" else f"Other inputs do so at {ops}."
        return " ".join([f"So it is with {brief(features, 6)}."] * bool(features) + [also] * bool(others))

    def _advice(self, is_excused: bool) -> str:
        key, edited = self._fault.key, np.flatnonzero(self._point != KEEP)
        if is_excused and key.kind == "underflow":
            return "If the inputs never get so small, say so with ranges=."
        if is_excused or (key.harm > Harm.SLIGHT and extreme_cells(self._features, self._point)):
            return "If the inputs never get so large, say so with ranges=."
        is_unbounded = any(np.isinf([self._features[at].low, self._features[at].high]).all() for at in edited)
        return "If no input is ever like that, say so with ranges=." * (is_unbounded and key.harm > Harm.SLIGHT)
