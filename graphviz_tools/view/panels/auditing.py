"""Running the audit from the widget. Its findings join the Findings tab, which has their buttons."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from ...analysis.audit import Audit, Space, audit_steps
from ...core.findings import Finding
from ...core.inputs import Inputs
from ...engine.settings import Settings
from ...tables import read_inputs
from ..controls import Controls
from ..registry import command, state_part
from ..session import Session


class Audited:
    def __init__(self, session: Session) -> None:
        self.result: Audit | None = None
        self.witnesses: list[Inputs] = []
        self.own_inputs = session.inputs
        """Those to go back to from a witness."""

    def is_witness(self, inputs: Inputs) -> bool:
        return any(witness is inputs for witness in self.witnesses)


class Auditing(Controls):
    def audit(self, search: bool = False, ranges: Mapping[Any, Any] | None = None) -> Audit:
        """Audit the inputs as `gt.audit` does, with the edits in force, and list the findings in the widget.

        With `search` or `ranges`, or if the inputs are only samples, it looks for inputs that show faults.
        """
        self._do(audit, search, ranges)
        result = self._session.part(Audited).result
        assert result is not None
        return result


@command("audit")
def audit(session: Session, search: bool = False, ranges: Mapping[Any, Any] | None = None) -> None:
    is_search = search or ranges is not None or session.inputs.sampled
    space = Space(session.program, ranges, session.inputs) if is_search else None
    session.show_tab("findings")
    session.start("Searching for faults" if is_search else "Auditing", _audit(session, space))


def _audit(session: Session, space: Space | None) -> Iterator[float]:
    inputs, audited = session.inputs, session.part(Audited)
    settings = dataclasses.replace(session.stepper.execution.settings, precision="declared")
    if space is None:
        result = yield from audit_steps(session.program, inputs, None, settings)
        findings = [dataclasses.replace(each, witness=None) for each in result if each not in inputs.findings]
    else:
        result = yield from audit_steps(session.program, None, space, _for_any_inputs(session, settings))
        findings = [dataclasses.replace(each, witness=_loadable(session, each)) for each in result]
    is_witness = audited.is_witness(inputs)
    audited.result, audited.own_inputs = result, audited.own_inputs if is_witness else inputs
    audited.witnesses = [each.witness for each in findings if isinstance(each.witness, Inputs)] + [inputs] * is_witness
    if all(finding.severity == "note" for finding in findings):
        done = "The audit of these inputs" if space is None else "The search"
        findings.insert(0, Finding("audit", None, f"{done} found no fault.", "note"))
    session.added_findings = tuple(findings)


def _for_any_inputs(session: Session, settings: Settings) -> Settings:
    """Edits of anything but constants belong to the rows at hand."""
    kept = {name: each for name, each in settings.overrides.items() if name in session.program.constants}
    return dataclasses.replace(settings, overrides=kept)


def _loadable(session: Session, finding: Finding) -> Inputs | None:
    """A witness with the names that the user's table gave to features."""
    if finding.witness is None:
        return None
    witness = read_inputs(session.program, finding.witness)
    ids = ("witness",) if witness.rows == 1 else None
    return dataclasses.replace(witness, features=session.inputs.features, ids=ids, findings=())


@command("own_inputs")
def back_to_own_inputs(session: Session) -> None:
    session.load_inputs(session.part(Audited).own_inputs)


@state_part("audit")
def audit_state(session: Session) -> dict[str, Any]:
    return {"witness": session.part(Audited).is_witness(session.inputs), "sampled": session.inputs.sampled}
