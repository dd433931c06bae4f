"""The search for a remedy: start from a set of ops that works, and drop ever smaller parts of it."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ...core.inputs import Inputs
from ...core.numbers import NARROW_FLOATS, is_float, round_to
from ...core.program import Program
from ...engine.execution import Execution
from ...engine.overrides import read_override
from ...engine.settings import Settings
from ...engine.trace import Trace
from ..audit import audit_trace
from ..audit.meaning import uses
from ..compare.measures import Measure, Tolerance, measure, rounding_types
from ..progress import Work, whole_run, within
from .result import Remedy


class Search:
    def __init__(self, program: Program, inputs: Inputs, settings: Settings, most_runs: int) -> None:
        self._program, self._inputs, self._settings, self._most_runs = program, inputs, settings, most_runs
        self._runs = 0
        self._needed: list[str] = []
        """Ops that every trial keeps, because they read a constant that was stored as inf."""
        self._verdicts: dict[frozenset[str], dict[str, Measure]] = {}

    def remedy(self, rtol: float | None, atol: float | None) -> Work[Remedy]:
        self._base = yield from self._run(self._settings)
        self._tolerance = Tolerance.read(rtol, atol, rounding_types(self._base))
        self._wide = yield from self._run(dataclasses.replace(self._settings, precision="fp32"))
        if overrides := self._finite_constants():
            yield from self._go_on_with(overrides)
        before = yield from self._errors([])
        kept = [] if _passes(before) else (yield from self._first_set())
        after = yield from self._errors(kept)
        is_minimal = _passes(after) and (yield from self._shrink(kept))
        ops = sorted([*self._needed, *kept], key=self._program.order.__getitem__)
        return Remedy(
            self._wide,
            ops if _passes(after) else None,
            is_minimal,
            self._runs,
            self._tolerance,
            before,
            (yield from self._errors(kept)),
            overrides,
        )

    def _run(self, settings: Settings, previous: Trace | None = None) -> Work[Trace]:
        # A search seldom uses its whole budget, so the first runs count for more.
        done = (self._runs / self._most_runs) ** 0.5
        execution = Execution(self._program, self._inputs, settings, None if previous is None else previous.execution)
        return within(done, done, whole_run(execution))

    def _finite_constants(self) -> dict[str, Any]:
        """Stand-ins for constants that were stored as inf and spoil fp32 too. Their true values are lost."""
        if all(_is_finite(self._wide.peek(name)) for name in self._program.outputs):
            return {}
        warnings = (finding for finding in audit_trace(self._base) if finding.severity != "note")
        return {
            name: value
            for finding in warnings
            for name, value in (finding.overrides or {}).items()
            if self._program.types[name].dtype in NARROW_FLOATS and np.isinf(self._base.value(name)).any()
        }

    def _go_on_with(self, overrides: dict[str, Any]) -> Work[None]:
        """A converter stores such a constant in fp32 only if the ops that read it are kept."""
        program = self._program
        self._needed = list(dict.fromkeys(op.name for name in overrides for _, op in uses(program, name)))
        finite = {name: read_override(program, name, value) for name, value in overrides.items()}
        self._settings = self._settings.overriding(finite)
        self._wide = yield from self._run(dataclasses.replace(self._settings, precision="fp32"), self._wide)

    def _errors(self, kept: Sequence[str]) -> Work[dict[str, Measure]]:
        """The error of each output when `kept` are in fp32."""
        nodes = frozenset([*kept, *self._needed])
        if nodes not in self._verdicts:
            self._runs += 1
            trace = yield from self._run(dataclasses.replace(self._settings, keep_fp32=nodes), self._base)
            self._verdicts[nodes] = errors = {
                name: measure(trace.peek(name), self._wide.value(name), self._tolerance)
                for name in self._program.outputs
            }
            # Later trials differ little from the last that passed, and so reuse most of it.
            self._base = trace if _passes(errors) else self._base
        return self._verdicts[nodes]

    def _first_set(self) -> Work[list[str]]:
        """The ops around values that their type cannot hold, if that is enough. Else every op."""
        program = self._program
        narrow = {name for name, type_ in program.types.items() if type_.dtype in NARROW_FLOATS} - program.constants
        touched = {
            op.name: narrow.intersection([*op.results, *(name for _, name in op.reads())])
            for op in program.ops.values()
            if op.name not in program.constants and op.name not in self._needed and program.affects(op.name)
        }
        unfit = set(filter(self._is_unfit, narrow))
        suspects = [node for node, names in touched.items() if names & unfit]
        if suspects and self._runs + 1 < self._most_runs and _passes((yield from self._errors(suspects))):
            return suspects
        return [node for node, names in touched.items() if names]

    def _is_unfit(self, name: str) -> bool:
        value, dtype = self._wide.peek(name), self._program.types[name].dtype
        if not is_float(value) or not (sizes := np.abs(value[np.isfinite(value) & (value != 0)])).size:
            return False
        overflows = not np.isfinite(round_to(np.asarray(sizes.max()), dtype))
        return overflows or bool(sizes.min() < float(ml_dtypes.finfo(dtype).smallest_subnormal))

    def _shrink(self, kept: list[str]) -> Work[bool]:
        """Drop stretches of `kept`, in place. Gives whether the budget lasted until no single op could go."""
        size = len(kept)
        while kept:
            size, count = (min(size, len(kept)) + 1) // 2, len(kept)
            # From the end, so that what stays is near the cause, and each trial reuses all that comes before it.
            for end in range(len(kept), 0, -size):
                rest = kept[: max(end - size, 0)] + kept[end:]
                if self._runs >= self._most_runs and frozenset([*rest, *self._needed]) not in self._verdicts:
                    return False
                if _passes((yield from self._errors(rest))):
                    kept[:] = rest
            # Errors can cancel, so dropping one op may free another that was needed before.
            if size == 1 and len(kept) == count:
                break
        return True


def _passes(errors: dict[str, Measure]) -> bool:
    return not any(error.differing for error in errors.values())


def _is_finite(value: Any) -> bool:
    return not is_float(value) or bool(np.isfinite(value).all())
