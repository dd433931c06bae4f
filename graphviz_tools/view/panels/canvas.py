"""Selection, and the graph pane's commands."""

from typing import Any

from ..registry import command, query, state_part
from ..session import Session
from .findings import known


@command("select")
def select(session: Session, name: str | None, row: int | None = None, reveal: bool = False) -> None:
    if row is not None:
        session.choose_row(row)
    if reveal and name is not None:
        session.reveal(name)
    else:
        session.select(name)


@command("clear")
def clear(session: Session) -> None:
    session.selected = session.overlay = None


@command("toggle")
def toggle(session: Session, box: str) -> None:
    session.redraw(session.graph.toggle(box))


@command("open_all")
def open_all(session: Session) -> None:
    session.redraw(session.graph.open_all())


@command("close_within")
def close_within(session: Session, box: str | None) -> None:
    session.redraw(session.graph.close_within(box))


@command("break_box")
def break_box(session: Session, box: str) -> None:
    """Remove the breakpoints on a box's ops, or if there are none, break at its last."""
    nodes, breakpoints = session.graph.nodes_of(box), session.stepper.breakpoints
    if any(each.node in nodes for each in breakpoints):
        breakpoints[:] = [each for each in breakpoints if each.node not in nodes]
    else:
        session.stepper.break_at(nodes[-1])


@command("focus")
def focus(session: Session, name: str | None) -> None:
    session.redraw(session.graph.focus(name and session.program.node(name)))


@query("labels")
def labels(session: Session, boxes: list[str]) -> dict[str, Any]:
    found = session.graph.labels(session.trace, session.row, boxes, session.baseline)
    return {"epoch": session.graph.epoch, "labels": found}


@state_part("graph")
def graph_state(session: Session) -> dict[str, Any]:
    findings = [finding for finding, position in known(session).items() if position <= session.stepper.position]
    return session.graph.state(
        session.stepper, session.row, session.selected, session.overlay, session.baseline, findings
    )


state_part("selected")(lambda session: session.selected)
state_part("subject")(lambda session: session.subject)
