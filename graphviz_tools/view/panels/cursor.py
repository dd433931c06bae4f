"""Moving the cursor, and choosing the row, the precision and the function."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ...core.errors import InputError
from ...core.numbers import is_float
from ...core.ops import Op
from ...engine.stepper import Stop
from ...engine.trace import Trace
from ..controls import Controls
from ..registry import command, state_part
from ..session import Session

_RUN_SECONDS = 0.02


def _is_sub_score(trace: Trace, op: Op) -> bool:
    return any(name in trace.program.watched for name in op.results)


def _has_finding(trace: Trace, op: Op) -> bool:
    return bool(trace.findings_at(trace.position))


def _has_nan(trace: Trace, op: Op) -> bool:
    """What an idiom makes and removes again does not count."""
    is_inner = op.name in trace.program.fold_of and op.name not in trace.program.folds
    return not is_inner and any(is_float(value) and np.isnan(value).any() for value in map(trace.peek, op.results))


STOPS: dict[str, Stop] = {"sub_score": _is_sub_score, "finding": _has_finding, "nan": _has_nan}


@command("step")
def step(session: Session, over: bool = True) -> None:
    stepper = session.stepper

    def work() -> Iterator[float | None]:
        stepper.step()
        while over and stepper.op is not None and stepper.passes(stepper.op) and not session.trace.finished:
            yield _share_done(session)
            stepper.step()

    session.start("Stepping", work())


@command("step_into")
def step_into(session: Session) -> None:
    """One op on, opening the boxes that hide it."""
    step(session, over=False)
    if session.current is not None:
        session.redraw(session.graph.reveal(session.current))


@command("back")
def back(session: Session, over: bool = True) -> None:
    session.stop()
    session.stepper.back(over)


@command("seek")
def seek(session: Session, position: float | None = None) -> None:
    """With no position, to the end."""
    target = math.inf if position is None else position
    steps = session.stepper.execution.record.steps
    _evaluate_until(session, lambda: len(steps) >= target, lambda: session.stepper.seek(target))


@command("goto")
def goto(session: Session, name: str | None) -> None:
    """With no name, to the start."""
    if name is None:
        seek(session, 0)
        return
    node, stepper = session.program.node(name), session.stepper
    # Inside a block, where the cursor stands decides which turn is meant, so it must not move on the way.
    is_direct = node in session.program.owners or session.trace.reached(node)
    _evaluate_until(
        session, lambda: is_direct or node in stepper.execution.record.positions, lambda: stepper.goto(node)
    )


@command("run")
def run(session: Session, until: str | None = None) -> None:
    if until not in (None, *STOPS):
        raise InputError(f'until is "sub_score", "finding" or "nan", not {until!r}.')
    stop = None if until is None else STOPS[until]

    def work() -> Iterator[float | None]:
        while not session.stepper.run(stop, _RUN_SECONDS):
            yield _share_done(session)

    session.start("Running", work())


@command("show_op")
def show_op(session: Session, name: str) -> None:
    """Select an op, and evaluate up to it if that has not happened."""
    session.reveal(name)
    if not session.trace.reached(name):
        goto(session, name)


@command("dismiss")
def dismiss(session: Session) -> None:
    session.error = ""


def _evaluate_until(session: Session, is_there: Callable[[], bool], arrive: Callable[[], None]) -> None:
    stepper = session.stepper

    def work() -> Iterator[float | None]:
        while not (is_there() or stepper.execution.finished):
            stepper.seek(len(stepper.execution.record.steps) + 1)
            yield _share_done(session)
        arrive()

    session.start("Running", work())


def _share_done(session: Session) -> float | None:
    total = session.stepper.total
    return session.stepper.position / total if total else None


def _row_name(session: Session) -> str:
    ids = session.inputs.ids or ()
    return str(ids[session.row]) if session.row < len(ids) else ""


class Stepping(Controls):
    def step(self, over: bool = False) -> None:
        """Evaluate the next op. With `over`, pass a closed fold in one go."""
        self._do(step, over)

    def back(self, over: bool = False) -> None:
        """Go back one op. With `over`, pass a closed fold in one go."""
        self._do(back, over)

    def run(self, until: str | None = None) -> None:
        """Go on to just after a breakpoint's op, or to the end, or `until` the next "sub_score", "finding" or "nan"."""
        self._do(run, until)

    def goto(self, name: str) -> None:
        """Move to just after the op that computes a value."""
        self._do(goto, name)

    def reset(self) -> None:
        """Go back to the start. Breakpoints, pins and edits stay."""
        self._do(seek, 0)


command("resume")(Session.resume)
command("pause")(Session.stop)
command("row")(Session.choose_row)
command("precision")(Session.set_mode)
command("function")(Session.choose_function)

state_part("rev")(lambda session: session.rev)
state_part("run")(lambda session: session.memo("run", (session.stepper.execution, session.mode), lambda: session.rev))
state_part("position")(lambda session: session.stepper.position)
state_part("total")(lambda session: session.stepper.total)
state_part("finished")(lambda session: session.trace.finished)
state_part("current")(lambda session: session.current)
state_part("row")(lambda session: session.row)
state_part("rowName")(_row_name)
state_part("precision")(lambda session: session.mode)
state_part("tab")(lambda session: session.tab)
state_part("running")(lambda session: session.job is not None)
state_part("job")(lambda session: session.job and {"title": session.job.title, "done": session.job.done})
