"""The widget: thin glue between a session, its views in the browser, and the user's Python."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import anywidget
import traitlets

from ..core.errors import Error, InputError
from ..core.labels import SubScores
from ..core.program import Program
from ..dialects import load
from ..engine.settings import Settings
from ..engine.trace import Trace
from ..tables import read_inputs, sample_inputs
from . import assets
from .panels import cursor
from .registry import COMMANDS, QUERIES, TRAITS
from .session import Session

THEMES = ("auto", "light", "dark")


class Debugger(anywidget.AnyWidget):
    """A program being stepped through. `gt.debug` makes one."""

    position = traitlets.Int(help="How many ops have been evaluated.")
    current = traitlets.Unicode(None, allow_none=True, help="The op that was evaluated last.")
    row = traitlets.Any(0, help="The chosen candidate's position. Its id may be assigned too.")
    selected = traitlets.Unicode(None, allow_none=True, help="The inspected value; None follows the cursor.")
    precision = traitlets.Unicode("declared", help='"declared", "fp32", or "both" to see them side by side.')
    theme = traitlets.Enum(THEMES, "auto").tag(sync=True)
    height = traitlets.Int(680, min=320, help="In pixels.").tag(sync=True)

    def __init__(self, session: Session, **options: Any) -> None:
        self._session = session
        # JupyterLab delivers a view's messages on a thread of their own, even while a cell runs.
        self._lock = threading.RLock()
        self._esm, self._css = assets.module(assets.STATIC / "widget.js"), assets.stylesheet()
        self.add_traits(**{name: traitlets.Any().tag(sync=True) for name in (*TRAITS, "scene", "state")})
        super().__init__(**session.traits(), **self._public(), **options)
        self.on_msg(self._receive)

    @property
    def program(self) -> Program:
        return self._session.program

    @property
    def trace(self) -> Trace:
        """The values so far."""
        return self._session.trace

    def step(self, over: bool = False) -> None:
        """Evaluate the next op. With `over`, pass a closed fold in one go."""
        self._do(cursor.step, over)

    def back(self, over: bool = False) -> None:
        self._do(cursor.back, over)

    def run(self) -> None:
        """Go on to just after the next breakpoint's op, or to the end."""
        self._do(cursor.run)

    def goto(self, name: str) -> None:
        """Move to just after the op that computes a value."""
        self._do(cursor.goto, name)

    def _do(self, change: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """Apply a change from Python, and finish whatever long work it starts."""
        with self._changing() as session:
            session.job = None
            result = change(session, *args, **options)
        while self._session.job is not None:
            with self._changing() as session:
                session.resume()
        return result

    @contextlib.contextmanager
    def _changing(self, ack: Any = None) -> Iterator[Session]:
        with self._lock:
            self._session.error = ""
            try:
                yield self._session
            finally:
                self._publish(ack)

    def _publish(self, ack: Any = None) -> None:
        traits = self._session.traits()
        traits["state"]["ack"] = ack
        with self.hold_sync():
            for name, value in traits.items():
                setattr(self, name, value)
        with self.hold_trait_notifications():
            for name, value in self._public().items():
                setattr(self, name, value)

    def _public(self) -> dict[str, Any]:
        session = self._session
        return {
            "position": session.stepper.position,
            "current": session.current,
            "row": session.row,
            "selected": session.selected,
            "precision": session.mode,
        }

    def _receive(self, _: Any, message: dict[str, Any], __: Any) -> None:
        sender = {"view": message["view"], "id": message["id"]}
        if "query" in message:
            try:
                with self._lock:
                    self.send(sender | {"data": QUERIES[message["query"]](self._session, **message["args"])})
            except (Exception, KeyboardInterrupt) as error:
                self.send(sender | {"error": _explain(error)})
            return
        with self._changing(sender) as session:
            try:
                COMMANDS[message["command"]](session, **message["args"])
            except (Exception, KeyboardInterrupt) as error:
                session.error = _explain(error)


def _explain(error: BaseException) -> str:
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"


def debug(
    program: Any,
    inputs: Any = None,
    *,
    precision: str = "declared",
    overrides: Mapping[str, Any] | None = None,
    function: str | None = None,
    sub_scores: SubScores = None,
    score: str | None = None,
    seed: int = 0,
    theme: str = "auto",
    height: int = 680,
) -> Debugger:
    """Open a Program, or anything that `gt.load` opens, in the debugger. Nothing is evaluated until you step."""
    if theme not in THEMES:
        raise InputError(f'theme is "auto", "light" or "dark", not {theme!r}.')
    program = load(program, function=function, sub_scores=sub_scores, score=score)
    settings = Settings.read(program, "declared", overrides, seed=seed)
    session = Session(
        program, sample_inputs(program, seed) if inputs is None else read_inputs(program, inputs), settings
    )
    session.set_mode(precision)
    return Debugger(session, theme=theme, height=height)
