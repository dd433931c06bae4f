"""The findings of the checks, of the run as far as it has gone, and of whatever else was asked for."""

from typing import Any

from ...core.checks import check
from ...core.findings import SEVERITIES, Finding, Findings, brief
from ...engine.trace import Trace
from ...tables import read_inputs
from ..controls import Controls
from ..grids import cut
from ..registry import command, query, trait
from ..session import Session
from .outline import Slots

_MOST_LISTED = 200


class FindingLog:
    """Looks at each step once, so that keeping up with the cursor costs the same in any program."""

    def __init__(self, session: Session) -> None:
        self._execution = session.stepper.execution
        checked = session.memo("checked", None, lambda: check(session.program))
        self.positions: dict[Finding, int] = dict.fromkeys([*checked, *session.inputs.findings], 0)
        """The position from which each finding is known."""
        self._causes: set[tuple[str, str | None]] = set()
        self._scanned = 0

    def scan(self, position: int) -> None:
        trace = Trace(self._execution, position)
        program = trace.program
        if position <= self._scanned:
            return
        for at in range(self._scanned + 1, position + 1):
            for finding in trace.findings_at(at):
                if (
                    cause := (finding.kind, finding.message if finding.op in program.constants else finding.op)
                ) not in self._causes:
                    self.positions.setdefault(finding, at)
                    self._causes.add(cause)
            self._scanned = at
        for finding in trace.findings if trace.finished else ():
            self.positions.setdefault(finding, position)


def known(session: Session) -> dict[Finding, int]:
    """Every finding so far, worst first, with the position from which it holds."""
    log = session.memo("log", session.stepper.execution, lambda: FindingLog(session))
    log.scan(session.stepper.position)

    def ordered() -> dict[Finding, int]:
        merged = dict.fromkeys(session.added_findings, 0)
        merged |= {finding: at for finding, at in log.positions.items() if finding not in merged}
        return dict(sorted(merged.items(), key=lambda item: SEVERITIES.index(item[0].severity)))

    return session.memo("known", (log, len(log.positions), session.added_findings), ordered)


def so_far(session: Session) -> Findings:
    return Findings(finding for finding, at in known(session).items() if at <= session.stepper.position)


@trait("findings")
def listed(session: Session) -> dict[str, Any]:
    program, findings, slots = session.program, known(session), session.part(Slots)

    def describe(finding: Finding, position: int) -> dict[str, Any]:
        node = program.node(finding.op) if finding.op and program.knows(finding.op) else None
        return {
            "severity": finding.severity,
            "kind": finding.kind,
            "message": cut(finding.message, 1200),
            "node": node,
            "title": node and program.shown.get(node, node),
            "affects": brief(program.shown.get(name, name) for name in finding.affects),
            "position": position,
            "slot": slots.of.get(node or ""),
            "rows": len(finding.rows),
            "witness": finding.witness is not None,
            "overrides": bool(finding.overrides),
        }

    def describe_all() -> dict[str, Any]:
        first = list(findings.items())[:_MOST_LISTED]
        return {"list": [describe(*each) for each in first], "more": len(findings) - len(first)}

    return session.memo("findings", (findings,), describe_all)


@query("finding_rows")
def finding_rows(session: Session, index: int) -> list[int]:
    return [int(row) for row in list(known(session))[index].rows]


@command("witness")
def load_witness(session: Session, index: int) -> None:
    finding = list(known(session))[index]
    session.load_inputs(read_inputs(session.program, finding.witness))
    if finding.op is not None:
        session.stepper.goto(finding.op)
        session.reveal(finding.op)


@command("apply_overrides")
def apply_overrides(session: Session, index: int) -> None:
    for name, value in (list(known(session))[index].overrides or {}).items():
        session.stepper.edit(name, value)


class Finds(Controls):
    @property
    def findings(self) -> Findings:
        """Those that the Findings tab lists at the cursor."""
        return so_far(self._session)
