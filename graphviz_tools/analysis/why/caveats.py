"""What the review of a run says that bears on an answer."""

from collections.abc import Set

from ...core.findings import Finding
from ...engine.trace import Trace

_KINDS = ("mismatch", "stale", "skipped")
"""Each means that the recomputed value is not the one that decided."""


def caveats(trace: Trace, name: str, rows: Set[int | None]) -> list[Finding]:
    program = trace.program
    found = program.dialect.review(program, trace.inputs, trace.value, trace.execution.edited) if trace.finished else ()
    return [
        finding
        for finding in map(program.placed, found)
        if finding.kind in _KINDS and name in finding.affects and not rows.isdisjoint(finding.rows)
    ]
