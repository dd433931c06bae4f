"""Decides whether a program treats rows independently, so that a table of any length may be run through it.

Three small trial batches show it for any op of any dialect. In every value that the rows feed there must be an axis
that turns when the rows are turned, and along which the first row's part stays when the other rows change. Only
shapes, and what an idiom keeps to itself, are excused.
"""

import dataclasses
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.definitions import OpDef
from ..core.errors import EvalError, InputError
from ..core.families import Movement, ShapeOnly
from ..core.inputs import Inputs
from ..core.numbers import is_float, is_numeric
from ..core.ops import Op, operands_of
from ..core.program import Program
from ..core.types import Array
from ..tables.samples import sample_array
from ..tables.shapes import batch_size, shape_error
from .batching import Axes, BatchedDef, RowAxis, each_operand, like
from .execution import Execution
from .settings import Settings

_TRIAL_ROWS = 5
_verdicts: weakref.WeakKeyDictionary[Program, dict[Any, dict[Op, OpDef]]] = weakref.WeakKeyDictionary()


def batched_definitions(program: Program, inputs: Inputs) -> dict[Op, OpDef]:
    """Definitions for the ops that must be run a batch at a time. An InputError if rows interact."""
    key = tuple((name, np.shape(value)[name in inputs.batched :]) for name, value in inputs.items()), inputs.batched
    verdicts = _verdicts.setdefault(program, {})
    if key not in verdicts:
        verdicts[key] = _Trial(program, inputs).definitions()
    return verdicts[key]


def _same(a: Any, b: Any) -> bool:
    if np.shape(a) != np.shape(b):
        return False
    if not is_float(a):
        return bool(np.array_equal(a, b))
    # BLAS may sum a row in another order when it sits elsewhere in the batch.
    scale = np.abs(a, where=np.isfinite(a), out=np.zeros_like(a)).max(initial=0)
    return bool(np.allclose(a, b, rtol=1e-4, atol=1e-6 * scale, equal_nan=True))


