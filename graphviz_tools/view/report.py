"""A report: one HTML file that holds the view and a recorded run, and needs neither Python nor a network."""

import html
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.limits import limits
from ..engine.trace import Trace
from . import assets
from .recording import Recorder, to_json
from .registry import command, query, state_part
from .session import Session

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · graphviz-tools report</title>
<style>{stylesheet}</style>
</head>
<body class="gvt-report">
<noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="record">{record}</script>
<script type="module">{module}</script>
</body>
</html>
"""


def write_report(trace: Trace, path: Path) -> None:
    """The report holds the whole run, and opens at the trace's position."""
    for _ in _reporting(Session.replaying(trace), lambda page: path.write_bytes(page.encode())):
        pass


def _reporting(replay: Session, deliver: Callable[[str], Any]) -> Iterator[None]:
    execution = replay.stepper.execution
    while not execution.finished:
        execution.advance(len(execution.record.steps) + 1)
        yield
    parts = {
        "title": html.escape(replay.program.name),
        "stylesheet": assets.stylesheet(),
        "module": assets.module(assets.STATIC / "report" / "report.js"),
    }
    frame = len(_PAGE.format(**parts, record="").encode())
    record = to_json((yield from Recorder(replay, limits.report_bytes - frame).record()))
    limits.check("report_bytes", frame + len(record), "The size of the smallest report in bytes", InputError)
    deliver(_PAGE.format(**parts, record=record))


def _finished_pages(session: Session) -> list[str]:
    """Reports that wait for a view to fetch them."""
    return []


@command("report")
def make_report(session: Session) -> None:
    replay = Session.replaying(session.trace)
    replay.row, replay.pins, replay.added_findings = session.row, session.pins, session.added_findings
    session.start("Recording", _reporting(replay, session.part(_finished_pages).append))


@query("report")
def take_report(session: Session) -> str:
    return session.part(_finished_pages).pop()


state_part("reports")(lambda session: len(session.part(_finished_pages)))
