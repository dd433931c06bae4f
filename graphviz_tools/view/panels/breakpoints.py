"""Setting, listing and removing breakpoints."""

from collections.abc import Callable
from typing import Any

from ...engine.stepper import Breakpoint
from ..conditions import Condition
from ..controls import Controls
from ..registry import command, trait
from ..session import Session
from .outline import Slots

_MOST_MARKS = 300


def break_at(session: Session, target: str | None, when: Callable[[Any], Any] | None) -> Breakpoint:
    return session.stepper.break_at(target, when)


@command("break")
def toggle(session: Session, name: str) -> None:
    if any(each.node == session.program.node(name) for each in session.stepper.breakpoints):
        clear(session, name)
    else:
        break_at(session, session.program.node(name), None)


@command("add_breakpoint")
def add(session: Session, target: str, test: str, number: str) -> None:
    break_at(session, target.strip() or None, Condition.read(test, number) if test else None)


@command("remove_breakpoint")
def remove(session: Session, index: int) -> None:
    del session.stepper.breakpoints[index : index + 1]


@command("clear_breakpoints")
def clear(session: Session, target: str | Breakpoint | None = None) -> None:
    """Remove one breakpoint, those on a name or an op type, or all."""
    stepper = session.stepper
    if target is None or isinstance(target, Breakpoint):
        stepper.breakpoints[:] = [each for each in stepper.breakpoints if target not in (None, each)]
    else:
        meant = stepper.break_at(target)
        stepper.breakpoints[:] = [
            each for each in stepper.breakpoints if (each.node, each.op_type) != (meant.node, meant.op_type)
        ]


@trait("breaks")
def listed(session: Session) -> dict[str, Any]:
    breakpoints, program = tuple(session.stepper.breakpoints), session.program

    def describe() -> dict[str, Any]:
        # One that watches every op would mark the whole timeline, and say nothing.
        placed = [each for each in breakpoints if each.node or each.op_type]
        ops = session.part(Slots).ops
        return {
            "list": [
                {
                    "node": each.node,
                    "where": program.shown.get(each.node, each.node) if each.node else f"every {each.op_type or 'op'}",
                    "when": _condition_text(each.when),
                }
                for each in breakpoints
            ],
            "slots": [slot for slot, op in enumerate(ops) if any(each.covers(op) for each in placed)][:_MOST_MARKS],
        }

    return session.memo("breaks", breakpoints, describe)


class Breakpoints(Controls):
    @property
    def breakpoints(self) -> tuple[Breakpoint, ...]:
        return tuple(self._session.stepper.breakpoints)

    def break_at(self, target: str | None = None, when: Callable[[Any], Any] | None = None) -> Breakpoint:
        """Make `run` stop after an op, given by a value's name, a label or an op type; None means every op.

        `when` gets the op's first result, and the breakpoint fires if any cell of its answer is true.
        """
        return self._do(break_at, target, when)

    def clear_breakpoints(self, target: str | Breakpoint | None = None) -> None:
        """Remove one breakpoint, those on a name or an op type, or all."""
        self._do(clear, target)


def _condition_text(when: Callable[[Any], Any] | None) -> str:
    if when is None or isinstance(when, Condition):
        return f"if a cell {when}" if when else ""
    name = getattr(when, "__name__", "<")
    return "if its Python condition holds" if name.startswith("<") else f"if {name}(value)"
