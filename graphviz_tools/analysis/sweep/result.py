"""What a sweep found."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.findings import counted
from ...core.numbers import number_text
from ...core.types import Array
from ..sheets import Displayed, Sheet, Table

RANK = "rank"
_SHOWN_FLIPS = 16


@dataclass(frozen=True)
class Flip:
    """As the feature rises to `at`, a value or the rank jumps from `before` to `after`."""

    label: str
    """A value's label, or "rank"."""
    precision: str
    at: Any
    below: Any
    """The next lower number of the feature's type: the last that gives `before`."""
    before: Any
    after: Any

    @property
    def change(self) -> str:
        return f"{number_text(self.before, 5)} → {number_text(self.after, 5)}"


@dataclass(frozen=True)
class Curve:
    """A sweep in one precision."""

    x: Array
    values: Array
    ranks: Array | None


@dataclass(frozen=True, repr=False)
class Sweep(Displayed):
    """What `gt.sweep` found. `gt.plot.sweep` draws it."""

    feature: str
    label: str
    """The value that was followed."""
    candidate: str
    now: float
    """The candidate's own value of the feature."""
    rank: int | None
    """The candidate's own rank."""
    curves: Mapping[str, Curve]
    """By precision, that of the trace first."""
    flips: tuple[Flip, ...]
    """In rising order."""
    complete: bool = True
    """False if there were too many flips, so that only those nearest to `now` are listed."""

    @property
    def answer(self) -> str:
        precision, curve = next(iter(self.curves.items()))
        own = [flip for flip in self.flips if flip.precision == precision]
        if lift := self._nearest_lift(own):
            return lift
        if len(tests := [flip for flip in own if flip.label == self.label]) == 1:
            return self._beside_fp32(tests[0])
        span = f"between {number_text(curve.x[0], 6)} and {number_text(curve.x[-1], 6)}"
        if own and self.rank not in (None, 1) and all(flip.label == RANK for flip in own):
            return f"Nothing {span} lifts the rank from {self.rank}"
        points = len({flip.at for flip in own})
        return f"{counted(points, 'flip')} {span}" if own else f"Nothing flips {span}"

    def _nearest_lift(self, flips: list[Flip]) -> str:
        if self.rank is None:
            return ""
        lifts = []
        for flip in flips:
            x, rank = (flip.below, flip.before) if flip.at <= self.now else (flip.at, flip.after)
            if flip.label == RANK and rank < self.rank:
                lifts.append((_distance(flip, self.now), x, rank))
        if not lifts:
            return ""
        _, x, rank = min(lifts)
        way = "of" if math.isnan(self.now) else "up to" if x > self.now else "down to"
        return f"{self.feature} {way} {number_text(x)} lifts the rank from {self.rank} to {rank}"

    def _beside_fp32(self, own: Flip) -> str:
        others = [flip.at for flip in self.flips if flip.label == own.label and flip is not own]
        beside = f", but at {number_text(others[0])} in fp32" if len(others) == 1 and others[0] != own.at else ""
        return f"{own.change} at {number_text(own.at)}{beside}"

    def _sheet(self) -> Sheet:
        lines = paired_flips(self, _SHOWN_FLIPS)
        rows = [
            (first.label, first.change, *(number_text(line[each].at) if each in line else "" for each in self.curves))
            for line in lines
            for first in [next(iter(line.values()))]
        ]
        left_out = len(self.flips) - sum(map(len, lines))
        more = f"{left_out} more are in .flips." if left_out else ""
        cut = "" if self.complete else "There are more flips further away. Narrow between= to find them."
        subject = f"{self.label} of {self.candidate} against {self.feature}, now {number_text(self.now, 6)}"
        titles = [f"from, {each}" for each in self.curves] if len(self.curves) > 1 else ["from"]
        table = Table(("what", "change", *titles), rows, 2) if rows else ""
        return Sheet(subject, self.answer, [table, more, cut])


def paired_flips(sweep: Sweep, most: int) -> list[dict[str, Flip]]:
    """Like flips side by side, by precision, in rising order. Those of values come before the nearest ones of rank."""
    alike: dict[Any, dict[str, list[Flip]]] = {}
    for flip in sweep.flips:
        ends = [math.isfinite(end) if isinstance(end, float) else end for end in (flip.before, flip.after)]
        alike.setdefault((flip.label, *ends), {each: [] for each in sweep.curves})[flip.precision].append(flip)
    lines = [
        [flip for flip in line if flip is not None]
        for group in alike.values()
        for line in itertools.zip_longest(*group.values())
    ]
    lines.sort(key=lambda line: (line[0].label == RANK, _distance(line[0], sweep.now)))
    return [{flip.precision: flip for flip in line} for line in sorted(lines[:most], key=lambda line: line[0].at)]


def _distance(flip: Flip, now: float) -> float:
    return float(np.nan_to_num(abs(float(flip.at) - now)))