class _Trial:
    def __init__(self, program: Program, inputs: Inputs) -> None:
        self.program, self.inputs = program, inputs
        first = inputs.batched[0]
        self.size = batch_size(program.types[first], inputs[first].shape, _TRIAL_ROWS) or 1
        # Where the size may vary, the third batch has another, which exposes ops that count the rows.
        others = (
            batch_size(program.types[first], inputs[first].shape, wanted)
            for wanted in (self.size + 2, 2 * self.size, 1)
        )
        self.other_size = next((size for size in others if size and size != self.size), self.size)
        self.is_fixed = self.size == self.other_size
        self.runs = [Execution(program, batch, Settings("fp32")) for batch in self._batches()]
        self.axes: dict[str, RowAxis] = dict.fromkeys(inputs.batched, RowAxis())
        self.loose: set[str] = set()
        """Values inside idioms that mix rows, such as a list of the cells that are NaN."""

    def definitions(self) -> dict[Op, OpDef]:
        for name, type_ in self.program.inputs.items():
            if type_.kind == "state":
                raise self._refusal(f"the state {name} would carry over from one batch to the next")
        fed = self.program.downstream(self.inputs.batched)
        ops = [op for op in self.program.ops.values() if op.name in fed and op.name not in self.program.constants]
        if looping := next((op for op in ops if op.blocks), None):
            raise self._refusal(f"{looping.type} ({looping.name}) takes one way for all the rows of a batch")
        for run in self.runs:
            run.advance()
        for op in ops:
            self._place(op)
        if not self.is_fixed:
            return {}
        wrapped = {op: self._batched(op) for op in (*ops, *(fold.op for fold in self.program.folds.values()))}
        return {op: definition for op, definition in wrapped.items() if definition}

    def _batches(self) -> list[Inputs]:
        rng = np.random.default_rng(0)
        plain, turned, changed = {}, {}, {}
        for name in self.inputs.batched:
            plain[name] = self._rows(name, self.size, rng)
            turned[name] = np.roll(plain[name], 1, axis=0)
            changed[name] = np.concatenate([plain[name][:1], self._rows(name, self.other_size, rng)[1:]])
        return [Inputs({**self.inputs, **arrays}) for arrays in (plain, turned, changed)]

    def _rows(self, name: str, count: int, rng: np.random.Generator) -> Array:
        """The user's rows, which are valid, and made-up ones, which are sure to differ."""
        table: Array = self.inputs[name]
        own = table[rng.integers(len(table), size=count)]
        made_up = sample_array(self.program.types[name], own.shape, rng)
        if is_float(own):
            own = np.where(np.isfinite(own), own, made_up) + made_up / 8
        is_own = (np.arange(count) % 2 == 0).reshape(-1, *[1] * (own.ndim - 1))
        return np.where(is_own, own, made_up.astype(own.dtype))

    def _values(self, name: str) -> list[Any] | None:
        try:
            return [run.value(name, len(run.record.steps)) for run in self.runs]
        except EvalError:
            return None

    def _place(self, op: Op) -> None:
        reads = {name for _, name in op.reads()}
        definition = self.program.definition(op)
        is_shape = isinstance(definition.family, ShapeOnly)
        has_rows = not reads.isdisjoint(self.axes)
        fold = self.program.fold_of.get(op.name)
        is_hidden = fold is not None and fold.op.name != op.name
        for name in op.results:
            values = self._values(name)
            if values is None:
                self.axes[name] = RowAxis()
            elif is_hidden and (definition.sized_by_data or (not has_rows and not reads.isdisjoint(self.loose))):
                self.loose.add(name)
            elif is_shape and np.ndim(values[0]) < 2 and not is_float(values[0]):
                continue
            elif (
                (has_rows or not self.is_fixed or reads & self.loose)
                and not definition.sized_by_data
                and (axis := self._axis(op, name, values))
            ):
                self.axes[name] = axis
            elif has_rows and is_hidden:
                self.loose.add(name)
            elif (has_rows or reads & self.loose) and self.program.affects(op.name):
                raise self._refusal(f"{op.type} ({op.name}) mixes the rows, so batches would change the result")
            if name in self.program.watched and name in self.axes and self.axes[name].axis:
                raise self._refusal(f"{name} does not have its rows along axis 0")

    def _axis(self, op: Op, name: str, values: Sequence[Any]) -> RowAxis | None:
        plain, turned, changed = values
        if not is_numeric(plain):
            return None
        if self.size == self.other_size == 1:
            return RowAxis(added=plain.shape[:1] != (1,))
        for index, length in enumerate(plain.shape):
            axis, first = RowAxis(index, length // self.size), np.zeros(1, int)
            has_room = axis.stride and length % self.size == 0 and changed.shape[index] == axis.stride * self.other_size
            if (
                has_room
                and _same(np.roll(plain, axis.stride, index), turned)
                and _same(axis.take(plain, first), axis.take(changed, first))
                and self._reads_own_row(op, name, axis.first_row(plain.shape))
            ):
                return axis
        return None

    def _reads_own_row(self, op: Op, name: str, first_row: Array) -> bool:
        """Trial values can happen to be equal in all rows, so the op's family is asked too, if it knows its cells."""
        run, family = self.runs[0], self.program.definition(op).family
        if not family.exact or op.name in self.program.fold_of:
            return True
        call = run.call(op, len(run.record.steps))
        masks = call.operands(call.depends(first_row, op.results.index(name)))
        return not any(
            (cells & ~self.axes[operand].first_row(cells.shape)).any()
            for param, operand, cells in masks
            if isinstance(operand, str) and operand in self.axes
            if not isinstance(family, Movement) or param in family.data
        )

    def _batched(self, op: Op) -> BatchedDef | None:
        """None if the op can take all the rows at once."""
        reads = {name for _, name in op.reads()}
        if reads.isdisjoint(self.axes) or not self.loose.isdisjoint({*reads, *op.results}):
            return None
        operand_axes = {
            param: tuple(
                self.axes.get(operand) if isinstance(operand, str) else None for operand in operands_of(argument)
            )
            for param, argument in op.args.items()
        }
        result_axes = tuple(map(self.axes.get, op.results))
        if self._takes_all_rows(op, operand_axes, result_axes):
            return None
        return BatchedDef.around(self.program.site(op).definition, self.size, operand_axes, result_axes)

    def _takes_all_rows(self, op: Op, operand_axes: dict[str, Axes], result_axes: Axes) -> bool:
        def joined(axis: RowAxis | None, parts: Sequence[Any]) -> Any:
            return axis.join(parts, len(parts) * self.size) if axis else parts[0]

        if any(axis and axis.added for axes in (*operand_axes.values(), result_axes) for axis in axes):
            return False
        try:
            calls = [run.call(op, len(run.record.steps)) for run in self.runs]
            args = {
                param: like(
                    argument,
                    [
                        joined(axis, [each_operand(call.args[param])[at] for call in calls])
                        for at, axis in enumerate(operand_axes[param])
                    ],
                )
                for param, argument in calls[0].args.items()
                if param in operand_axes
            }
            apart = zip(*(call.evaluate() for call in calls), strict=True)
            together = dataclasses.replace(calls[0], args=args).evaluate()
            return all(
                _same(joined(axis, parts), whole)
                for axis, parts, whole in zip(result_axes, apart, together, strict=True)
            )
        except self.program.MALFORMED:
            return False

    def _refusal(self, reason: str) -> InputError:
        name = self.inputs.batched[0]
        advice = f"It cannot be run in batches: {reason}. Give it one batch at a time, or use gt.scan with group=."
        return shape_error(name, self.program.types[name], self.inputs[name].shape, advice)
