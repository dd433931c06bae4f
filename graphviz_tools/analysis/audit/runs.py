"""A run under the declared types, beside the same run in fp32."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import EvalError
from ...core.numbers import NARROW_FLOATS, round_to
from ...core.ops import Op, operands_of
from ...core.types import OBJECT, Array
from ...core.values import Labelled
from ...engine.execution import Execution
from ...engine.record import Place
from ...engine.trace import Trace
from ..differences import numbers

# Where nothing shows how large a value is meant to be, it is taken to be at least this large.
ASSUMED_SCALE = 0.1
_FEW_CELLS = 8

_KEPT_PAIRS = 16
"""The latest values that were read stay widened."""


class Pair(NamedTuple):
    declared: Array
    wide: Array


class Runs:
    def __init__(self, declared: Trace, typical: "Runs | None" = None, guessed: bool = False) -> None:
        """`typical` has everyday inputs, if these are extreme. `guessed` says that nobody gave the inputs' sizes."""
        self.declared, self.program, self.inputs = declared, declared.program, declared.inputs
        self.guessed: bool = guessed if typical is None else typical.guessed
        self.evaluations = 0
        """How many times an op was run again, or its cells followed, to see what it did."""
        self._typical = typical
        self._pairs: dict[Place | None, Pair | None] = {}
        self._scales: dict[str, tuple[float, int]] = {}

    @cached_property
    def wide_execution(self) -> Execution:
        """The declared run itself, if it has no narrow type."""
        execution = self.declared.execution
        if not any(type_.dtype in NARROW_FLOATS for type_ in self.program.types.values()):
            return execution
        return Execution(self.program, self.inputs, dataclasses.replace(execution.settings, precision="fp32"))

    @cached_property
    def wide(self) -> Trace:
        is_same = self.wide_execution is self.declared.execution
        return self.declared if is_same else Trace(self.wide_execution, self.wide_execution.advance())

    def place(self, name: str, position: int | None = None) -> Place | None:
        """Where the declared run had last put a value at `position`, or at its end."""
        return self.declared.execution.record.place(name, self.declared.position if position is None else position)

    def pair(self, place: Place | None) -> Pair | None:
        """A value in both runs; None if it holds no numbers. What fp32 did not compute counts as alike."""
        if place not in self._pairs:
            if len(self._pairs) >= _KEPT_PAIRS:
                del self._pairs[next(iter(self._pairs))]
            self._pairs[place] = self._read_pair(place)
        return self._pairs[place]

    def _read_pair(self, place: Place | None) -> Pair | None:
        if place is None or (declared := _read(self.declared, *place)) is None:
            return None
        position = self.wide_position(place[1])
        wide = None if position is None or self.wide is self.declared else _read(self.wide, place[0], position)
        return Pair(declared, declared if wide is None or wide.shape != declared.shape else wide)

    def wide_position(self, position: int) -> int | None:
        """The same step in the fp32 run, which may have taken other branches."""
        if not position or not self.program.owners:
            return position
        record = self.declared.execution.record
        return self._wide_positions.get((record.steps[position - 1], record.turns.get(position, ())))

    def scale(self, name: str, assume: bool = True) -> float:
        """How large a value usually is: the median, over its rows, of the largest cell."""
        if self._typical is not None:
            return self._typical.scale(name, assume)
        if name not in self._scales:
            pair = self.pair(self.place(name))
            self._scales[name] = (0.0, 0) if pair is None else (_usual_size(pair.wide), pair.wide.size)
        scale, cells = self._scales[name]
        return max(scale, ASSUMED_SCALE) if self.guessed or (assume and cells < _FEW_CELLS) else scale

    def rows(self, cells: Array) -> Array | None:
        """Which candidates have any of `cells`; None if candidates do not lie along their first axis."""
        if not cells.ndim or len(cells) != self.inputs.rows:
            return None
        return np.asarray(cells.any(axis=tuple(range(1, cells.ndim))))

    def dtype(self, name: str) -> np.dtype[Any]:
        """The type in which the declared run holds a value. One that only the data can tell is taken as fp64."""
        dtype = self.declared.execution.settings.dtype(self.program, name)
        return np.dtype(float) if dtype == OBJECT else dtype

    def step(self, place: Place) -> "Step":
        return Step(self, self.program.producers[place[0]], place)

    def idiom(self, place: Place) -> "Step | None":
        """The idiom that ends in a value, if it makes NaNs or infs on purpose. Other idioms are seen op by op."""
        fold = self.program.folds.get(self.program.node(place[0]))
        return Step(self, fold.op, place) if fold and fold.absorbs_nonfinite else None

    def is_deliberate(self, op: Op) -> bool:
        """Whether an op is part of such an idiom."""
        return op.name in self.program.fold_of and self.program.fold_of[op.name].absorbs_nonfinite

    @cached_property
    def _wide_positions(self) -> dict[tuple[Op, tuple[int, ...]], int]:
        record = self.wide.execution.record
        return {(op, record.turns.get(position, ())): position for position, op in enumerate(record.steps, 1)}


