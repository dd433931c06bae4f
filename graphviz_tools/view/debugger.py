"""The widget: thin glue between a session, its views in the browser, and the user's Python."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Concatenate

import anywidget
import traitlets

from ..core.collector import collector_paused
from ..core.errors import InputError
from ..core.labels import SubScores
from ..core.loading import load
from ..core.program import Program
from ..engine.settings import Settings
from ..engine.trace import Trace
from . import assets
from . import report as report
from .controls import P, T
from .lookahead import lookahead
from .panels import Methods, cursor
from .registry import COMMANDS, QUERIES, TRAITS
from .session import Session, explain

THEMES = ("auto", "light", "dark")
LEAST_HEIGHT = 320
_DRAWN = (*TRAITS, "scene", "state")

_SETTERS: dict[str, Callable[[Session, Any], None]] = {
    "position": cursor.seek,
    "current": cursor.goto,
    "row": Session.choose_row,
    "selected": Session.reveal,
    "precision": Session.set_mode,
    "function": Session.choose_function,
    "pins": Session.set_pins,
}


class Debugger(Methods, anywidget.AnyWidget):
    """A program being stepped through. `gt.debug` makes one. Each trait can be observed, linked and assigned."""

    position = traitlets.Int(help="How many ops have been evaluated.")
    current = traitlets.Unicode(None, allow_none=True, help="The op that was evaluated last.")
    row = traitlets.Any(0, help="The chosen candidate's position. Its id may be assigned too.")
    selected = traitlets.Unicode(None, allow_none=True, help="The inspected value; None follows the cursor.")
    precision = traitlets.Unicode("declared", help='"declared", "fp32", or "both" to see them side by side.')
    function = traitlets.Unicode(help="Which of the file's functions is open.")
    pins = traitlets.Any((), help="The values that were added to the sub-score table.")
    theme = traitlets.Enum(THEMES, "auto").tag(sync=True)
    height = traitlets.Int(700, min=LEAST_HEIGHT, help="In pixels.").tag(sync=True)

    def __init__(self, session: Session, **options: Any) -> None:
        self._open_session: Session | None = session
        self._announced = self._public()
        # JupyterLab delivers a view's messages on a thread of their own, even while a cell runs.
        self._lock = threading.RLock()
        self._esm, self._css = assets.module(assets.STATIC / "widget.js"), assets.stylesheet()
        self.add_traits(**{f"_{name}": traitlets.Any().tag(sync=True) for name in _DRAWN})
        drawn = {f"_{name}": value for name, value in session.traits().items()}
        super().__init__(**drawn, **self._announced, **options)
        self.on_msg(self._receive)

    @property
    def program(self) -> Program:
        return self._session.program

    @property
    def trace(self) -> Trace:
        """The values so far."""
        return self._session.trace

    def close(self) -> None:
        """Remove every view, and let go of the program and its values."""
        super().close()
        self._open_session = None
        self._trait_values.update({f"_{name}": None for name in _DRAWN})

    def __repr__(self) -> str:
        if self._open_session is None:
            return "Debugger (closed)"
        total = self._session.stepper.total
        parts = [
            f"Debugger of {self.program.name} at step {self.position}{'' if total is None else f' of {total}'}",
            self.current and f"after {self.current}",
            self._session.inputs.sampled and "on sample inputs",
        ]
        return ", ".join(part for part in parts if part)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """The widget, and a picture for readers with no kernel, such as GitHub."""
        bundle = super()._repr_mimebundle_(**options)
        if bundle is None or self._open_session is None:
            return {"text/plain": repr(self)}
        with self._lock:
            session = self._session
            bundle[0]["image/svg+xml"] = session.graph.svg(session.trace, session.row, session.overlay)
        return bundle

    @property
    def _session(self) -> Session:
        if self._open_session is None:
            raise InputError("This debugger is closed. Open another with gt.debug.")
        return self._open_session

    def _do(self, change: Callable[Concatenate[Session, P], T], *args: P.args, **options: P.kwargs) -> T:
        try:
            with self._changing() as session:
                earlier = session.job
                result = change(session, *args, **options)
                # Work that a view started is that view's to go on with.
                started = None if session.job is earlier else session.job
            while started is not None and session.job is started:
                time.sleep(0.001)  # A waiting Pause gets the lock.
                with self._changing():
                    session.resume()
        except KeyboardInterrupt:
            with self._changing() as session:
                session.stop()
            raise
        return result

    @traitlets.validate(*_SETTERS)
    def _assign(self, proposal: Any) -> Any:
        name, value = proposal.trait.name, proposal.value
        if type(value) is not type(known := self._public()[name]) or value != known:
            self._do(_SETTERS[name], value)
        return self._public()[name]

    def _public(self) -> dict[str, Any]:
        session = self._session
        return {
            "position": session.stepper.position,
            "current": session.current,
            "row": session.row,
            "selected": session.selected,
            "precision": session.mode,
            "function": session.program.function,
            "pins": session.pins,
        }

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Session]:
        with self._lock:
            self._session.error = ""
            try:
                yield self._session
            finally:
                self._paint()
                self._announce()

    def _paint(self, sender: Any = None) -> None:
        traits = self._session.traits()
        traits["state"]["ack"] = sender
        with self.hold_sync():
            for name, value in traits.items():
                setattr(self, f"_{name}", value)

    def _announce(self) -> None:
        """Set the public traits together, so that an observer of one sees the others' new values too."""
        before, self._announced = self._announced, self._public()
        with self.hold_trait_notifications():
            for name, value in self._announced.items():
                if value != before[name]:
                    setattr(self, name, value)

    def _receive(self, _: Any, message: dict[str, Any], __: Any) -> None:
        sender = {"view": message["view"], "id": message["id"]}
        with self._lock:
            if "query" in message:
                self.send(sender | self._answer(message["query"], message["args"]))
                return
            session = self._session
            session.error = ""
            if failure := _failure_of(lambda: COMMANDS[message["command"]](session, **message["args"])):
                session.error = failure
            self._paint(sender)
            if failure := _failure_of(self._announce):
                session.error = f"One of your observers failed. {failure}"
                self._paint()
            _failure_of(self._look_ahead)

    def _look_ahead(self) -> None:
        """Only a shortcut: if it fails, the view waits for the real step, which reports the failure."""
        shown = {name: getattr(self, f"_{name}") for name in _DRAWN}
        if moves := lookahead(self._session, shown):
            self.send({"ahead": moves, "rev": shown["state"]["rev"]})

    def _answer(self, kind: str, args: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"data": QUERIES[kind](self._session, **args)}
        except (Exception, KeyboardInterrupt) as error:
            return {"error": explain(error)}


