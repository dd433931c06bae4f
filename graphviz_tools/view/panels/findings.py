"""The findings of the checks, of the run as far as it has gone, and of whatever else was asked for."""

from typing import Any

from ...core.checks import check
from ...core.findings import SEVERITIES, Finding, Findings, brief
from ...engine.trace import Trace
from ...tables import read_inputs
from ..controls import Controls
from ..grids import cut_end
from ..registry import command, query, trait
from ..session import Session
from .outline import Slots

_MOST_LISTED = 200


class FindingLog:
    """Looks at each step once, so that keeping up with the cursor costs the same in any program."""

    def __init__(self, session: Session) -> None:
        self._execution = session.stepper.execution
        checked = session.memo("checked", None, lambda: check(session.program))
        self._given = dict.fromkeys([*checked, *session.inputs.findings], 0)
        self.positions: dict[Finding, int] = self._given
        """The position from which each finding is known. It is another dictionary whenever it changes."""
        self._steps: dict[tuple[str, str | None], tuple[Finding, int]] = {}
        self._scanned = 0

    def scan(self, position: int) -> None:
        if position <= self._scanned:
            return
        trace, before = Trace(self._execution, position), len(self._steps)
        for at in range(self._scanned + 1, position + 1):
            for finding in trace.findings_at(at):
                # A loop repeats its findings in every turn, and one missing file fails many constants alike.
                cause = finding.message if finding.op in trace.program.constants else finding.op
                self._steps.setdefault((finding.kind, cause), (finding, at))
        self._scanned = position
        found = dict(self._steps.values()) if trace.finished or len(self._steps) > before else None
        if found is not None and trace.finished:
            # Only the whole run shows that a NaN is discarded further on.
            found = {finding: found.get(finding, position) for finding in trace.findings}
        if found is not None:
            # The checks have already named a constant that cannot be read.
            constants = trace.program.constants
            told = {each.kind for each in self._given if each.op in constants}
            fresh = {each: at for each, at in found.items() if not (each.op in constants and each.kind in told)}
            self.positions = fresh | self._given


def known(session: Session) -> dict[Finding, int]:
    """Every finding so far, worst first, with the position from which it holds."""
    log = session.memo("log", session.stepper.execution, lambda: FindingLog(session))
    log.scan(session.stepper.position)

    def ordered() -> dict[Finding, int]:
        merged = dict.fromkeys(session.added_findings, 0)
        # An audit says of the same op what the run says, and more.
        told = {(finding.kind, finding.op) for finding in merged}
        merged |= {finding: at for finding, at in log.positions.items() if (finding.kind, finding.op) not in told}
        return dict(sorted(merged.items(), key=lambda item: (SEVERITIES.index(item[0].severity), item[1])))

    return session.memo("known", (log, log.positions, session.added_findings), ordered)


def so_far(session: Session) -> Findings:
    return Findings(finding for finding, at in known(session).items() if at <= session.stepper.position)


@trait("findings")
def listed(session: Session) -> dict[str, Any]:
    program, findings, slots = session.program, known(session), session.part(Slots)

    def describe(index: int, finding: Finding) -> dict[str, Any]:
        node = program.node(finding.op) if finding.op and program.knows(finding.op) else None
        return {
            "index": index,
            "severity": finding.severity,
            "kind": finding.kind,
            "message": cut_end(finding.message, 1200),
            "node": node,
            "title": node and program.shown.get(node, node),
            "source": finding.source,
            "affects": brief(program.shown.get(name, name) for name in finding.affects),
            "position": findings[finding],
            "slot": slots.of.get(node or ""),
            "rows": len(finding.rows),
            "witness": finding.witness is not None,
            "overrides": bool(finding.overrides),
        }

    def describe_all() -> dict[str, Any]:
        first = [describe(*each) for each in enumerate(list(findings)[:_MOST_LISTED])]
        loading = [each for each in Findings(program.findings) if each.severity != "note" or each.kind == "repaired"]
        return {"list": first, "more": len(findings) - len(first), "notice": loading[0].message if loading else None}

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
