"""The branch or loop that the cursor is in, and moving between the turns of a loop."""

import bisect
from typing import Any

from ..registry import command, state_part
from ..session import Session
from .cursor import goto


@command("turn")
def turn(session: Session, index: int) -> None:
    """To another execution of the current op. Past those that are known, to its next one."""
    if session.current is None:
        return
    positions = session.stepper.execution.record.positions[session.current]
    session.stepper.seek(positions[min(max(index, 0), len(positions) - 1)])
    if index >= len(positions):
        goto(session, session.current)


@state_part("block")
def block(session: Session) -> dict[str, Any] | None:
    stepper, program, node = session.stepper, session.program, session.current
    if node is None or node not in program.owners:
        return None
    positions = stepper.execution.record.positions
    owner, inner = program.owners[node]
    # A branch enters one of its blocks, and a loop more than one.
    entered = sum(any(op.name in positions for op in program.steps_of(each)[:1]) for each in owner.blocks)
    turns = " › ".join(str(each + 1) for each in stepper.turn)
    known = f" of {len(positions[node]):,}" if owner.name in positions and len(stepper.turn) == 1 else ""
    return {
        "owner": owner.name,
        "title": f"{owner.type} {program.shown.get(owner.name, owner.name)} › {inner.label or 'block'}",
        "turn": f"turn {turns}{known}" if entered > 1 or any(stepper.turn) else None,
        "index": bisect.bisect_left(positions[node], stepper.position),
        "count": len(positions[node]),
    }
