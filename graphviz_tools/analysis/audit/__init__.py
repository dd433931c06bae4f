"""Finds where a program goes wrong under its declared types, and reports the causes rather than their echoes."""

import dataclasses
from collections.abc import Generator, Iterable, Mapping
from typing import Any

from ...core.errors import InputError
from ...core.findings import Finding, Findings, brief
from ...core.inputs import Inputs
from ...core.program import Program
from ...engine.execution import Execution
from ...engine.overrides import read_override
from ...engine.settings import Settings
from ...engine.trace import Trace
from ...tables import read_inputs
from ..compare import Comparison, compare
from .constants import constant_findings
from .review import review, run_findings
from .runs import Runs
from .search import search
from .space import Space

__all__ = ["Audit", "audit", "audit_steps", "audit_trace"]

_MOST_PASSES = 3


class Audit(Findings):
    """Findings, worst first. `gt.plot.errors(audit)` draws the error of each op."""

    def __init__(self, findings: Iterable[Finding], runs: Runs) -> None:
        super().__init__(findings)
        self._runs = runs

    @property
    def comparison(self) -> Comparison:
        """Declared precision against fp32, on the given inputs or else on typical ones."""
        return compare(self._runs.declared, self._runs.wide)

    def __reduce__(self) -> tuple[Any, ...]:
        return Findings, (list(self),)


def audit(program: Program, inputs: Any = None, ranges: Mapping[Any, Any] | None = None) -> Audit:
    """Run declared precision beside fp32, and report what goes wrong and why.

    With no inputs it searches for some that show faults, and each finding has one as its `witness`. `ranges` bounds
    that search with (low, high) for an input's name, a feature's name or (input, column). With both, it does both.
    """
    if not isinstance(program, Program):
        raise InputError(f"audit needs a Program, not {type(program).__name__}. Open the model with gt.load first.")
    given = None if inputs is None else read_inputs(program, inputs)
    space = Space(program, ranges, given) if given is None or ranges is not None else None
    steps = audit_steps(program, given, space, Settings())
    try:
        while True:
            next(steps)
    except StopIteration as end:
        result: Audit = end.value
        return result


def audit_trace(trace: Trace) -> list[Finding]:
    """The faults that one finished run shows, each with the rows that it touches. It is quick enough for each batch."""
    if trace.precision != "declared":
        trace = trace.rerun(dataclasses.replace(trace.execution.settings, precision="declared"))
    runs = Runs(trace)
    return [trace.program.placed(each) for each in (*review(runs), *run_findings(runs, True))]


def audit_steps(
    program: Program, inputs: Inputs | None, space: Space | None, settings: Settings
) -> Generator[float, None, Audit]:
    """An audit of `inputs`, of `space` or of both, that yields its progress, so that it can be stopped."""
    found, runs = yield from _one_pass(program, inputs, space, settings)
    stored = constant_findings(program, not runs.declared.execution.record.failures)
    findings = _merged(found, [each for each in stored if settings.overrides.keys().isdisjoint(each.overrides or ())])
    findings += run_findings(runs, inputs is not None)
    overrides: dict[str, Any] = {}
    for _ in range(_MOST_PASSES - 1):
        spoiling = (each for each in findings if each.severity != "note" and each.kind in ("nan", "overflow"))
        offered = {name: value for each in spoiling for name, value in (each.overrides or {}).items()}
        if offered.keys() <= overrides.keys():
            break
        overrides |= offered
        mended = {name: read_override(program, name, value) for name, value in overrides.items()}
        later = dataclasses.replace(settings, overrides={**settings.overrides, **mended})
        found, _ = yield from _one_pass(program, inputs, space, later)
        findings += _hidden_before(program, found, findings, overrides)
    return Audit(map(program.placed, findings), runs)


def _one_pass(
    program: Program, inputs: Inputs | None, space: Space | None, settings: Settings
) -> Generator[float, None, tuple[list[Finding], Runs]]:
    findings: list[Finding] = []
    if space is not None:
        findings, runs = yield from search(space, settings)
    if inputs is not None:
        execution = Execution(program, inputs, settings)
        total = len(program.steps_of(program.body))
        while not execution.finished:
            yield min(execution.advance(len(execution.record.steps) + 64) / total, 1) / 2
        runs = Runs(Trace(execution, len(execution.record.steps)))
        given = review(runs)
        seen = {(each.kind, each.op, each.severity, each.affects) for each in given}
        findings = given + [each for each in findings if (each.kind, each.op, each.severity, each.affects) not in seen]
    return findings, runs


def _merged(found: list[Finding], stored: list[Finding]) -> list[Finding]:
    """What a run showed of a constant's fault replaces what reading the constant did, unless it is less."""
    warned = {
        name
        for each in stored
        if each.severity != "note" and each.op in (each.overrides or ())
        for name in each.overrides or ()
    }
    found = [each for each in found if each.op not in warned]
    shown = {(each.kind, each.op) for each in found if each.severity != "note"}
    stored = [each for each in stored if (each.kind, each.op) not in shown]
    read = {(each.kind, each.op) for each in stored}
    return [each for each in found if (each.kind, each.op) not in read] + stored


def _hidden_before(
    program: Program, found: list[Finding], known: list[Finding], overrides: Mapping[str, Any]
) -> list[Finding]:
    """The new faults that show once constants are finite. What the stand-ins do to the ops that read them is not."""
    seen = {(each.kind, each.op) for each in known if each.severity != "note"}
    readers = {op.name for name in overrides for op in program.consumers.get(name, ())}
    return [
        dataclasses.replace(
            each,
            message=f"Once {brief(overrides, 2)} is overridden: {each.message}",
            overrides={**overrides, **(each.overrides or {})},
        )
        for each in found
        if each.severity != "note" and (each.kind, each.op) not in seen and each.op not in readers
    ]
