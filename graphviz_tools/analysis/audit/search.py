"""An audit that finds its own inputs."""

import dataclasses
from collections.abc import Iterator, Mapping

import numpy as np

from ...core.findings import Finding
from ...core.types import Array
from ...engine.settings import Settings
from ..progress import Work
from .blends import blend_finding, find_blends
from .cases import EXTREME, Case, Lead, extreme_cells, open_sizes
from .drift import flattened_terms
from .faults import Fault, Harm, Key, condensed, find_faults
from .masks import mask_note
from .meaning import may_be_float
from .probes import probe_points, probe_values
from .review import fault_finding, steady_findings
from .runs import Runs
from .space import KEEP, Space
from .trials import Trials
from .wording import Wording

# In the seconds that `Trials` counts.
_PROBING = 1.5
_NARROWING = 4.0
_FEWEST_POINTS = 12
_MOST_POINTS = 30_000
_MOST_FAULTS = 40
_MOST_ALIKE = 3
_COMMON = 0.1


def search(space: Space, settings: Settings) -> Work[tuple[list[Finding], Runs]]:
    """Returns the findings, and the runs on typical inputs."""
    trials = Trials(space, settings)
    has_floats = any(map(may_be_float, space.program.types.values()))
    values = probe_values(space.program)
    most = int(np.clip(_PROBING / (trials.point_cost or 1), _FEWEST_POINTS, _MOST_POINTS))
    points = probe_points(trials.features, values, most) if has_floats else np.zeros((0, 0))
    leads: dict[Key, Lead] = {}
    end = trials.spent + 2 * _PROBING
    for start in range(0, len(points), trials.chunk):
        if trials.spent > end and start >= _FEWEST_POINTS:
            break
        yield 0.6 * start / len(points)
        _probe(trials, points[start : start + trials.chunk], leads)

    chosen = _chosen(trials, leads)
    findings, end = [], trials.spent + _NARROWING
    for count, (fault, others) in enumerate(chosen):
        yield 0.6 + 0.4 * count / len(chosen)
        # The worst come first, and get the most.
        trials.deadline = trials.spent + (end - trials.spent) / min(len(chosen) - count, 2)
        if finding := Case(trials, fault, leads).finding(others, np.abs(values).max()):
            findings.append(finding)
    known = {(finding.kind, finding.op) for finding in findings}
    findings += [finding for finding in _on_typical_inputs(trials.typical) if (finding.kind, finding.op) not in known]
    return [*findings, *_blends(trials), *(mask_note(space.program, name) for name in space.masks)], trials.typical


def _probe(trials: Trials, points: Array, leads: dict[Key, Lead]) -> None:
    """Note the most telling point for each fault: no missing feature, nothing extreme, few edits, modest numbers."""
    features = trials.features
    magnitudes = np.where(np.isfinite(points), np.abs(np.log2(np.abs(points) + (points == 0))), 0).sum(axis=1)
    edits = (points != KEEP) @ [min(feature.cells, 2) for feature in features]
    is_extreme = open_sizes(features, points).sum(axis=1) >= EXTREME
    costs = np.stack([np.isnan(points).any(axis=1), is_extreme, extreme_cells(features, points), edits, magnitudes])
    for fault, rows in trials.faults(points):
        # At extreme inputs any program loses digits, so errors short of a NaN, an inf or a 0 count on typical ones.
        is_rounding = fault.key.kind == "precision" or (fault.key.kind == "underflow" and fault.key.harm == Harm.SLIGHT)
        if is_rounding or not rows.any():
            continue
        best = np.flatnonzero(rows)[np.lexsort(costs[::-1, rows])[0]]
        lead = Lead(tuple(costs[:, best]), points[best], fault.bare())
        if earlier := leads.get(fault.key):
            earlier.fault.absorb(lead.fault)
            lead = min(earlier, lead._replace(fault=earlier.fault), key=lambda each: each.cost)
        leads[fault.key] = lead


def _chosen(trials: Trials, leads: Mapping[Key, Lead]) -> list[tuple[Fault, list[Fault]]]:
    """The faults to report, each with others that it stands for.

    One large input overflows op after op in a deep network. The few that the smallest numbers break say it all.
    """
    faults = condensed(trials.typical, _without_far_fetched(leads))
    groups: dict[object, list[Fault]] = {}
    for fault in faults:
        edited = (trials.features[at] for at in np.flatnonzero(leads[fault.key].point != KEEP))
        origin = frozenset(feature.name if feature.is_column else feature.input for feature in edited)
        alike: object = "flip" if fault.key.kind == "flip" else (fault.key.kind, frozenset(fault.affects), origin)
        groups.setdefault(alike, []).append(fault)
    standing: dict[Fault, list[Fault]] = {}
    for alike, group in groups.items():
        most = 1 if alike == "flip" else _MOST_ALIKE
        group.sort(key=lambda fault: (-fault.key.harm, leads[fault.key].cost))
        standing |= {fault: [] for fault in group[:most]} | {group[:most][-1]: group[most:]}
    return [(fault, standing[fault]) for fault in faults if fault in standing][:_MOST_FAULTS]


def _without_far_fetched(leads: Mapping[Key, Lead]) -> list[Fault]:
    """What a cause does with modest inputs tells more than the worse that it does beside an extreme one."""
    modest = {key[:3] for key, lead in leads.items() if key.harm > Harm.SLIGHT and not lead.is_far_fetched}
    return [lead.fault for key, lead in leads.items() if not (lead.is_far_fetched and key[:3] in modest)]


def _on_typical_inputs(runs: Runs) -> Iterator[Finding]:
    def is_telling(fault: Fault) -> bool:
        is_common = fault.rows is None or fault.rows.mean() >= _COMMON
        return fault.key.harm > Harm.SLIGHT and (is_common or fault.key.kind != "precision")

    faults = condensed(runs, filter(is_telling, find_faults(runs, thorough=False)))
    wording = Wording(runs, names_rows=False)
    findings = [fault_finding(runs, fault, wording.message(fault)) for fault in faults]
    findings = steady_findings(runs, faults, findings)
    if runs.guessed and all(finding.kind != "precision" for finding in findings):
        findings += flattened_terms(runs)
    for finding in findings:
        yield dataclasses.replace(finding, rows=(), witness=dict(runs.inputs))


def _blends(trials: Trials) -> Iterator[Finding]:
    """Looks for a missing feature, a NaN, that spoils a select from its other branch."""
    blends, features = find_blends(trials.space.program), trials.features
    found = {blend: blend_finding(trials.typical, blend, names_rows=False) for blend in blends}
    witnesses = dict.fromkeys(blends, trials.typical.inputs)
    may_be_missing = [at for at, feature in enumerate(features) if feature.may_be_missing]
    end = trials.spent + _PROBING
    for at, value in ((at, value) for value in (0, 1, 1e4, -1e4) for at in may_be_missing):
        pending = [blend for blend in blends if found[blend].severity == "note"]
        if not pending or trials.spent > end:
            break
        point = np.array([float(feature.held(np.array(value))) for feature in features])
        point[at] = np.nan
        runs = trials.alone(point)
        for blend in pending:
            found[blend], witnesses[blend] = blend_finding(runs, blend, names_rows=False), runs.inputs
    for blend, finding in found.items():
        witness = None if finding.severity == "note" else dict(witnesses[blend])
        yield dataclasses.replace(finding, rows=(), witness=witness)
