"""A trace: the values of a run, as they stood at one position."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ..core.checks import check_op
from ..core.errors import EvalError
from ..core.findings import Finding, Findings, brief, counted, html_table
from ..core.inputs import Inputs
from ..core.numbers import is_numeric, number_text
from ..core.program import Program
from ..core.sites import Call
from ..core.types import Type
from ..core.values import has_unknown
from ..tables import read_inputs
from .execution import Execution
from .headers import misplaced_columns
from .nonfinite import nonfinite_findings, overflowing_inputs
from .record import Passed
from .settings import Settings

_step_findings: weakref.WeakKeyDictionary[Execution, dict[tuple[int, bool], list[Finding]]] = (
    weakref.WeakKeyDictionary()
)


class PendingError(EvalError, KeyError):
    """A value lies past the trace's position. It is a KeyError too, since the trace does not hold it."""

    __str__ = Exception.__str__


class Trace(Mapping[str, Any]):
    """Values by name or label. Reading one that could not be computed raises EvalError with the root cause."""

    def __init__(self, execution: Execution, position: int) -> None:
        self.execution = execution
        self.position = position

    @property
    def program(self) -> Program:
        return self.execution.program

    @property
    def inputs(self) -> Inputs:
        return self.execution.inputs

    @property
    def precision(self) -> str:
        return self.execution.settings.precision

    @property
    def finished(self) -> bool:
        return self.execution.finished and self.position == len(self.execution.record.steps)

    @property
    def outputs(self) -> Mapping[str, Any]:
        return _Selection(self, {name: name for name in self.program.outputs if self.reached(name)})

    @property
    def state(self) -> Mapping[str, Any]:
        """Each state as last written: what to pass to the next run."""
        names = {name: name for name, type_ in self.program.inputs.items() if type_.kind == "state"}
        for op in self.execution.record.steps[: self.position] if names else ():
            if op.state and op.state[0] == "write":
                names[op.state[1]] = op.name
        return _Selection(self, names)

    @cached_property
    def findings(self) -> Findings:
        """What went wrong up to this position."""
        found = [*self.inputs.findings, *misplaced_columns(self.execution, self.position)]
        found += overflowing_inputs(self.execution)
        first_step: dict[tuple[str, str | None], int] = {}
        for position in range(1, self.position + 1):
            for finding in self.findings_at(position):
                # A loop repeats its findings in every turn, and one missing file fails many constants alike.
                cause = finding.message if finding.op in self.program.constants else finding.op
                if first_step.setdefault((finding.kind, cause), position) == position:
                    found.append(finding)
        if self.finished:
            found += self.program.dialect.review(self.program, self.inputs, self.value, self.execution.edited)
        return Findings(map(self.program.placed, found))

    def __getitem__(self, name: str) -> Any:
        value = self.value(name)
        if has_unknown(value):
            name = self.program.resolve(name)
            why = self.program.dialect.why_unknown(self.program, self.inputs, name, self.value)
            raise EvalError(f"{name} is unknown. {why}", "unknown", self.program.node(name))
        return np.array(value) if isinstance(value, np.ndarray) else value

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.program.knows(name) and self.reached(name) and not self.failure(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.program.types if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return any(True for _ in self)

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def value(self, name: str) -> Any:
        """As `trace[name]`, but shared rather than copied, and with unknown cells masked."""
        name = self.program.resolve(name)
        if not self.reached(name) or name not in self.program.types:
            raise PendingError(self._why_pending(name), "pending")
        try:
            return self.execution.value(name, self.position)
        except EvalError as error:
            root = "" if error.op in (None, self.program.node(name)) else f" It needs {error.op}:"
            raise EvalError(f"{name} could not be computed.{root} {error}", error.kind, error.op) from None

    def peek(self, name: str) -> Any:
        """As `value`, but None if it is pending or failed."""
        try:
            return self.value(name)
        except EvalError:
            return None

    def reached(self, name: str) -> bool:
        """Whether a value's op has had its turn, even if it failed."""
        return self.born(name) is not None

    def born(self, name: str) -> int | None:
        """The position at which a value last appeared: 0 for inputs and constants, None if it is pending."""
        place = self.execution.record.place(self.program.resolve(name), self.position)
        return None if place is None else place[1]

    def failure(self, name: str) -> EvalError | None:
        """Why a reached value could not be computed. Its `op` is the root."""
        record = self.execution.record
        place = record.place(self.program.resolve(name), self.position)
        return None if place is None else record.failures.get(record.root(place))

    def at(self, position: float) -> Trace:
        """The same run at another position, evaluating more if need be."""
        return Trace(self.execution, self.execution.advance(max(position, 0)))

    def call(self, name: str, fold: bool = False) -> Call:
        """The op behind a value, with the operands that it had. Read those by name in `trace.at(trace.born(name))`.

        With `fold`, an idiom that ends in that op is given as one op. Ask `passed` first.
        """
        node = self.program.node(name)
        position = self.born(name)
        if position is None:
            raise PendingError(self._why_pending(name), "pending")
        op = self.program.folds[node].op if fold and node in self.program.folds else self.program.ops[node]
        return self.execution.call(op, position)

    def passed(self, name: str) -> Passed | None:
        """Where a value came from, if it is another one handed on by a block, a branch, a loop or a state."""
        return self.execution.record.passed.get((self.program.resolve(name), self.born(name) or 0))

    def findings_at(self, position: int) -> list[Finding]:
        """What went wrong in one step."""
        cache = _step_findings.setdefault(self.execution, {})
        # Only a finished run shows which NaNs are discarded later.
        key = (position, self.execution.finished)
        if key not in cache:
            execution = self.execution
            op = execution.record.steps[position - 1]
            is_supplied = op.name in execution.settings.overrides and not self.at(position).failure(op.name)
            found = [each for each in check_op(self.program, op) if not (is_supplied and each.kind == "unsupported")]
            failure = execution.record.failures.get((op.name, position))
            # A failure is news at its root, unless a check has said it better. A constant has no step of its own.
            if failure and (failure.op in self.program.constants or (failure.op == op.name and not found)):
                found.append(Finding(failure.kind, failure.op, str(failure)))
            explained = any(finding.kind == "invalid" for finding in found)
            found += [
                each for each in execution.reports.get(position, ()) if not (explained and each.kind == "invalid")
            ]
            cache[key] = list(map(self.program.placed, found + nonfinite_findings(execution, position)))
        return cache[key]

    def rerun(self, settings: Settings) -> Trace:
        """A whole run of the same inputs with other settings. Only what they change is evaluated again."""
        execution = Execution(self.program, self.inputs, settings, self.execution)
        return Trace(execution, execution.advance())

    def _why_pending(self, name: str) -> str:
        if name not in self.program.types:
            return f"{name} has no result."
        if self.finished:
            return f"{name} was not computed: its block did not run."
        return f"{name} has not been computed yet at step {self.position}. Step on, or go to it."

    def _summary(self) -> tuple[str, list[tuple[str, str, str]]]:
        rows = "" if self.inputs.rows is None else f", {counted(self.inputs.rows, 'row')}"
        title = f"Trace of {self.program.name}: {counted(self.position, 'step')} in {self.precision} precision{rows}"
        names = list(self.program.watched)
        lines = [(self.program.shown[name], *self._preview(name)) for name in names[:30]]
        return title, lines + [(f"and {len(names) - 30} more", "", "")] * (len(names) > 30)

    def _preview(self, name: str) -> tuple[str, str]:
        value, declared = self.peek(name), str(self.program.types[name])
        if value is None:
            return declared, f"not computed: {self.failure(name)}" if self.reached(name) else "pending"
        if not isinstance(value, np.ndarray):
            return declared, str(value)[:80]
        cells = ("unknown" if cell is np.ma.masked else number_text(cell, 5)[:40] for cell in value.flat[:5])
        return str(Type.of(value)) if is_numeric(value) else declared, ", ".join(cells) + ", …" * (value.size > 5)

    def __repr__(self) -> str:
        title, lines = self._summary()
        return "\n  ".join([title, *(f"{name}: {type_} = {cells}" for name, type_, cells in lines)])

    def _repr_html_(self) -> str:
        title, lines = self._summary()
        return html_table((title, "type", "first cells"), lines)


class _Selection(Mapping[str, Any]):
    """Some of a trace's values, read when asked for."""

    def __init__(self, trace: Trace, names: Mapping[str, str]) -> None:
        self._trace, self._names = trace, names

    def __getitem__(self, key: str) -> Any:
        name = key if key in self._names else self._trace.program.resolve(key)
        if name not in self._names:
            raise KeyError(f"{key} is not one of {brief(self._names) or 'these, which are none yet'}")
        return self._trace[self._names[name]]

    def __contains__(self, key: object) -> bool:
        program = self._trace.program
        return isinstance(key, str) and program.knows(key) and program.resolve(key) in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        previews = ((key, *self._trace._preview(name)) for key, name in self._names.items())
        return "\n".join(f"{key}: {type_} = {cells}" for key, type_, cells in previews) or "{}"


def run(
    program: Program,
    inputs: Any = None,
    *,
    precision: str = "declared",
    overrides: Mapping[str, Any] | None = None,
    keep_fp32: Iterable[str] = (),
    seed: int = 0,
) -> Trace:
    """Evaluate all that can be evaluated.

    `precision="fp32"` widens every float type; `keep_fp32` does so for chosen ops. `overrides` replaces values by
    name, each with an array, one number, or {index: number}. `seed` drives random ops.
    """
    settings = Settings.read(program, precision, overrides, keep_fp32, seed)
    execution = Execution(program, read_inputs(program, inputs), settings)
    end = execution.advance()
    execution.check_overrides()
    return Trace(execution, end)
