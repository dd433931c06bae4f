"""An audit that finds its own inputs."""

import dataclasses
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from ...core.findings import Finding, brief, counted
from ...core.numbers import NARROW_FLOATS, number_text
from ...core.types import Array
from ...engine.settings import Settings
from .blends import blend_finding, find_blends
from .faults import Fault, Harm, Key, condensed, find_faults
from .meaning import COMPARISONS, main_function
from .probes import probe_points, probe_values
from .review import fault_finding, steady_findings
from .runs import Runs
from .space import KEEP, Feature, Space
from .trials import Edge, Trials
from .wording import Wording, is_pole

# In the seconds that `Trials` counts.
_PROBING = 2.5
_NARROWING = 4.0
_FEWEST_POINTS = 8
_MOST_POINTS = 30_000
_MOST_FAULTS = 40
# An unbounded input this large is within a few doublings of the end of fp16, where any sum or multiple overflows.
_EXTREME = 2048
_COMMON = 0.1
_RANGES_HINT = "If the inputs never get so large, say so with ranges=."


class _Lead(NamedTuple):
    cost: tuple[float, ...]
    """The lowest is the most telling."""
    point: Array
    fault: Fault


def search(space: Space, settings: Settings) -> Generator[float, None, tuple[list[Finding], Runs]]:
    """Yields its progress. Returns the findings, and the runs on typical inputs."""
    trials = Trials(space, settings)
    has_floats = any(type_.is_float for type_ in space.program.types.values())
    values = probe_values(space.program)
    most = int(np.clip(_PROBING / (trials.point_cost or 1), _FEWEST_POINTS, _MOST_POINTS))
    points = probe_points(trials.features, values, most) if has_floats else np.zeros((0, 0))
    leads: dict[Key, _Lead] = {}
    for start in range(0, len(points), trials.chunk):
        yield 0.6 * start / len(points)
        _probe(trials, points[start : start + trials.chunk], leads)

    faults = condensed(trials.typical, [lead.fault for lead in leads.values()])
    flips = [fault for fault in faults if fault.key.kind == "flip"]
    faults = [fault for fault in faults if fault.key.kind != "flip"][:_MOST_FAULTS] + flips[:1]
    findings, end = [], trials.spent + _NARROWING
    for count, fault in enumerate(faults):
        yield 0.6 + 0.4 * count / len(faults)
        if fault.key.kind == "flip":
            fault.affects.update(*(flip.affects for flip in flips))
        if finding := _Case(trials, fault, leads, np.abs(values).max()).finding(end, flips[1:]):
            findings.append(finding)
    known = {(finding.kind, finding.op) for finding in findings}
    findings += [finding for finding in _on_typical_inputs(trials.typical) if (finding.kind, finding.op) not in known]
    return findings + list(_blends(trials)), trials.typical


def _sizes(features: list[Feature], points: Array) -> Array:
    """How large each feature is made where nothing bounds it, over all of its cells."""
    is_open = np.where(
        points > 0, np.isinf([each.high for each in features]), np.isinf([each.low for each in features])
    )
    return np.where(np.isfinite(points) & is_open, np.abs(points), 0) * [each.cells for each in features]


def _probe(trials: Trials, points: Array, leads: dict[Key, _Lead]) -> None:
    sizes = _sizes(trials.features, points)
    magnitudes = np.where(np.isfinite(points), np.abs(np.log2(np.abs(points) + (points == 0))), 0).sum(axis=1)
    is_missing, edits = np.isnan(points).any(axis=1), (points != KEEP).sum(axis=1)
    costs = np.stack([is_missing, sizes.sum(axis=1) >= _EXTREME, (sizes >= _EXTREME).sum(axis=1), edits, magnitudes])
    for fault, rows in trials.faults(points):
        # At extreme inputs any program loses digits, so errors short of a NaN, an inf or a 0 count on typical ones.
        is_rounding = fault.key.kind == "precision" or (fault.key.kind == "underflow" and fault.key.harm == Harm.SLIGHT)
        if is_rounding or not rows.any():
            continue
        best = np.flatnonzero(rows)[np.lexsort(costs[::-1, rows])[0]]
        lead = _Lead(tuple(costs[:, best]), points[best], dataclasses.replace(fault, rows=None, sources=[]))
        if earlier := leads.get(fault.key):
            earlier.fault.absorb(lead.fault)
            lead = min(earlier, lead._replace(fault=earlier.fault), key=lambda each: each.cost)
        leads[fault.key] = lead


