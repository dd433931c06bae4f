"""What can be worked out about running an op before it runs. Plans are shared among the runs of a program."""

import math
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.checks import missing_operands
from ..core.definitions import OpDef
from ..core.errors import EvalError
from ..core.families import Elementwise
from ..core.limits import limits
from ..core.numbers import FP32, NARROW_FLOATS, WIDER, round_to, widen
from ..core.ops import Argument, Literal, Op, Operand, operands_of
from ..core.program import SMALL_CELLS, Program
from ..core.sites import Call
from .settings import Settings

Reader = Callable[[str], Any]


@dataclass(slots=True, eq=False)
class Plan:
    op: Op
    definition: OpDef
    dtypes: tuple[np.dtype[Any], ...]
    fixed: dict[str, Any]
    """Small literals, ready to pass."""
    plain: tuple[tuple[str, str], ...]
    """The (parameter, name) of operands that are passed as they are held."""
    narrow: tuple[tuple[str, str], ...]
    """The same for those that only need widening."""
    prepared: tuple[tuple[str, Argument], ...]
    """Operands that must be read, gathered or rounded first."""
    rounded: Mapping[str, np.dtype[Any]]
    """Operands that were kept in fp32, with the types in which this op reads them."""
    widens: bool
    cells: int
    """The declared size of its largest result."""
    spreads: bool
    """Broadcasting could make its result far larger than its operands."""
    problem: str
    function: Callable[..., Any] | None
    """The op's function, if its one result follows from `fixed`, `plain` and `narrow` alone."""
    usual_shape: tuple[int, ...] | None
    usual_dtype: np.dtype[Any] | None
    """With `usual_shape`, a form of the unrounded result that is known to agree with its declared type."""

    def arguments(self, read: Reader, read_wide: Reader) -> dict[str, Any]:
        if self.problem:
            raise EvalError(self.problem)
        args = self.fixed.copy()
        for param, name in self.plain:
            args[param] = read(name)
        for param, name in self.narrow:
            args[param] = read_wide(name)
        for param, argument in self.prepared:
            values = tuple(self._prepare(operand, read, read_wide) for operand in operands_of(argument))
            args[param] = values if isinstance(argument, tuple) else values[0]
        return args

    def check_size(self) -> None:
        for type_ in self.op.types:
            limits.check_shape(type_.static_shape or ())

    def _prepare(self, operand: Operand, read: Reader, read_wide: Reader) -> Any:
        if isinstance(operand, Literal):
            value = operand.read()
        elif operand in self.rounded:
            value = round_to(read(operand), self.rounded[operand])
        else:
            return read_wide(operand) if self.widens else read(operand)
        return widen(value) if self.widens else value


def make_plan(program: Program, op: Op, definition: OpDef, settings: Settings) -> Plan:
    dtypes = tuple([settings.dtype(program, name) for name in op.results])
    # Moving cells needs no arithmetic, but operands of mixed width must still meet in one type.
    widens = definition.family.widens or settings.precision == "fp32" or FP32 in dtypes
    rounded = _rounded(program, op, settings) if settings.keep_fp32 and FP32 not in dtypes else {}
    fixed: dict[str, Any] = {param: () for param in definition.variadic if param not in definition.defaults}
    plain: list[tuple[str, str]] = []
    narrow: list[tuple[str, str]] = []
    prepared = []
    for param, argument in op.args.items():
        if not definition.accepts(param):
            continue
        if param in definition.variadic:
            argument = operands_of(argument)
        elif isinstance(argument, tuple) and len(argument) == 1:
            argument = argument[0]
        if isinstance(argument, str) and argument not in rounded:
            (narrow if widens and settings.dtype(program, argument) in WIDER else plain).append((param, argument))
        elif isinstance(argument, Literal) and argument.load is None and (argument.type.cells or 0) <= SMALL_CELLS:
            fixed[param] = widen(argument.value) if widens else argument.value
        else:
            prepared.append((param, argument))
    problem = missing_operands(op, definition)
    spreads = _may_spread(program, op, definition)
    is_ordinary = len(dtypes) == 1 and definition.is_plain_function and not (prepared or problem or spreads or op.state)
    return Plan(
        op=op,
        definition=definition,
        dtypes=dtypes,
        fixed=fixed,
        plain=tuple(plain),
        narrow=tuple(narrow),
        prepared=tuple(prepared),
        rounded=rounded,
        widens=widens,
        cells=max([type_.cells or 0 for type_ in op.types], default=0),
        spreads=spreads,
        problem=problem,
        function=definition.evaluate if is_ordinary else None,
        usual_shape=op.types[0].static_shape if is_ordinary else None,
        usual_dtype=(FP32 if narrow and dtypes[0] in NARROW_FLOATS else dtypes[0]) if is_ordinary else None,
    )


def _may_spread(program: Program, op: Op, definition: OpDef) -> bool:
    family = definition.family
    if not isinstance(family, Elementwise) or family.axis is not None or family.whole:
        return False
    types = [type_ for _, name in op.reads() if (type_ := program.types[name]).cells != 1]
    if len(types) < 2:
        return False
    shape = types[0].shape
    is_aligned = shape is not None and shape.count(None) < 2 and all(type_.shape == shape for type_ in types)
    return not is_aligned and math.prod(type_.cells or math.inf for type_ in types) > SMALL_CELLS**2


def check_broadcast(call: Call) -> None:
    """Refuse a result past the limit before it is allocated."""
    arrays = [value for value in call.args.values() if isinstance(value, np.ndarray)]
    if math.prod(array.size for array in arrays) > limits.tensor_cells:
        limits.check_shape(np.broadcast_shapes(*(array.shape for array in arrays)))


def _rounded(program: Program, op: Op, settings: Settings) -> dict[str, np.dtype[Any]]:
    if settings.precision != "declared" or op.name in settings.keep_fp32:
        return {}
    kept = {name: program.types[name].dtype for _, name in op.reads() if program.node(name) in settings.keep_fp32}
    return {name: dtype for name, dtype in kept.items() if dtype in NARROW_FLOATS}


_Shared = tuple[dict[Op, Plan], dict[str, Any]]
_shared: weakref.WeakKeyDictionary[Program, dict[str, _Shared]] = weakref.WeakKeyDictionary()


class Plans(dict[Op, Plan]):
    """The plan of each op or fold in one run, made on first use."""

    def __init__(self, program: Program, settings: Settings, definitions: Mapping[Op, OpDef]) -> None:
        self._program, self._settings, self._definitions = program, settings, definitions
        is_usual = not settings.keep_fp32 and not definitions
        by_precision = _shared.setdefault(program, {}) if is_usual else {}
        self._shared, self.constants = by_precision.setdefault(settings.precision, ({}, {}))
        """The values of the small constants that runs have read so far."""
        super().__init__(self._shared)

    def __missing__(self, op: Op) -> Plan:
        definition = self._definitions.get(op) or self._program.site(op).definition
        plan = self[op] = self._shared[op] = make_plan(self._program, op, definition, self._settings)
        return plan