def _failure_of(work: Callable[[], Any]) -> str:
    """What is raised while a view's message is handled would never reach the notebook, so the view shows it."""
    try:
        work()
    except (Exception, KeyboardInterrupt) as error:
        return explain(error)
    return ""


@collector_paused()
def debug(
    program: Any,
    inputs: Any = None,
    *,
    precision: str = "declared",
    overrides: Mapping[str, Any] | None = None,
    keep_fp32: Iterable[str] = (),
    seed: int = 0,
    function: str | None = None,
    dialect: str | None = None,
    sub_scores: SubScores = None,
    score: str | None = None,
    theme: str = "auto",
    height: int = 700,
) -> Debugger:
    """Open a Program, or anything that `gt.load` opens, in the debugger. Nothing is evaluated until you step.

    With no `inputs` it makes seeded sample ones. The other options are those of `gt.run` and `gt.load`.
    """
    if theme not in THEMES:
        raise InputError(f'theme is "auto", "light" or "dark", not {theme!r}.')
    if not isinstance(height, int) or height < LEAST_HEIGHT:
        raise InputError(f"height is a whole number of pixels from {LEAST_HEIGHT} up, not {height!r}.")
    program = load(program, function=function, dialect=dialect, sub_scores=sub_scores, score=score)
    session = Session(program, inputs, Settings.read(program, "declared", overrides, keep_fp32, seed))
    session.set_mode(precision)
    return Debugger(session, theme=theme, height=height)
