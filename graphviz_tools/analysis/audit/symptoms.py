"""What looks wrong where the user would see it: in the sub-scores and outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import ml_dtypes
import numpy as np

from ...core.families import Select
from ...core.types import Array
from ...engine.record import Place
from ..differences import distance, first_cell
from .runs import Pair, Runs

# Errors, as shares of a value's size: one that makes a result wrong, and one that is more than rounding.
WRONG = 0.05
_SLIGHT = 0.005


@dataclass(frozen=True, eq=False)
class Symptom:
    grade: Literal["nonfinite", "wrong", "zeroed", "slight", "largest", "swallowed"]
    """A small result that is "zeroed" is wrong if it underflowed, but not if it is a difference of near equals.

    The "largest" error may be ordinary rounding. A comparison turned a "swallowed" NaN into an answer.
    """
    place: Place
    cells: Array
    affects: tuple[str, ...]


def symptoms(runs: Runs, thorough: bool) -> Iterator[Symptom]:
    """With `thorough`, the largest error is one too, however small."""
    largest: tuple[float, Symptom] | None = None
    for name in runs.program.watched:
        place = runs.place(name)
        if place is None or (pair := runs.pair(place)) is None or not pair.declared.size:
            continue
        nonfinite = ~np.isfinite(pair.declared)
        error = _relative_error(runs, name, pair)
        least = WRONG * runs.scale(name, assume=False)
        wrong = (error > WRONG) | _vanished(runs, name, pair, least)
        zeroed = (pair.declared == 0) & (error > 0) & (np.abs(pair.wide) > least) & ~wrong
        slight = ((error > _SLIGHT) | _vanished(runs, name, pair, 0)) & ~wrong & ~zeroed
        graded = (
            Symptom("nonfinite", place, np.asarray(nonfinite), (name,)),
            Symptom("wrong", place, np.asarray(wrong), (name,)),
            Symptom("zeroed", place, np.asarray(zeroed), (name,)),
            Symptom("slight", place, np.asarray(slight), (name,)),
        )
        yield from (symptom for symptom in graded if symptom.cells.any())
        ordinary = np.where(wrong, 0, error)
        if thorough and ordinary.max() > (largest[0] if largest else 0):
            cell = np.zeros(error.shape, bool)
            cell[first_cell(ordinary)] = True
            largest = float(ordinary.max()), Symptom("largest", place, cell, (name,))
    if largest:
        yield largest[1]
    yield from _at_the_frontier(runs)


def _relative_error(runs: Runs, name: str, pair: Pair) -> Array:
    if pair.declared.dtype.kind != "f":
        return np.asarray(pair.declared != pair.wide, float)
    error = distance(*pair) / np.maximum(np.abs(pair.wide), max(runs.scale(name), 1e-37))
    return np.where(np.isfinite(pair.declared) & np.isfinite(pair.wide), error, 0)


def _vanished(runs: Runs, name: str, pair: Pair, least: float) -> Array:
    """The cells above `least` that are 0 for being too small."""
    if pair.declared.dtype.kind != "f":
        return np.zeros((), bool)
    size = np.abs(pair.wide)
    return np.asarray((pair.declared == 0) & (size > least) & (size < float(ml_dtypes.finfo(runs.dtype(name)).tiny)))


def _at_the_frontier(runs: Runs) -> Iterator[Symptom]:
    """NaN in the last values that could be computed, when weights or ops are missing. An inf there may be a mask."""
    program, record = runs.program, runs.declared.execution.record
    places: dict[Place, None] = {}
    for name, position in record.failures:
        op = program.producers.get(name)
        if op and not runs.is_deliberate(op) and not isinstance(program.definition(op).family, Select):
            read = (runs.place(operand, position) for _, operand in op.reads() if operand not in program.constants)
            places |= dict.fromkeys(place for place in read if place and place not in record.failures)
    for place in places:
        affects = program.affects(program.node(place[0]))
        if affects and (pair := runs.pair(place)) and (cells := np.isnan(pair.declared)).any():
            yield Symptom("nonfinite", place, np.asarray(cells), affects)
