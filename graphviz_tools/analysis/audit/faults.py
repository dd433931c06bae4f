"""Gathers the hits of a walk into faults: one for each cause and feature, with the worst that it does."""

import dataclasses
import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...core.families import Elementwise
from ...core.types import Array
from ...engine.overrides import Override
from ..differences import distance
from .blame import Hit, blame
from .meaning import original
from .runs import Runs
from .symptoms import Symptom, symptoms

_MOST_COLUMNS = 256
_MOST_TRIALS = 16


class Harm(enum.IntEnum):
    SLIGHT = 0
    ENDS_IN_INF = 1
    WRONG = 2
    FLIPS = 3
    NAN = 4


class Key(NamedTuple):
    """What tells one fault from another, in any run."""

    kind: str
    name: str
    """The value in which it shows first."""
    part: int | None
    """Where inputs first meet a narrow type, the column. For a NaN, 1 if it is made from an inf."""
    harm: Harm


@dataclass(eq=False)
class Fault:
    key: Key
    hit: Hit
    """An example."""
    affects: set[str] = field(default_factory=set)
    rows: Array | None = None
    """Which candidates it touches."""
    sources: list[Hit] = field(default_factory=list)
    """What led to it."""
    through: set[str] = field(default_factory=set)
    """The decisions that it changed."""
    origins: set[tuple[str, int]] = field(default_factory=set)
    """The columns of the values whose infs led to it."""
    twins: list["Fault"] = field(default_factory=list)
    """Other columns of the same value that do the same."""

    def touch(self, rows: Array | None) -> None:
        if rows is not None:
            self.rows = rows if self.rows is None else self.rows | rows

    def bare(self) -> "Fault":
        """A copy that no longer belongs to one run's rows."""
        return dataclasses.replace(self, rows=None, sources=[])

    def absorb(self, other: "Fault") -> None:
        self.affects |= other.affects
        self.through |= other.through
        self.origins |= other.origins
        self.touch(other.rows)


def find_faults(runs: Runs, thorough: bool = True) -> list[Fault]:
    """`thorough` also blames the largest error, however small."""
    with np.errstate(all="ignore"):
        hits = blame(runs, symptoms(runs, thorough)) + _swallowed_nans(runs)
    sources: dict[Hit, list[Hit]] = {}
    for hit in hits:
        if hit.via is not None:
            sources.setdefault(hit.via, []).append(hit)
    faults: dict[Key, Fault] = {}
    for hit in hits:
        if hit.kind == "decision" or _is_only_a_source(runs, hit):
            continue
        for part, cells in _parts(runs, hit, sources.get(hit, [])):
            key = Key(hit.kind, hit.place[0], part, _harm(hit))
            fault = faults.setdefault(key, Fault(key, dataclasses.replace(hit, cells=cells)))
            fault.affects.update(hit.symptom.affects)
            fault.sources += sources.get(hit, [])
            fault.origins.update(origin for source in sources.get(hit, ()) for origin in _origins(source))
            fault.through.update(each.place[0] for each in hit.consequences() if each.kind == "decision")
            rows = runs.rows(cells)
            fault.touch(runs.rows(hit.symptom.cells) if rows is None else rows)
    return list(faults.values())


def is_entry(runs: Runs, name: str) -> bool:
    """Whether a value is an input, or no more than a cast of one."""
    return original(runs.program, name) in runs.program.body.params


def _is_only_a_source(runs: Runs, hit: Hit) -> bool:
    """Some causes are told with the NaN or inf that they lead to, and are no findings of their own."""
    leads_to_birth = any(each.kind in ("nan", "overflow") for each in hit.consequences())
    return leads_to_birth and (hit.kind in ("constant", "precision") or is_entry(runs, hit.place[0]))


def _parts(runs: Runs, hit: Hit, sources: list[Hit]) -> Iterator[tuple[int | None, Array]]:
    cells = hit.cells
    if hit.kind == "nan":
        yield int(any(source.kind in ("overflow", "constant") for source in sources)), cells
    elif (
        hit.kind == "overflow" and cells.ndim == 2 and cells.shape[1] <= _MOST_COLUMNS and is_entry(runs, hit.place[0])
    ):
        for column in np.flatnonzero(cells.any(axis=0)):
            yield int(column), cells & (np.arange(cells.shape[1]) == column)
    else:
        yield None, cells


def _origins(source: Hit) -> list[tuple[str, int]]:
    if source.kind not in ("overflow", "constant"):
        return []
    columns = np.flatnonzero(source.cells.any(axis=0)).tolist() if source.cells.ndim == 2 else [0]
    return [(source.place[0], column) for column in columns]


