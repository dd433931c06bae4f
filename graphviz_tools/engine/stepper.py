"""A cursor over a run, with breakpoints and edits. It needs no widget and no browser."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import EvalError, InputError, UnknownNameError, did_you_mean
from ..core.inputs import Inputs
from ..core.ops import Op
from ..core.program import Program
from .execution import Execution
from .overrides import Override, read_override
from .settings import Settings
from .trace import Trace

Stop = Callable[[Trace, Op], bool]
"""Says whether to stop after the op that ends a trace."""


@dataclass(frozen=True)
class Breakpoint:
    node: str | None = None
    op_type: str | None = None
    """With neither a node nor a type, it is on every op."""
    when: Callable[[Any], Any] | None = None

    def covers(self, op: Op) -> bool:
        return self.node in (None, op.name) and self.op_type in (None, op.type)

    def fires(self, trace: Trace, op: Op) -> bool:
        if not self.covers(op) or self.when is None:
            return self.covers(op)
        value = trace.peek(op.name)
        return value is not None and bool(
            np.any(self.when(np.array(value) if isinstance(value, np.ndarray) else value))
        )


@dataclass(frozen=True)
class Edit:
    """One what-if: a value or cell replaced, or nodes kept in fp32."""

    name: str | None = None
    override: Override | None = None
    keep_fp32: frozenset[str] = frozenset()


class Stepper:
    def __init__(self, program: Program, inputs: Inputs, settings: Settings) -> None:
        self.program = program
        self.position = 0
        self.breakpoints: list[Breakpoint] = []
        self.edits: list[Edit] = []
        self.open_folds: set[str] = set()
        self.passes: Callable[[Op], bool] = self.is_inside_closed_fold
        """Whether stepping over goes on after an op."""
        self._settings = settings
        self.execution = self.unedited = Execution(program, inputs, settings)
        """`unedited` is the same run without `edits`, to compare with."""

    @property
    def trace(self) -> Trace:
        return Trace(self.execution, self.position)

    @property
    def op(self) -> Op | None:
        """The op that was just evaluated."""
        return self.execution.record.steps[self.position - 1] if self.position else None

    @property
    def turn(self) -> tuple[int, ...]:
        return self.execution.record.turns.get(self.position, ())

    @property
    def total(self) -> int | None:
        """The number of steps in the run; None while branches or loops leave it open."""
        if self.execution.finished:
            return len(self.execution.record.steps)
        return None if self.program.owners else len(self.program.steps_of(self.program.body))

    def is_inside_closed_fold(self, op: Op) -> bool:
        fold = self.program.fold_of.get(op.name)
        return fold is not None and fold.op.name != op.name and fold.op.name not in self.open_folds

    def seek(self, position: float) -> None:
        self.position = self.execution.advance(max(position, 0))

    def step(self, over: bool = False) -> None:
        self._forward(lambda trace, op: not (over and self.passes(op)))

    def back(self, over: bool = False) -> None:
        self.seek(self.position - 1)
        while over and (op := self.op) is not None and self.passes(op):
            self.position -= 1

    def run(self, until: Stop | None = None, seconds: float = math.inf) -> bool:
        """Move at least one op, and stop after a breakpoint's op, where `until` says so, or at the end.

        Gives False if `seconds` ran out first, so that a caller can let a user in and then go on.
        """

        def stops(trace: Trace, op: Op) -> bool:
            return any(each.fires(trace, op) for each in self.breakpoints) or (until is not None and until(trace, op))

        return self._forward(stops, time.monotonic() + seconds)

    def goto(self, name: str) -> None:
        """Move to just after a value's op. In a loop that is its next turn, or else its last."""
        node = self.program.node(name)
        if node in self.program.constants or node in self.program.body.params:
            self.position = 0
            return
        positions = self.execution.record.positions
        if node in self.program.owners or node not in positions:
            while not self.execution.finished and positions.get(node, [0])[-1] <= self.position:
                self.execution.advance(len(self.execution.record.steps) + 1)
        if node not in positions:
            raise EvalError(f"{node} is never computed for these inputs: its block does not run.", "pending")
        self.seek(next((at for at in positions[node] if at > self.position), positions[node][-1]))

    def break_at(self, target: str | None = None, when: Callable[[Any], Any] | None = None) -> Breakpoint:
        """`target` is a value's name, a label or an op type; None means every op."""
        if when is not None and not callable(when):
            raise InputError("when= is a function of the op's result, such as `lambda value: value > 10`.")
        if target is None:
            added = Breakpoint(when=when)
        elif self._names_value(target):
            added = Breakpoint(node=self._steppable(target), when=when)
        else:
            added = Breakpoint(op_type=self._op_type(target), when=when)
        if added not in self.breakpoints:
            self.breakpoints.append(added)
        return added

    def edit(self, name: str, value: Any, index: tuple[int, ...] | None = None) -> None:
        """Replace a value or one cell. Editing the same thing again replaces the last edit, as a slider needs."""
        name = self.program.resolve(name)
        override = read_override(self.program, name, value if index is None else {index: value})
        cells = override.cells.keys()
        earlier = [
            each
            for each in self.edits
            if not (each.name == name and each.override and each.override.cells.keys() == cells)
        ]
        self._apply([*earlier, Edit(name, override)])

    def keep_fp32(self, names: Iterable[str]) -> None:
        self._apply([*self.edits, Edit(keep_fp32=Settings.read(self.program, keep_fp32=names).keep_fp32)])

    def undo(self, index: int | None = -1) -> None:
        """Take back one edit, by default the last, or with None all of them."""
        edits = [] if index is None else list(self.edits)
        if edits and index is not None:
            del edits[index]
        self._apply(edits)

    def restart(self, inputs: Inputs | None = None, precision: str | None = None) -> None:
        """Go on at the same position with other inputs or another precision. New inputs drop the edits."""
        precision = Settings.read(self.program, precision or self._settings.precision).precision
        settings = dataclasses.replace(self._settings, precision=precision)
        self.unedited = Execution(self.program, self.execution.inputs if inputs is None else inputs, settings)
        self._settings = settings
        self._apply(self.edits if inputs is None else [])

    def _apply(self, edits: list[Edit]) -> None:
        overrides, kept = dict(self._settings.overrides), self._settings.keep_fp32
        for edit in edits:
            kept |= edit.keep_fp32
            if edit.name is not None and edit.override is not None:
                overrides[edit.name] = (
                    overrides[edit.name].then(edit.override) if edit.name in overrides else edit.override
                )
        settings = dataclasses.replace(self._settings, overrides=overrides, keep_fp32=kept)
        was_at_end = self.position > 0 and self.trace.finished
        previous = self.execution if self.execution.inputs is self.unedited.inputs else self.unedited
        execution = Execution(self.program, self.unedited.inputs, settings, previous) if edits else self.unedited
        position = execution.advance(math.inf if was_at_end else self.position)
        execution.check_overrides()
        self.execution, self.edits, self.position = execution, edits, position

    def _forward(self, stops: Stop, deadline: float = math.inf) -> bool:
        while self.execution.advance(self.position + 1) > self.position:
            self.position += 1
            if stops(self.trace, self.execution.record.steps[self.position - 1]):
                break
            if time.monotonic() > deadline:
                return self.trace.finished
        return True

    def _names_value(self, target: str) -> bool:
        # A shown name such as "relu" (for relu_cast_fp16) is a convenience, and yields to the op type.
        is_exact = target in self.program.types or target in self.program.ops or target in self.program.labels.values()
        return is_exact or (self.program.knows(target) and all(op.type != target for op in self.program.ops.values()))

    def _steppable(self, name: str) -> str:
        node = self.program.node(name)
        if node not in self.program.ops or node in self.program.constants:
            raise InputError(f"{name} is an input or a constant, so it is never a step. Break at an op that reads it.")
        return node

    def _op_type(self, target: str) -> str:
        ops = self.program.ops.values()
        spelled = {form.lower(): op.type for op in ops for form in (op.kind, op.type)} | {
            op.type: op.type for op in ops
        }
        if found := spelled.get(target) or spelled.get(target.lower()):
            return found
        hint = did_you_mean(target, [*self.program.labels.values(), *{op.type for op in ops}, *self.program.types])
        raise UnknownNameError(f"{self.program.name} has no value, label or op type named {target!r}.{hint}")
