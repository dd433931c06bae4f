"""The audit of one set of inputs."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.findings import Finding, Severity, counted
from ...engine.headers import misplaced_columns
from .blends import blend_finding, find_blends
from .constants import finite, is_meant, offer
from .drift import changed_ranks, row_numbers, swallowed_terms
from .faults import Fault, Harm, condensed, find_faults
from .runs import Runs
from .saturation import saturation_findings
from .wording import Wording

_MOST_NOTES = 8
_MOST_TWINS = 8


def review(runs: Runs) -> list[Finding]:
    faults, wording = _fewer_notes(condensed(runs, find_faults(runs))), Wording(runs)
    findings = []
    for fault in faults:
        others = [name for twin in fault.twins[:_MOST_TWINS] for name in wording.features(twin.hit)]
        for twin in fault.twins:
            fault.absorb(twin)
        findings.append(fault_finding(runs, fault, wording.message(fault, others)))
    findings = steady_findings(runs, faults, findings)
    findings += [blend_finding(runs, blend) for blend in find_blends(runs.program)]
    return [dataclasses.replace(finding, witness=runs.inputs) for finding in findings]


def _fewer_notes(faults: list[Fault]) -> list[Fault]:
    """A deep network rounds and underflows harmlessly in hundreds of ops. The first few of each kind stand for all."""
    kept: list[Fault] = []
    for fault in faults:
        alike = sum(each.key.harm == Harm.SLIGHT and each.key.kind == fault.key.kind for each in kept)
        if fault.key.harm > Harm.SLIGHT or alike < (_MOST_NOTES if fault.key.kind == "flip" else 2):
            kept.append(fault)
    return kept


def fault_finding(runs: Runs, fault: Fault, message: str) -> Finding:
    program, (kind, name, _, harm) = runs.program, fault.key
    stored = {
        hit.place[0]: pair.declared
        for hit in (fault.hit, *fault.sources)
        if hit.kind == "constant" and (pair := runs.pair(hit.place))
    }
    severity: Severity = "note" if harm == Harm.SLIGHT else "warning"
    if kind == "constant":
        kind = "nan" if np.isnan(stored[name][fault.hit.cells]).any() else "overflow"
        if kind == "overflow" and is_meant(program, name, stored[name]):
            severity, stored = "note", {}
    overrides: dict[str, Any] = {each: finite(value) for each, value in stored.items()}
    affects = fault.affects.union(*(twin.affects for twin in fault.twins))
    return Finding(
        "precision" if kind == "flip" else kind,
        program.node(name),
        f"{message} {offer(overrides)}" if overrides else message,
        severity,
        tuple(each for each in program.watched if each in affects),
        rows=() if fault.hit.symptom.grade == "largest" and kind == "precision" else row_numbers(fault.rows),
        overrides=overrides or None,
    )


def steady_findings(runs: Runs, faults: list[Fault], findings: list[Finding]) -> list[Finding]:
    """`findings`, with those that take many rows to see: lost terms, changed ranks and saturation."""
    spoiling = [fault for fault in faults if fault.key.kind != "precision" and fault.hit.symptom.grade != "slight"]
    spoiled = [fault.rows for fault in spoiling if fault.rows is not None and runs.program.score in fault.affects]
    sound = ~np.any(spoiled, axis=0) if spoiled else None
    with np.errstate(all="ignore"):
        swallowed = list(swallowed_terms(runs, sound))
        blurred = {name for finding in swallowed for name in finding.affects}
        findings = swallowed + [
            finding
            for fault, finding in zip(faults, findings, strict=True)
            if fault.key.kind != "precision" or not blurred.issuperset(finding.affects)
        ]
        is_explained = any(
            each.kind == "precision" and each.severity != "note" and runs.program.score in each.affects
            for each in findings
        )
        return [*findings, *changed_ranks(runs, sound, is_explained or bool(swallowed)), *saturation_findings(runs)]


def run_findings(runs: Runs, are_given: bool) -> Iterator[Finding]:
    """What kept the audit from seeing everything, and results that the user's inputs leave undefined."""
    execution = runs.declared.execution
    if are_given:
        yield from runs.inputs.findings
        yield from misplaced_columns(execution, len(execution.record.steps))
        reports = {each.op: each for found in execution.reports.values() for each in found if each.kind != "invalid"}
        yield from (dataclasses.replace(finding, witness=runs.inputs) for finding in reports.values())
    if failures := execution.record.failures:
        first = next(iter(failures.values()))
        ops = counted(len({position for _, position in failures}), "op")
        message = f"{ops} could not be evaluated, so only their constants were audited. {first}"
        yield Finding("incomplete", first.op, message, "note")
