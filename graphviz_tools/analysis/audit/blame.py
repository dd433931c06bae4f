"""Follows wrong cells backwards, past the ops that only passed the trouble on, to the ops that made it.

Cells are followed as boolean masks, so a walk costs a few runs of the ops on its way, however many rows there are.
"""

import functools
import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import ml_dtypes
import numpy as np

from ...core.families import Elementwise, Movement
from ...core.types import FLOAT_DTYPES, Array
from ...engine.record import Place
from ..differences import distance
from .meaning import decides
from .runs import Operand, Pair, Runs, Step
from .symptoms import Symptom

Kind = Literal["nan", "overflow", "underflow", "precision", "constant", "flip", "decision"]

# An operand's cell is, in this order: NaN or inf, far off for its value, far off for its own size, or just rounded.
_NONFINITE, _GROSS, _LOST, _ROUNDED = range(4)
_FAR = 0.02
_MOST_WAYS = 24


@dataclass(frozen=True, eq=False)
class Hit:
    """Trouble that is an op's own. A "flip" is a decision that rounding changed; a "decision" was changed by more."""

    kind: Kind
    place: Place
    cells: Array
    symptom: Symptom
    via: "Hit | None"
    """What it led to on the way to the symptom."""

    def consequences(self) -> Iterator["Hit"]:
        hit = self.via
        while hit is not None:
            yield hit
            hit = hit.via


class _Way(NamedTuple):
    symptom: Symptom
    via: Hit | None


def blame(runs: Runs, symptoms: Iterable[Symptom]) -> list[Hit]:
    walk = _Walk(runs)
    for symptom in symptoms:
        walk.mark(symptom.place, symptom.cells, _Way(symptom, None))
    return walk.finish()


