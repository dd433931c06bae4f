"""The interpreter loop. Runs, stepping, what-if and audits are all this loop, advanced more or less far."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.definitions import OpDef
from ..core.errors import EvalError, InputError
from ..core.findings import Finding
from ..core.inputs import Inputs
from ..core.limits import limits
from ..core.numbers import WIDER, round_to, widen
from ..core.ops import Op
from ..core.program import Program
from ..core.sites import Call
from ..core.types import OBJECT
from .memory import Memory
from .overrides import MISFIT
from .plans import Plan, Plans, check_broadcast
from .record import Place, Record
from .results import Conformer, Reports, explained
from .schedule import Schedule, Turn, Visit
from .settings import Settings

_FEW_CELLS = 64
"""A run keeps constants of up to this size itself. Larger ones come under the memory budget."""


class Execution:
    """One run, evaluated as far as anyone has asked. With `previous`, what the new settings leave alone is reused."""

    def __init__(
        self, program: Program, inputs: Inputs, settings: Settings, previous: "Execution | None" = None
    ) -> None:
        self.program, self.inputs, self.settings = program, inputs, settings
        self.record = Record(program)
        self.memory = Memory(program)
        self.reports: dict[int, list[Finding]] = {}
        """What ops reported, by position."""
        self.evaluated = 0
        """How many steps were computed rather than reused."""
        self.definitions: dict[Op, OpDef] = {} if previous is None else previous.definitions
        """Those that replace the dialect's, for ops that must be run a batch at a time."""
        if inputs.batched and previous is None:
            from .rows import batched_definitions  # It makes trial runs, and so imports this module.

            self.definitions = batched_definitions(program, inputs)
        self.plans = Plans(program, settings, self.definitions)
        self._given: dict[str, Any] = {}
        self._conformer = Conformer(is_batched=bool(inputs.batched))
        self.edited = program.downstream(map(program.node, settings.overrides))
        """The nodes that overrides can change."""
        self.memory.at_hand.update(self.plans.constants if self.edited.isdisjoint(program.constants) else ())
        self._reusable = {} if previous is None else self._reusable_from(previous)
        self._special = {*self._reusable, *(program.producers.get(name) for name in settings.overrides)}
        """Ops that are reused or overridden, and so not simply evaluated."""
        self._visits: Iterator[Visit] = iter(Schedule(self))
        self._last = next(reversed(program.steps_of(program.body)), None)

    @property
    def finished(self) -> bool:
        steps = self.record.steps
        return (steps[-1] if steps else None) is self._last

    def advance(self, position: float = math.inf) -> int:
        """Evaluate up to `position`, or to the end. Gives the position that was reached."""
        steps = self.record.steps
        reached = len(steps)
        if reached < position:
            try:
                with np.errstate(all="ignore"):
                    for op, turn in self._visits:
                        reached += 1
                        if turn or op in self._special or not self._step_quickly(self.plans[op], reached):
                            self._step(op, turn, reached)
                        steps.append(op)
                        if reached >= position:
                            break
            except BaseException:
                # An interrupt may have ended the generator, or left an op half done.
                self._visits = itertools.islice(Schedule(self), len(steps), None)
                raise
        return int(min(position, reached))

    def value(self, name: str, position: int) -> Any:
        """The value that `name` had at `position`. It is shared: do not change it."""
        place = self.record.place(name, position)
        if place is None:
            raise EvalError(f"{name} has not been computed at step {position}.", "pending")
        if (value := self.memory.held.get(place)) is not None:
            return value
        place = self.record.root(place)
        if failure := self.record.failures.get(place):
            raise EvalError(str(failure), failure.kind, failure.op)
        if place[1] == 0 or place[0] not in self.program.producers:
            return self._given_value(place)
        if place not in self.memory.held:
            self._recompute(place)
        return self.memory.held[place]

    def check_overrides(self) -> None:
        """Refuse an override that does not fit its value, among those that the run has reached."""
        for name in self.settings.overrides:
            try:
                self.value(name, len(self.record.steps))
            except EvalError as error:
                if error.kind == MISFIT:
                    raise InputError(str(error)) from None

    def call(self, op: Op, position: int) -> Call:
        """`op`, or a fold's stand-in, with the operands that it had when it ran at `position`."""
        plan = self.plans[op]
        args = plan.arguments(lambda name: self.value(name, position), lambda name: self._wide(name, position))
        turn = self.record.turns.get(position, ())
        return Call(self.program, op, plan.definition, args, turn, self.settings.seed, self.inputs)

    def bind(self, name: str, position: int, source: Place) -> None:
        """Give a block's argument its value."""
        self.record.appear(name, position)
        if name not in self.settings.overrides:
            self.record.pass_on(name, position, source)
        else:
            self.record.literals[name, position] = self._overridden(name, self.value(*source))

    def fail(self, op: Op, position: int, error: Exception) -> None:
        """Mark an op's results as not computed. An error from further up keeps its own root."""
        failure = explained(self.program, op, error)
        for name in op.results or (op.name,):
            self.record.failures[name, position] = failure

    def _step_quickly(self, plan: Plan, position: int) -> bool:
        """All that `_step` does for an ordinary op that goes well, with no layers between. False leaves it to that."""
        function, memory = plan.function, self.memory
        if function is None or plan.cells > limits.tensor_cells:
            return False
        at_hand, args = memory.at_hand, plan.fixed.copy()
        try:
            for param, name in plan.plain:
                args[param] = at_hand[name] if name in at_hand else self._fetch(name, position)
            for param, name in plan.narrow:
                args[param] = widen(at_hand[name]) if name in at_hand else self._fetch(name, position, wide=True)
            value = function(**args)
        except Exception:
            return False
        name, dtype = plan.op.name, plan.dtypes[0]
        if type(value) is not np.ndarray or value.shape != plan.usual_shape or value.dtype is not plan.usual_dtype:
            self._compute(plan.op, position, value if isinstance(value, tuple) else (value,))
        else:
            value = value if value.dtype is dtype else round_to(value, dtype)
            memory.held[name, position] = at_hand[name] = value
            memory.bytes += value.nbytes
        self.record.positions[name] = [position]
        self.evaluated += 1
        if memory.bytes + memory.weights.bytes > limits.memory_bytes:
            memory.trim(position)
        return True

    def _fetch(self, name: str, position: int, wide: bool = False) -> Any:
        is_constant = name in self.program.constants
        if is_constant and (self.program.types[name].cells or 0) > _FEW_CELLS:
            return self._wide(name, position) if wide else self.value(name, position)
        value = self.memory.at_hand[name] = self._given_value((name, 0)) if is_constant else self.value(name, position)
        if is_constant and not self._is_edited(name):
            self.plans.constants[name] = value
        return widen(value) if wide else value

    def _step(self, op: Op, turn: Turn, position: int) -> None:
        record = self.record
        if turn:
            record.turns[position] = turn
        if (reused := self._reusable.pop(op, None) if self._reusable else None) is not None:
            results, self.reports[position] = reused
            for name, value in zip(op.results, results, strict=True):
                self.memory.hold((name, position), value)
        else:
            self._compute(op, position)
            self.evaluated += 1
        for name in op.results or (op.name,):
            record.appear(name, position)
        self.memory.trim(position)

    def _compute(self, op: Op, position: int, results: tuple[Any, ...] | None = None) -> None:
        """Evaluate one op, unless its `results` are in hand, and hold them or record why there are none."""
        plan, overrides, record = self.plans[op], self.settings.overrides, self.record
        replaced = [name for name in op.results if name in overrides] if overrides else ()
        # Where the number of rows is open, the op still runs, to show whether the override has that many.
        is_supplied = (
            replaced
            and not self.inputs.batched
            and all(
                name in overrides and overrides[name].stands_alone(type_) and type_.cells is not None
                for name, type_ in zip(op.results, op.types, strict=True)
            )
        )
        is_handed_on = plan.definition.is_control_flow or (op.name, position) in record.passed
        if not is_supplied and not is_handed_on:
            try:
                for name, value in zip(op.results, self._evaluate(plan, position, results), strict=True):
                    self.memory.hold((name, position), value)
            except Exception as error:  # One op's failure, whatever it is, must not end the run.
                self.fail(op, position, error)
        for name in replaced:
            self._override(op, (name, position))

    def _evaluate(self, plan: Plan, position: int, results: tuple[Any, ...] | None) -> list[Any]:
        reports: Reports = []
        if results is None:
            if plan.cells > limits.tensor_cells:
                plan.check_size()
            call = self.call(plan.op, position)
            if plan.spreads:
                check_broadcast(call)
            results, reports = plan.definition.apply(call), call.reports
        conformed = self._conformer.conform(plan, results, reports)
        if reports and position not in self.reports:
            self.reports[position] = [
                Finding(kind, plan.op.name, message, "error" if kind == "invalid" else "warning")
                for kind, message in reports
            ]
        return conformed

    def _override(self, op: Op, place: Place) -> None:
        name, record = place[0], self.record
        root = record.root(place)
        failure = record.failures.get(root)
        if failure is not None and self.settings.overrides[name].whole is None:
            return
        computed = self.memory.held.get(place) if root == place or failure else self.value(*root)
        record.passed.pop(place, None)
        record.failures.pop(place, None)
        try:
            self.memory.hold(place, self._overridden(name, computed))
        except EvalError as error:
            self.memory.held.pop(place, None)
            record.failures[place] = explained(self.program, op, error)

    def _overridden(self, name: str, computed: Any) -> Any:
        override, type_ = self.settings.overrides[name].lined_up(self.inputs), self.program.types[name]
        override.check_rows(name, type_, self.inputs, computed)
        with np.errstate(all="ignore"):
            return override.apply(name, type_, self.settings.dtype(self.program, name), computed)

    def _wide(self, name: str, position: int) -> Any:
        if name in self.program.constants and not self._is_edited(name) and self.program.types[name].dtype in WIDER:
            return self.memory.weights.get(name, True, lambda: widen(self._constant(name)))
        return widen(self.value(name, position))

    def _is_edited(self, name: str) -> bool:
        return bool(self.edited) and self.program.node(name) in self.edited

    def _given_value(self, place: Place) -> Any:
        """An input, a constant or a literal."""
        name = place[0]
        if name in self._given:
            return self._given[name]
        if place in self.record.literals:
            return self.record.literals[place]
        type_, dtype = self.program.types[name], self.settings.dtype(self.program, name)
        override = self.settings.overrides.get(name)
        if name in self.program.body.params:
            value = self._input(name)
            value = value if dtype == OBJECT or dtype.kind == "U" else round_to(value, dtype)
        elif override is not None and override.whole is not None:
            value = None
        elif not self._is_edited(name):
            weights = self.memory.weights
            value = (
                self._wide(name, 0) if dtype != type_.dtype else weights.get(name, False, lambda: self._constant(name))
            )
            if (type_.cells or 0) > _FEW_CELLS:
                return value
        else:
            value = round_to(self._constant(name), dtype)
        self._given[name] = value if override is None else self._overridden(name, value)
        return self._given[name]

    def _input(self, name: str) -> Any:
        if name in self.inputs:
            return self.inputs[name]
        if (default := self.program.defaults.get(name)) is not None:
            return self.value(default, 0) if isinstance(default, str) else default.read()
        shape = [size or 0 for size in self.program.types[name].shape or ()]
        limits.check_shape(shape)
        return np.zeros(shape, self.program.types[name].dtype)

    def _constant(self, name: str) -> Any:
        """A constant in its declared type, which no precision changes: what was stored rounded stays rounded."""
        op, dtype = self.program.producers[name], self.program.types[name].dtype
        try:
            with np.errstate(all="ignore"):
                if any(op.reads()):
                    self.plans[op].check_size()
                value = self.plans[op].definition.apply(self.call(op, 0))[op.results.index(name)]
                return value if dtype == OBJECT or dtype.kind == "U" else round_to(np.asarray(value), dtype)
        except Exception as error:
            raise explained(self.program, op, error) from None

    def _recompute(self, wanted: Place) -> None:
        """Bring back a dropped value, from the nearest values that are still held."""
        record, held = self.record, self.memory.held
        positions, stack = {wanted[1]}, [wanted[1]]
        last_needed: dict[Place, float] = {wanted: math.inf}
        while stack:
            position = stack.pop()
            for _, name in record.steps[position - 1].reads():
                place = record.root(record.place(name, position) or (name, 0))
                last_needed[place] = max(position, last_needed.get(place, 0))
                is_dropped = place[0] in self.program.producers and place not in held and place not in record.failures
                if place[1] and is_dropped and place[1] not in positions:
                    positions.add(place[1])
                    stack.append(place[1])
        with np.errstate(all="ignore"):
            for position in sorted(positions):
                self._compute(record.steps[position - 1], position)
                if self.memory.is_over_budget():
                    self.memory.trim(position, {place for place, last in last_needed.items() if last > position})

    def _reusable_from(self, previous: "Execution") -> dict[Op, tuple[list[Any], list[Finding]]]:
        old, new = previous.settings, self.settings
        if (old.precision, old.seed) != (new.precision, new.seed) or previous.inputs is not self.inputs:
            return {}
        names = {*old.overrides, *new.overrides}
        edited = [self.program.node(name) for name in names if old.overrides.get(name) is not new.overrides.get(name)]
        stale = self.program.downstream([*edited, *old.keep_fp32 ^ new.keep_fp32])
        reusable = {op: entry for op, entry in previous._reusable.items() if op.name not in stale}
        for position, op in enumerate(previous.record.steps, 1):
            results = [previous.memory.held.get((name, position)) for name in op.results]
            is_whole = results and all(value is not None for value in results)
            if (
                is_whole
                and op.name not in stale
                and position not in previous.record.turns
                and not op.blocks
                and not op.state
            ):
                reusable[op] = (results, previous.reports.get(position, []))
        return reusable