def _on_typical_inputs(runs: Runs) -> Iterator[Finding]:
    def is_telling(fault: Fault) -> bool:
        is_common = fault.rows is None or fault.rows.mean() >= _COMMON
        return fault.key.harm > Harm.SLIGHT and (is_common or fault.key.kind != "precision")

    faults = condensed(runs, filter(is_telling, find_faults(runs, thorough=False)))
    wording = Wording(runs, names_rows=False)
    findings = [fault_finding(runs, fault, wording.message(fault)) for fault in faults]
    for finding in steady_findings(runs, faults, findings):
        yield dataclasses.replace(finding, rows=(), witness=dict(runs.inputs))


def _blends(trials: Trials) -> Iterator[Finding]:
    """Looks for a missing feature, a NaN, that spoils a select from its other branch."""
    blends, features = find_blends(trials.space.program), trials.features
    open_ = [at for at, each in enumerate(features) if each.type.is_float and np.isinf([each.low, each.high]).all()]
    found = {blend: blend_finding(trials.typical, blend, names_rows=False) for blend in blends}
    witnesses = dict.fromkeys(blends, trials.typical.inputs)
    end = trials.spent + 1
    for at, value in ((at, value) for value in (0, 1, 1e4, -1e4) for at in open_):
        pending = [blend for blend in blends if found[blend].severity == "note"]
        if not pending or trials.spent > end:
            break
        point = np.array([float(feature.held(np.array(value))) for feature in features])
        point[at] = np.nan
        runs = trials.alone(point)
        for blend in pending:
            found[blend], witnesses[blend] = blend_finding(runs, blend, names_rows=False), runs.inputs
    for blend, finding in found.items():
        yield dataclasses.replace(
            finding, rows=(), witness=dict(witnesses[blend]) if finding.severity != "note" else None
        )