class _Walk:
    def __init__(self, runs: Runs) -> None:
        self._runs, self._program = runs, runs.program
        self._record = runs.declared.execution.record
        self._marks: dict[Place, dict[_Way, Array]] = {}
        self._queue: list[tuple[int, str]] = []
        self._hits: list[Hit] = []

    def mark(self, place: Place | None, cells: Array, way: _Way) -> None:
        if place is None or not cells.any():
            return
        while passed := self._record.passed.get(place):
            if self._took_another_turn(passed.conditions, way):
                return
            place = passed.source
        if place not in self._marks:
            heapq.heappush(self._queue, (-place[1], place[0]))
        ways = self._marks.setdefault(place, {})
        if way not in ways and len(ways) >= _MOST_WAYS:
            way = next((other for other in ways if other.symptom is way.symptom), way)
        ways[way] = np.asarray(ways[way] | cells) if way in ways else cells

    def finish(self) -> list[Hit]:
        while self._queue:
            position, name = heapq.heappop(self._queue)
            place = (name, -position)
            ways = self._marks.pop(place)
            if (pair := self._runs.pair(place)) is None:
                continue
            try:
                self._visit(place, pair, ways)
            except self._program.MALFORMED:
                # An op that cannot be run on other operands, or broke a rule, ends the trail.
                continue
        return self._hits

    def _took_another_turn(self, conditions: tuple[Place, ...], way: _Way) -> bool:
        for place in conditions:
            if (pair := self._runs.pair(place)) and (differs := np.asarray(pair.declared != pair.wide)).any():
                self.mark(place, differs, way)
                return True
        return False

    def _visit(self, place: Place, pair: Pair, ways: dict[_Way, Array]) -> None:
        name, program = place[0], self._program
        if name in self._runs.declared.execution.settings.overrides:
            return
        if name not in program.producers or name in program.constants:
            for way, cells in ways.items():
                self._given(place, pair, cells, way)
            return
        step = self._runs.step(place)
        if step.is_opaque:
            for way, cells in ways.items():
                self._opaque(step, cells & np.isnan(pair.declared), way)
            return
        idiom = self._runs.idiom(place)
        for way, cells in ways.items():
            if idiom is not None:
                cells = self._through_idiom(idiom, pair, cells, way)
            if (nan := cells & np.isnan(pair.declared)).any():
                self._nan(step, pair, nan, way)
            if (inf := cells & np.isinf(pair.declared)).any():
                self._inf(step, pair, inf, way)
            if (finite := cells & np.isfinite(pair.declared)).any():
                self._finite(step, pair, finite, way)

    def _hit(self, kind: Kind, place: Place, cells: Array, way: _Way) -> _Way:
        """Note a hit, if there are cells to it. Gives the way on to its own causes."""
        if not cells.any():
            return way
        self._hits.append(hit := Hit(kind, place, np.asarray(cells), *way))
        return _Way(way.symptom, hit)

    def _given(self, place: Place, pair: Pair, cells: Array, way: _Way) -> None:
        """An input is rounded to its type as it comes in. A constant was stored that way."""
        if place[0] in self._program.constants:
            self._hit("constant", place, cells & ~np.isfinite(pair.declared), way)
        else:
            self._hit("overflow", place, cells & ~np.isfinite(pair.declared) & np.isfinite(pair.wide), way)
            self._rounding(place, pair.wide, cells & np.isfinite(pair.declared) & (distance(*pair) > 0), way)

    def _opaque(self, step: Step, cells: Array, way: _Way) -> None:
        """A NaN is followed through labelled tensors and lists as wholes: it is born where no operand has one."""
        born = cells
        for _, name in step.op.reads():
            place = self._runs.place(name, step.place[1])
            if (pair := self._runs.pair(place)) and (nan := np.isnan(pair.declared)).any():
                is_aligned = nan.shape == cells.shape
                self.mark(place, nan & (cells if is_aligned else cells.any()), way)
                born = born & ~(nan if is_aligned else nan.any())
        self._hit("nan", step.place, born, way)

    def _through_idiom(self, idiom: Step, pair: Pair, cells: Array, way: _Way) -> Array:
        """Pass on what came from the idiom's operands. Gives the cells whose trouble began among its members."""
        nonfinite = cells & ~np.isfinite(pair.declared)
        passed = np.zeros(cells.shape, bool)
        for is_so in (np.isnan, np.isinf):
            if (so := nonfinite & is_so(pair.declared) & is_so(idiom.exact)).any():
                so &= ~is_so(idiom.rounded(idiom.without(is_so, constants=False)))
                self._follow(idiom, so, way, functools.partial(_data_that, is_so))
                passed |= so
        finite = cells & ~nonfinite
        if finite.any():
            finite &= distance(pair.declared, idiom.exact) <= distance(idiom.exact, pair.wide)
            self._inherited(idiom, pair, finite, way)
        return np.asarray(cells & ~passed & ~finite)

    def _nan(self, step: Step, pair: Pair, cells: Array, way: _Way) -> None:
        born = cells
        if any(np.isnan(operand.declared).any() for operand in step.operands):
            born = cells & np.isnan(step.rounded(step.without(np.isnan)))
            self._follow(step, cells & ~born, way, lambda operand: np.isnan(operand.declared))
        way = self._hit("nan", step.place, born, way)
        self._follow(step, born, way, lambda operand: np.isinf(operand.declared))
        self._follow_lost(step, born & ~np.isnan(pair.wide), way)

    def _inf(self, step: Step, pair: Pair, cells: Array, way: _Way) -> None:
        born = cells
        if any(np.isinf(operand.declared).any() for operand in step.operands):
            born = cells & (np.isfinite(step.exact) | np.isinf(step.without(np.isinf)))
            is_new = np.isfinite(pair.wide)
            self._follow(step, cells & ~born & is_new, way, lambda each: np.isinf(each.declared) & ~np.isinf(each.wide))
            self._follow(step, cells & ~born & ~is_new, way, lambda operand: np.isinf(operand.declared))
        if all(operand.declared.dtype.kind != "f" for operand in step.operands):
            # An integer that was made from an inf is huge, and its overflow is an echo.
            echo = born & np.isfinite(step.rounded(pair.wide))
            self._inherited(step, pair, echo, way)
            born = born & ~echo
        way = self._hit("overflow", step.place, born, way)
        self._follow_lost(step, born & np.isfinite(step.rounded(pair.wide)), way)

    def _finite(self, step: Step, pair: Pair, cells: Array, way: _Way) -> None:
        if way.symptom.grade == "swallowed" and step.place == way.symptom.place:
            self._follow(step, cells, way, lambda operand: np.isnan(operand.declared))
            return
        if not isinstance(step.family, Movement):
            own = cells & (distance(pair.declared, step.exact) > distance(step.exact, pair.wide))
            self._rounding(step.place, step.exact, own, way)
            cells = cells & ~own
        self._inherited(step, pair, cells, way)

    def _rounding(self, place: Place, exact: Array, cells: Array, way: _Way) -> None:
        if cells.any() and self._runs.dtype(place[0]) in FLOAT_DTYPES:
            is_tiny = np.abs(exact) < float(ml_dtypes.finfo(self._runs.dtype(place[0])).smallest_subnormal) / _FAR
            self._hit("underflow", place, cells & is_tiny, way)
            self._hit("precision", place, cells & ~is_tiny, way)

    def _inherited(self, step: Step, pair: Pair, cells: Array, way: _Way) -> None:
        """Follow each cell to the operand, and the kind of error in it, that does the most to it."""
        if not cells.any():
            return
        suspects = sorted(self._suspects(step, cells), key=lambda suspect: suspect[0])
        if isinstance(step.family, Movement) or not suspects:
            for _, operand, mask in suspects:
                self._mark_operand(step, operand, mask, way)
            return
        chosen = np.zeros((), int)
        if len(suspects) > 1:
            effects = [distance(_with_only(step, operand, mask), pair.wide) for _, operand, mask in suspects]
            chosen = np.argmax(effects, axis=0)
        is_decision = decides(self._program, step.op, step.place[0])
        for index, (tier, operand, mask) in enumerate(suspects):
            share, onward = cells & (chosen == index), way
            if is_decision and operand.declared.dtype.kind == "f":
                if tier > _GROSS:
                    self._hit("flip", step.place, share, way)
                    continue
                onward = self._hit("decision", step.place, share, way)
            self._follow(step, share, onward, functools.partial(_cells_of, operand, mask))

    def _suspects(self, step: Step, cells: Array) -> Iterator[tuple[int, Operand, Array]]:
        for operand, used in step.behind(cells):
            if operand.name is None or operand.wide is operand.declared:
                continue
            error = distance(operand.declared, operand.wide)
            if not (used := used & (error > 0)).any():
                continue
            if operand.declared.dtype.kind != "f":
                yield _GROSS, operand, used
                continue
            is_lost = error > _FAR * np.abs(operand.wide)
            is_gross = is_lost & (error > _FAR * self._runs.scale(operand.name))
            if self._program.types[step.place[0]].is_integer and not self._runs.guessed:
                # Whole numbers that no longer fit, such as ids and indices, are more than rounded.
                is_gross |= (error >= 1) & (operand.wide % 1 == 0)
            tiers = np.select([np.isinf(error), is_gross, is_lost], [_NONFINITE, _GROSS, _LOST], _ROUNDED)
            for tier in range(_ROUNDED + 1):
                if (mask := used & (tiers == tier)).any():
                    yield tier, operand, mask

    def _follow_lost(self, step: Step, cells: Array, way: _Way) -> None:
        """From a NaN or inf that fp32 does not make, to operand cells that became 0 or changed their sign."""
        if isinstance(step.family, Elementwise):
            self._follow(step, cells, way, _is_lost)

    def _follow(self, step: Step, cells: Array, way: _Way, among: Callable[[Operand], Array]) -> None:
        if cells.any():
            for operand, used in step.behind(np.asarray(cells)):
                self._mark_operand(step, operand, np.asarray(used & among(operand)), way)

    def _mark_operand(self, step: Step, operand: Operand, cells: Array, way: _Way) -> None:
        if operand.name is not None:
            self.mark(self._runs.place(operand.name, step.place[1]), cells, way)


def _data_that(is_so: np.ufunc, operand: Operand) -> Array:
    return np.asarray(is_so(operand.declared) & operand.is_data)


def _cells_of(chosen: Operand, cells: Array, operand: Operand) -> Array:
    return cells if operand is chosen else np.zeros((), bool)


def _is_lost(operand: Operand) -> Array:
    if operand.declared.dtype.kind != "f":
        return np.zeros((), bool)
    return np.asarray(np.isfinite(operand.declared) & (np.sign(operand.declared) != np.sign(operand.wide)))


def _with_only(step: Step, operand: Operand, cells: Array) -> Array:
    """The fp32 run's result, if only these cells of one operand were the declared run's."""
    return step.evaluate(lambda each: np.where(cells, each.declared, each.wide) if each is operand else each.wide)
