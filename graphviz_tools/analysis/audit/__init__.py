"""Finds where a program goes wrong under its declared types, and reports the causes rather than their echoes."""

import dataclasses
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from ...core.findings import Finding, Findings, brief
from ...core.inputs import Inputs
from ...core.program import Program, require_program
from ...engine.execution import Execution
from ...engine.overrides import read_override
from ...engine.settings import Settings
from ...engine.trace import Trace
from ...tables import read_inputs
from ..compare import Comparison, compare
from ..progress import Work, finish, whole_run, within
from .constants import stand_ins, with_constants
from .review import review, run_findings
from .runs import Runs
from .search import search
from .space import Space

__all__ = ["Audit", "Space", "audit", "audit_steps", "audit_trace"]

_MOST_PASSES = 3


class Audit(Findings):
    """Findings, worst first. `gt.plot.errors(audit)` draws the error of each op."""

    def __init__(self, findings: Iterable[Finding], runs: Runs) -> None:
        super().__init__(findings)
        self._runs = runs

    @cached_property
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
    require_program(program, "gt.audit takes")
    # A test case may bring inputs of its own.
    own = program.dialect.read_inputs(program, None) if inputs is None else inputs
    given = None if own is None else read_inputs(program, own)
    space = Space(program, ranges, given) if inputs is None or ranges is not None else None
    return finish(audit_steps(program, given, space, Settings()))


def audit_trace(trace: Trace) -> list[Finding]:
    """The faults that one finished run shows, each with the rows that it touches. It is quick enough for each batch."""
    if trace.precision != "declared":
        trace = trace.rerun(dataclasses.replace(trace.execution.settings, precision="declared"))
    runs = Runs(trace)
    return [trace.program.placed(each) for each in (*review(runs), *run_findings(runs, are_given=True))]


def audit_steps(program: Program, inputs: Inputs | None, space: Space | None, settings: Settings) -> Work[Audit]:
    """An audit of `inputs`, of `space` or of both."""
    found, runs = yield from within(0, 0.8, _one_pass(program, inputs, space, settings))
    findings = [*with_constants(runs, found), *run_findings(runs, are_given=inputs is not None)]
    overrides: dict[str, Any] = {}
    for count in range(1, _MOST_PASSES):
        offered = stand_ins(program, findings)
        if offered.keys() <= overrides.keys():
            break
        overrides |= offered
        finite = {name: read_override(program, name, value) for name, value in overrides.items()}
        later = settings.overriding(finite)
        found, _ = yield from within(0.7 + count / 10, 0.8 + count / 10, _one_pass(program, inputs, space, later))
        findings += _hidden_before(program, found, findings, overrides)
    return Audit(map(program.placed, findings), runs)


def _one_pass(
    program: Program, inputs: Inputs | None, space: Space | None, settings: Settings
) -> Work[tuple[list[Finding], Runs]]:
    findings: list[Finding] = []
    searched = 0 if space is None else 1 if inputs is None else 0.8
    if space is not None:
        findings, runs = yield from within(0, searched, search(space, settings))
    if inputs is not None:
        middle = (searched + 1) / 2
        runs = Runs((yield from within(searched, middle, whole_run(Execution(program, inputs, settings)))))
        yield from within(middle, 1, whole_run(runs.wide_execution))
        given = review(runs)
        findings = given + [each for each in findings if not any(_covers(seen, each) for seen in given)]
    return findings, runs


def _covers(seen: Finding, other: Finding) -> bool:
    """Whether `other` tells of the same fault, and of nothing worse."""
    is_same = (seen.kind, seen.op) == (other.kind, other.op) and set(seen.affects[:1]) <= set(other.affects)
    return is_same and (seen.severity != "note" or other.severity == "note")


def _hidden_before(
    program: Program, found: list[Finding], known: list[Finding], overrides: Mapping[str, Any]
) -> list[Finding]:
    """The new faults that show once constants are finite. What the stand-ins do to the ops that read them is not."""
    seen = {(each.kind, each.op) for each in known if each.severity != "note"}
    readers = {op.name for name in overrides for op in program.consumers.get(name, ())}
    return [
        dataclasses.replace(
            each,
            message=f"With {brief(overrides, 2)} overridden, {each.message}",
            overrides={**overrides, **(each.overrides or {})},
        )
        for each in found
        if each.severity != "note" and (each.kind, each.op) not in seen and each.op not in readers
    ]