def _read(trace: Trace, name: str, position: int) -> Array | None:
    try:
        value = trace.execution.value(name, position)
    except EvalError:
        return None
    return plain if (plain := numbers(value)) is not None else _nan_marks(value)


def _nan_marks(value: Any) -> Array | None:
    """Stands for a list or a labelled tensor, or for one a candidate: NaN where it holds a NaN, and else 0."""
    if isinstance(value, np.ndarray):
        entries = np.ma.filled(value, 0).flat if value.dtype == OBJECT else ()
        return np.reshape([_nan_mark(each) for each in entries], value.shape) if entries else None
    return np.asarray(_nan_mark(value)) if isinstance(value, Labelled | list | tuple) else None


def _nan_mark(value: Any) -> float:
    parts = (
        value.cells.values() if isinstance(value, Labelled) else value if isinstance(value, list | tuple) else [value]
    )
    return (
        np.nan
        if any(isinstance(part, float | np.ndarray | np.floating) and np.any(part != part) for part in parts)
        else 0.0
    )


def _usual_size(value: Array) -> float:
    sizes = np.abs(np.atleast_1d(value)[:4096], dtype=np.float64)
    largest = sizes.max(axis=tuple(range(1, sizes.ndim)), initial=0, where=np.isfinite(sizes))
    return float(np.median(largest[largest > 0])) if largest.any() else 0.0


@dataclasses.dataclass(frozen=True, eq=False)
class Operand:
    param: str
    slot: int
    """Its position among the operands of a parameter that takes several."""
    name: str | None
    """None for a literal."""
    is_data: bool
    """It is neither a literal nor a constant."""
    declared: Array
    wide: Array


class Step:
    """One result of one execution of an op or an idiom, with its operands in both runs."""

    def __init__(self, runs: Runs, op: Op, place: Place) -> None:
        self._runs, self.op, self.place = runs, op, place
        self.result = op.results.index(place[0])
        self.call = runs.declared.execution.call(op, place[1])
        self.family = runs.program.site(op).definition.family
        self._without: dict[np.ufunc, Array] = {}

    @cached_property
    def operands(self) -> list[Operand]:
        found = []
        for param, value in self.call.args.items():
            given = zip(operands_of(self.op.args.get(param, ())), _each(value), strict=False)
            for slot, (operand, each) in enumerate(given):
                if (declared := numbers(each)) is None:
                    continue
                name = operand if isinstance(operand, str) else None
                is_computed = name is not None and name not in self._runs.program.constants
                pair = self._runs.pair(self._runs.place(name, self.place[1])) if name and is_computed else None
                wide = pair.wide if pair and pair.wide.shape == declared.shape else declared
                found.append(Operand(param, slot, name, is_computed, declared, wide))
        return found

    @cached_property
    def exact(self) -> Array:
        """What the declared run's operands give, before rounding."""
        return self.evaluate(lambda operand: operand.declared)

    def evaluate(self, value_of: Callable[[Operand], Array]) -> Array:
        """The unrounded result for other values of the numeric operands."""
        self._runs.evaluations += 1
        args = {param: list(_each(value)) for param, value in self.call.args.items()}
        for operand in self.operands:
            args[operand.param][operand.slot] = value_of(operand)
        shaped = {
            param: tuple(values) if isinstance(self.call.args[param], tuple) else values[0]
            for param, values in args.items()
        }
        result = numbers(np.asanyarray(self.call.evaluate(**shaped)[self.result]))
        if result is None:
            raise EvalError(f"{self.op.type} gives no numbers.")
        return result

    def without(self, is_so: np.ufunc, constants: bool = True) -> Array:
        """The result if the operands' NaNs, or their infs, were ordinary numbers. `constants` includes theirs."""

        def cleaned(operand: Operand) -> Array:
            is_cleaned = operand.declared.dtype.kind == "f" and (constants or operand.is_data)
            return np.where(is_so(operand.declared), 1, operand.declared) if is_cleaned else operand.declared

        if not constants:
            return self.evaluate(cleaned)
        if is_so not in self._without:
            self._without[is_so] = self.evaluate(cleaned)
        return self._without[is_so]

    @cached_property
    def is_opaque(self) -> bool:
        """Whether it reads or makes a list, a labelled tensor or the like, whose cells cannot be followed."""
        program, execution = self._runs.program, self._runs.declared.execution
        names = (
            name for name in (self.place[0], *dict(self.op.reads()).values()) if program.types[name].dtype == OBJECT
        )
        return any(numbers(execution.value(name, self.place[1])) is None for name in names)

    def rounded(self, result: Array) -> Array:
        return round_to(round_to(result, self._runs.dtype(self.place[0])), result.dtype)

    def behind(self, cells: Array) -> Iterator[tuple[Operand, Array]]:
        """The cells of each operand that `cells` of the result depend on."""
        self._runs.evaluations += 1
        masks = self.call.depends(cells, self.result)
        for operand in self.operands:
            if operand.param in masks:
                yield operand, np.broadcast_to(_each(masks[operand.param])[operand.slot], operand.declared.shape)


def _each(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)
