"""Moving the cursor."""

from ..registry import command, state_part
from ..session import Session


@command("step")
def step(session: Session, over: bool = True) -> None:
    session.stepper.step(over)


@command("back")
def back(session: Session, over: bool = True) -> None:
    session.stepper.back(over)


@command("seek")
def seek(session: Session, position: int) -> None:
    session.stepper.seek(position)


@command("goto")
def goto(session: Session, name: str) -> None:
    session.stepper.goto(name)


@command("run")
def run(session: Session) -> None:
    session.start(lambda seconds: session.stepper.run(None, seconds))


command("resume")(Session.resume)
command("row")(Session.choose_row)
command("precision")(Session.set_mode)

state_part("rev")(lambda session: session.rev)
state_part("position")(lambda session: session.stepper.position)
state_part("current")(lambda session: session.current)
state_part("row")(lambda session: session.row)
state_part("precision")(lambda session: session.mode)
state_part("running")(lambda session: session.job is not None)
state_part("error")(lambda session: session.error)