def _harm(hit: Hit) -> Harm:
    kinds = {hit.kind, *(each.kind for each in hit.consequences())}
    grade = hit.symptom.grade
    if hit.kind == "flip":
        return Harm.SLIGHT
    if "nan" in kinds or grade == "swallowed":
        return Harm.NAN
    if grade == "zeroed":
        grade = "wrong" if hit.kind == "underflow" else "slight"
    if grade in ("slight", "largest"):
        return Harm.FLIPS if "decision" in kinds and hit.kind == "overflow" else Harm.SLIGHT
    if "decision" in kinds:
        return Harm.FLIPS
    return Harm.WRONG if grade == "wrong" else Harm.ENDS_IN_INF


def _swallowed_nans(runs: Runs) -> list[Hit]:
    """A comparison with a NaN is false in both runs, so no output shows it. It counts if the other answer would."""
    program, found = runs.program, []
    for op in program.steps_of(program.body):
        floats = {name for _, name in op.reads() if program.types[name].is_float}
        # `x != x` asks for NaN on purpose, and so do idioms.
        asks = len(floats) == 1 and sum(name in floats for _, name in op.reads()) > 1
        is_test = op.types and op.types[0].element == "bool" and isinstance(program.definition(op).family, Elementwise)
        if not is_test or asks or runs.is_deliberate(op) or not (place := runs.place(op.name)):
            continue
        masks = [np.isnan(pair.wide) for name in floats if (pair := runs.pair(runs.place(name)))]
        if not any(mask.any() for mask in masks) or (result := runs.pair(place)) is None:
            continue
        cells = np.asarray(sum(np.broadcast_to(mask, result.declared.shape) for mask in masks), bool)
        if not any(hit.kind == "nan" for hit in blame(runs, [Symptom("swallowed", place, cells, ())])):
            continue
        changed, rows = _changed_by(runs, op.name, np.asarray(result.declared ^ cells))
        if rows is not None and runs.rows(cells) is not None:
            cells = cells & rows.reshape(-1, *[1] * (cells.ndim - 1))
        if changed:
            found.append(Symptom("swallowed", place, cells, changed))
        if len(found) >= _MOST_TRIALS:
            break
    return blame(runs, found)


def _changed_by(runs: Runs, name: str, value: Array) -> tuple[tuple[str, ...], Array | None]:
    """The sub-scores and outputs, and the rows, that change when a value is replaced."""
    settings = runs.declared.execution.settings
    trial = runs.declared.rerun(settings.overriding({name: Override(value)}))
    changes = {}
    for watched in runs.program.affects(name):
        before, after = runs.pair(runs.place(watched)), trial.peek(watched)
        if before and np.shape(after) == before.declared.shape:
            changes[watched] = distance(before.declared, np.asarray(after, before.declared.dtype)) > 0
    rows = [rows for cells in changes.values() if (rows := runs.rows(cells)) is not None]
    return tuple(name for name, cells in changes.items() if cells.any()), np.any(rows, axis=0) if rows else None


def condensed(runs: Runs, faults: Iterable[Fault]) -> list[Fault]:
    """Worst first, without the lesser harms of the same cause, and with columns that do the same joined."""
    order = runs.program.order
    ranked = sorted(
        faults, key=lambda each: (-each.key.harm, order[runs.program.node(each.key.name)], each.key.part or 0)
    )
    by_cause: dict[tuple[object, ...], Fault] = {}
    told = {name for fault in ranked if fault.key.kind == "nan" for name, _ in fault.origins}
    for fault in ranked:
        if fault.key.kind == "constant" and fault.key.name in told:
            continue
        # One inf may turn into NaN in a different layer for each row.
        earlier = (each for each in by_cause.values() if each.key.kind == "nan" and each.affects >= fault.affects)
        same = next((each for each in earlier if fault.key.kind == "nan" and each.origins & fault.origins), None)
        # The results of one op share a cause.
        cause = (fault.key.kind, runs.program.node(fault.key.name), fault.key.part)
        worst = same or by_cause.setdefault(cause, fault)
        if fault.key.harm > Harm.SLIGHT:
            worst.absorb(fault)
    joined: dict[tuple[object, ...], Fault] = {}
    for fault in by_cause.values():
        kind, name, part, harm = fault.key
        does = (frozenset(fault.affects), frozenset(fault.through)) if harm >= Harm.WRONG else ()
        first = joined.setdefault((kind, name, harm, does, part if kind == "nan" else None), fault)
        if first is not fault:
            first.twins.append(fault)
    return _without_lesser_rounding(list(joined.values()))


def _without_lesser_rounding(faults: list[Fault]) -> list[Fault]:
    """Many ops add to one error. For each wrong result, keep the op that does so in the most rows."""

    def reach(fault: Fault) -> tuple[int, int]:
        return (0 if fault.rows is None else int(fault.rows.sum())), fault.hit.place[1]

    rounding = sorted((fault for fault in faults if fault.key.kind == "precision"), key=reach, reverse=True)
    serious = [fault for fault in rounding if fault.key.harm > Harm.SLIGHT]
    kept: list[Fault] = []
    for fault in serious or rounding[:1]:
        if not fault.affects <= {name for each in kept for name in each.affects}:
            kept.append(fault)
    return [fault for fault in faults if fault.key.kind != "precision" or fault in kept]
