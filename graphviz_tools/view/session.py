"""All that a debugger knows: one cursor, one row and one selection over a run. It needs no widget and no browser."""

import dataclasses
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from ..analysis.scores import candidate_count
from ..core.errors import Error, InputError
from ..core.findings import Finding
from ..core.inputs import Inputs
from ..core.program import Program
from ..engine.execution import Execution
from ..engine.settings import Settings
from ..engine.stepper import Stepper
from ..engine.trace import Trace
from ..tables import inputs_or_samples, sample_inputs
from .graph import GraphModel, Overlay
from .registry import STATE_PARTS, TRAITS

T = TypeVar("T")

MODES = ("declared", "fp32", "both")
SLICE_SECONDS = 0.15


@dataclass
class Job:
    """Long work, done in slices so that a view can show its progress and stop it."""

    title: str
    work: Iterator[float | None]
    """Yields wherever it can pause, with the share that is done if it knows."""
    done: float | None = None


class Session:
    def __init__(self, program: Program, given: Any, settings: Settings) -> None:
        """`given` is any kind of inputs, or None for samples."""
        self.rev = 0
        """Counts changes. A view compares it to tell that its data is old."""
        self.mode = settings.precision
        """A precision, or "both" for the declared one with fp32 beside it."""
        self.error = ""
        """Why the last command failed."""
        self.tab: tuple[str, int] | None = None
        """The tab that Python last asked the views to show, and when."""
        self._given = given
        self._drawn: dict[str, Any] = {}
        self.open(program, inputs_or_samples(program, given, settings.seed), settings)

    @classmethod
    def replaying(cls, trace: Trace) -> "Session":
        """A session at a trace's position, which shares the values that the trace has."""
        session = cls(trace.program, trace.inputs, trace.execution.settings)
        session.stepper.execution = session.stepper.unedited = trace.execution
        session.stepper.position = trace.position
        return session

    def open(self, program: Program, inputs: Inputs, settings: Settings) -> None:
        """Start afresh on a program."""
        self.stepper = Stepper(program, inputs, settings)
        self.program = program
        self.row = 0
        self.selected: str | None = None
        """The value that a click chose; None while the inspector follows the cursor."""
        self.pins: tuple[str, ...] = ()
        self.overlay: Overlay | None = None
        self.added_findings: tuple[Finding, ...] = ()
        """Those of an audit or a comparison, listed beside the run's own."""
        self.job: Job | None = None
        self._parts: dict[Callable[..., Any], Any] = {}
        self._memos: dict[str, tuple[object, Any]] = {}
        self._draw()

    @property
    def inputs(self) -> Inputs:
        return self.stepper.execution.inputs

    @property
    def trace(self) -> Trace:
        return self.stepper.trace

    @property
    def current(self) -> str | None:
        op = self.stepper.op
        return None if op is None else op.name

    @property
    def subject(self) -> str | None:
        """The value that the inspector shows."""
        return self.selected or self.current

    @property
    def candidate(self) -> int:
        """The chosen row among the results, which may have fewer rows than the inputs."""
        return min(self.row, candidate_count(self.trace) - 1)

    @property
    def baseline(self) -> Trace | None:
        """The run that values are set beside, at the cursor: the one without edits, or else fp32 in mode "both"."""
        stepper = self.stepper
        if stepper.edits:
            other = Trace(stepper.unedited, 0)
        elif self.mode == "both":
            other = self.memo("fp32", stepper.execution, self._fp32_start)
        else:
            return None
        return other.at(float("inf") if self.trace.finished else stepper.position)

    @property
    def baseline_name(self) -> str:
        return "was" if self.stepper.edits else "fp32"

    def part(self, make: Callable[["Session"], T]) -> T:
        """The one object that `make` builds for this program: where a panel keeps what it must remember."""
        if make not in self._parts:
            self._parts[make] = make(self)
        return cast(T, self._parts[make])

    def memo(self, name: str, key: object, compute: Callable[[], T]) -> T:
        """`compute()`, kept under `name` for as long as `key` stays the same."""
        if name not in self._memos or self._memos[name][0] != key:
            self._memos[name] = (key, compute())
        return cast(T, self._memos[name][1])

    def select(self, name: str | None) -> None:
        self.selected = None if name is None else self.program.resolve(name)

    def reveal(self, name: str | None) -> None:
        """Select a value, and open whatever hides it."""
        self.select(name)
        if name is not None:
            self.redraw(self.graph.reveal(self.program.node(name)))

    def show_tab(self, tab: str) -> None:
        self.tab = (tab, self.rev)

    def choose_row(self, row: Any) -> None:
        """`row` is a position, or a candidate's id."""
        ids, count = self.inputs.ids or (), max(self.inputs.rows or 1, candidate_count(self.trace))
        if not hasattr(row, "__index__") and row in ids:
            self.row = ids.index(row)
        elif hasattr(row, "__index__") and -count <= row < count:
            self.row = int(row) % count
        else:
            raise InputError(f"There is no row {row!r}. Give a candidate's id, or a position from 0 to {count - 1}.")

    def set_mode(self, mode: str) -> None:
        if mode not in MODES:
            raise InputError(f'precision is "declared", "fp32" or "both", not {mode!r}.')
        precision = "fp32" if mode == "fp32" else "declared"
        if precision != self.trace.precision:
            self.stepper.restart(precision=precision)
        self.mode = mode

    def choose_function(self, function: str) -> None:
        """Open another function of the file, with samples if the user's inputs do not fit it."""
        program = self.program.reopen(function)
        settings = Settings(self.trace.precision, seed=self.stepper.execution.settings.seed)
        try:
            inputs = inputs_or_samples(program, self._given, settings.seed)
        except InputError as error:
            inputs = sample_inputs(program, settings.seed)
            self.error = f"{function} runs on samples, because your inputs do not fit it. {error}"
        self.open(program, inputs, settings)

    def load_inputs(self, inputs: Inputs) -> None:
        """Go on at the same step with other inputs."""
        features = self.inputs.features
        self.stepper.restart(inputs)
        self.row = min(self.row, max((inputs.rows or 1) - 1, 0))
        self.overlay = None
        self.added_findings = tuple(finding for finding in self.added_findings if not finding.rows)
        if inputs.features != features:
            self._draw()

    def pin(self, names: Iterable[str]) -> None:
        self.set_pins([*self.pins, *names])

    def set_pins(self, names: Iterable[str]) -> None:
        pins = tuple(dict.fromkeys(map(self.program.resolve, [names] if isinstance(names, str) else names)))
        if without := [name for name in pins if name not in self.program.types]:
            raise InputError(f"{without[0]} has no result to pin.")
        self.pins = pins

    def start(self, title: str, work: Iterator[float | None]) -> None:
        """Begin work that may be long. If it outlasts one slice, the state says so, and `resume` goes on with it."""
        self.job = Job(title, work)
        self.resume()

    def resume(self) -> None:
        job, self.job = self.job, None
        deadline = time.monotonic() + SLICE_SECONDS
        for done in job.work if job else ():
            if job and time.monotonic() > deadline:
                self.job, job.done = job, done
                return

    def stop(self) -> None:
        self.job = None

    def redraw(self, changed: bool = True) -> None:
        """Take the graph's scene again, if it has changed."""
        if changed:
            self.scene = self.graph.scene()

    def traits(self) -> dict[str, Any]:
        """All that a view draws from, as JSON."""
        self.rev += 1
        traits = {name: self._drawn_part(name, make) for name, make in TRAITS.items()}
        state = {key: self._drawn_part(f"state.{key}", make) for key, make in STATE_PARTS.items()}
        return traits | {"scene": self.scene, "state": state | {"error": self.error}}

    def _drawn_part(self, key: str, make: Callable[["Session"], Any]) -> Any:
        """A part that fails stays as it last was, and the view says why, so that the others still work."""
        try:
            self._drawn[key] = make(self)
        except Exception as error:
            if key not in self._drawn:
                raise
            self.error = self.error or f"Part of the view ({key}) is out of date. {explain(error)}"
        return self._drawn[key]

    def _fp32_start(self) -> Trace:
        settings = dataclasses.replace(self.stepper.execution.settings, precision="fp32")
        return Trace(Execution(self.program, self.inputs, settings), 0)

    def _draw(self) -> None:
        self.graph = GraphModel(self.program, self.inputs.features)
        self.stepper.passes = self.graph.passes
        self.redraw()


def explain(error: BaseException) -> str:
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
