"""All that a debugger knows: one cursor, one row and one selection over a run. It needs no widget and no browser."""

import dataclasses
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar, cast

from ..core.errors import InputError
from ..core.findings import Finding
from ..core.inputs import Inputs
from ..core.program import Program
from ..engine.execution import Execution
from ..engine.settings import Settings
from ..engine.stepper import Stepper
from ..engine.trace import Trace
from .graph import GraphModel, Overlay
from .registry import STATE_PARTS, TRAITS

T = TypeVar("T")
Job = Callable[[float], bool]
"""Works for about so many seconds, and says whether it is done."""

MODES = ("declared", "fp32", "both")
SLICE_SECONDS = 0.15


class Session:
    def __init__(self, program: Program, inputs: Inputs, settings: Settings) -> None:
        self.rev = 0
        """Counts changes. A view compares it to tell that its data is old."""
        self.mode = settings.precision
        """A precision, or "both" for the declared one with fp32 beside it."""
        self.error = ""
        """Why the last command failed."""
        self.open(program, inputs, settings)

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
        self._memos: dict[str, tuple[Hashable, Any]] = {}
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

    def memo(self, name: str, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, kept under `name` for as long as `key` stays the same."""
        if name not in self._memos or self._memos[name][0] != key:
            self._memos[name] = (key, compute())
        return cast(T, self._memos[name][1])

    def select(self, name: str | None) -> None:
        self.selected = None if name is None else self.program.resolve(name)

    def reveal(self, name: str) -> None:
        """Select a value, and open whatever hides it."""
        self.select(name)
        self.redraw(self.graph.reveal(self.program.node(name)))

    def choose_row(self, row: Any) -> None:
        """`row` is a position, or a candidate's id."""
        ids, count = self.inputs.ids or (), self.inputs.rows or 1
        if isinstance(row, str) and row in ids:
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

    def load_inputs(self, inputs: Inputs) -> None:
        """Go on at the same step with other inputs."""
        features = self.inputs.features
        self.stepper.restart(inputs)
        self.row = min(self.row, max((inputs.rows or 1) - 1, 0))
        self.overlay = None
        if inputs.features != features:
            self._draw()

    def pin(self, names: Iterable[str]) -> None:
        self.pins = tuple(dict.fromkeys([*self.pins, *map(self.program.resolve, names)]))

    def start(self, job: Job) -> None:
        """Begin work that may be long. If it outlasts one slice, the state says so, and `resume` goes on with it."""
        self.job = job
        self.resume()

    def resume(self) -> None:
        job, self.job = self.job, None
        if job is not None and not job(SLICE_SECONDS):
            self.job = job

    def redraw(self, changed: bool = True) -> None:
        """Take the graph's scene again, if it has changed."""
        if changed:
            self.scene = self.graph.scene()

    def traits(self) -> dict[str, Any]:
        """All that a view draws from, as JSON."""
        self.rev += 1
        state = {key: part(self) for key, part in STATE_PARTS.items()}
        return {name: make(self) for name, make in TRAITS.items()} | {"scene": self.scene, "state": state}

    def _fp32_start(self) -> Trace:
        settings = dataclasses.replace(self.stepper.execution.settings, precision="fp32")
        return Trace(Execution(self.program, self.inputs, settings), 0)

    def _draw(self) -> None:
        self.graph = GraphModel(self.program, self.inputs.features)
        self.stepper.passes = self.graph.passes
        self.redraw()