class _Case:
    """One fault, from a point that shows it to a finding with a witness that was seen to reproduce it."""

    def __init__(self, trials: Trials, fault: Fault, leads: dict[Key, _Lead], reach: float) -> None:
        self._trials, self._fault, self._leads, self._reach = trials, fault, leads, reach
        self._features, self._point = trials.features, leads[fault.key].point

    def finding(self, end: float, other_flips: list[Fault]) -> Finding | None:
        trials, key = self._trials, self._fault.key
        found = None
        if trials.spent < end and (found := self._reproduced(point := trials.simplest(key, self._point))):
            self._point = point
        if not (found := found or self._reproduced(self._point)):
            return None
        runs, fault = found
        fault.affects, fault.rows = self._fault.affects, None
        is_excused = self._is_excused(runs, fault)
        flipped = [runs.program.shown[flip.key.name] for flip in other_flips if key.kind == "flip"]
        sentences = [
            Wording(runs, names_rows=False).message(fault, self._twins()),
            self._boundary() if trials.spent < end else "",
            f"Rounding can also flip {brief(flipped, 3)}." if flipped else "",
            _RANGES_HINT if is_excused or (fault.key.harm > Harm.SLIGHT and self._extreme().size) else "",
        ]
        finding = fault_finding(runs, fault, " ".join(filter(None, sentences)))
        severity = "note" if is_excused else finding.severity
        return dataclasses.replace(finding, severity=severity, witness=dict(runs.inputs))

    def _reproduced(self, point: Array) -> tuple[Runs, Fault] | None:
        runs = self._trials.alone(point)
        return next(((runs, fault) for fault in find_faults(runs, False) if fault.key == self._fault.key), None)

    def _extreme(self) -> Array:
        return np.flatnonzero(_sizes(self._features, self._point) >= _EXTREME)

    def _is_excused(self, runs: Runs, fault: Fault) -> bool:
        """Whether it shows no more than that nothing bounds the inputs."""
        program, extreme, size = runs.program, self._extreme(), _sizes(self._features, self._point).sum()
        if fault.key.harm == Harm.ENDS_IN_INF and fault.key.kind == "overflow" and not is_pole(runs, fault.hit):
            return bool(size >= _EXTREME or (size and runs.dtype(fault.key.name) not in NARROW_FLOATS))
        if len(extreme) < 2 or fault.key.harm == Harm.SLIGHT:
            return False
        # Two large numbers of one kind, such as times or counts, do meet in a difference, a ratio or a comparison.
        meetings = [program.producers[name] for name in (fault.key.name, *fault.through) if name in program.producers]
        is_meeting = any(main_function(program, op) in {"sub", "div", *COMPARISONS} for op in meetings)
        return not (is_meeting and len(set(np.sign(self._point[extreme]))) == 1)

    def _twins(self) -> list[str]:
        points = (self._leads[twin.key].point for twin in self._fault.twins)
        edited = (np.flatnonzero(point != KEEP) for point in points)
        return list(dict.fromkeys(self._features[each[0]].name for each in edited if len(each) == 1))

    def _boundary(self) -> str:
        point, features = self._point, self._features
        edited = np.flatnonzero(point != KEEP)
        if not (numbers := edited[np.isfinite(point[edited])]).size:
            return f"It needs {brief(features[at].name for at in edited)} to be missing (NaN)." if edited.size else ""
        lead = numbers[np.argmax(np.abs(point[numbers]))]
        feature, value = features[lead], point[lead]
        alike = [at for at in numbers if point[at] == value and _domain(features[at]) == _domain(feature)]
        edges = []
        for side in (-1, 1):
            limit = feature.everyday if side * (feature.everyday - value) > 0 else side * self._reach
            edges.append(
                self._trials.edge(self._fault.key, point, np.array(alike), float(feature.held(np.array(limit))))
            )
        low, high = edges
        # Far out, another overflow takes over, which is no end to the trouble.
        if low and high and self._fault.key.harm in (Harm.NAN, Harm.ENDS_IN_INF):
            far = max(low, high, key=lambda edge: abs(edge.inside))
            low, high = (None if edge is far and abs(far.inside) >= _EXTREME else edge for edge in (low, high))
        subject = " = ".join(features[at].name for at in alike)
        subject = subject if len(alike) < 4 else f"each of {counted(len(alike), 'feature')}"
        held = [f"{features[at].name} = {number_text(point[at], 6)}" for at in edited if at not in alike]
        return (
            f"It happens for {_interval(subject, feature, value, low, high)}{f', with {brief(held, 3)}' * bool(held)}."
        )


def _domain(feature: Feature) -> tuple[object, ...]:
    return feature.type.element, feature.low, feature.high


def _interval(subject: str, feature: Feature, value: float, low: Edge | None, high: Edge | None) -> str:
    def text(number: float) -> str:
        return number_text(np.asarray(number + 0.0, feature.type.dtype if feature.type.is_float else float))

    def bound(edge: Edge, sign: str) -> tuple[str, str]:
        """Of two neighbours, the one that is shorter to write."""
        inside, outside = text(edge.inside), text(edge.outside)
        return (f"{sign}=", inside) if len(inside) <= len(outside) else (sign, outside)

    if low and high and low.inside != high.inside:
        return " ".join([*bound(low, "<")[::-1], subject, *bound(high, "<")])
    if bool(low) == bool(high):
        return f"{subject} = {text(value)}"
    return " ".join([subject, *(bound(low, ">") if low else bound(high, "<") if high else ())])
