"""What can be worked out about running an op before it runs. Plans are shared among the runs of a program."""

import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.checks import missing_operands
from ..core.definitions import OpDef
from ..core.errors import EvalError
from ..core.limits import limits
from ..core.numbers import FP32, NARROW_FLOATS, WIDER, round_to, widen
from ..core.ops import Argument, Literal, Op, Operand, operands_of
from ..core.program import SMALL_CELLS, Program
from .settings import Settings

Reader = Callable[[str], Any]


@dataclass(slots=True, eq=False)
class Plan:
    op: Op
    definition: OpDef
    dtypes: tuple[np.dtype[Any], ...]
    shapes: tuple[tuple[int, ...] | None, ...]
    fixed: dict[str, Any]
    """Small literals, ready to pass."""
    plain: tuple[tuple[str, str], ...]
    """The (parameter, name) of operands that are passed as they are held."""
    prepared: tuple[tuple[str, Argument], ...]
    """Operands that must be read, gathered, rounded or widened first."""
    rounded: Mapping[str, np.dtype[Any]]
    """Operands that were kept in fp32, with the types in which this op reads them."""
    widens: bool
    cells: int
    """The declared size of its largest result."""
    problem: str

    def arguments(self, read: Reader, read_wide: Reader) -> dict[str, Any]:
        if self.problem:
            raise EvalError(self.problem)
        args = self.fixed.copy()
        for param, name in self.plain:
            args[param] = read(name)
        for param, argument in self.prepared:
            values = tuple(self._prepare(operand, read, read_wide) for operand in operands_of(argument))
            args[param] = values if isinstance(argument, tuple) else values[0]
        return args

    def check_size(self) -> None:
        for shape in filter(None, self.shapes):
            limits.check_shape(shape)

    def _prepare(self, operand: Operand, read: Reader, read_wide: Reader) -> Any:
        if isinstance(operand, Literal):
            value = operand.read()
        elif operand in self.rounded:
            value = round_to(read(operand), self.rounded[operand])
        else:
            return read_wide(operand) if self.widens else read(operand)
        return widen(value) if self.widens else value


def make_plan(program: Program, op: Op, definition: OpDef, settings: Settings) -> Plan:
    dtypes = tuple(settings.dtype(program, name) for name in op.results)
    shapes = tuple(type_.static_shape for type_ in op.types)
    # Moving cells needs no arithmetic, but operands of mixed width must still meet in one type.
    widens = definition.family.widens or settings.precision == "fp32" or FP32 in dtypes
    rounded = {}
    if (
        settings.keep_fp32
        and settings.precision == "declared"
        and FP32 not in dtypes
        and op.name not in settings.keep_fp32
    ):
        declared = {
            name: program.types[name].dtype for _, name in op.reads() if program.node(name) in settings.keep_fp32
        }
        rounded = {name: dtype for name, dtype in declared.items() if dtype in NARROW_FLOATS}
    fixed: dict[str, Any] = {param: () for param in definition.variadic if param not in definition.defaults}
    plain, prepared = [], []
    for param, argument in op.args.items():
        if not definition.accepts(param):
            continue
        if param in definition.variadic:
            argument = operands_of(argument)
        elif isinstance(argument, tuple) and len(argument) == 1:
            argument = argument[0]
        if isinstance(argument, Literal) and argument.load is None and (argument.type.cells or 0) <= SMALL_CELLS:
            fixed[param] = widen(argument.value) if widens else argument.value
        elif (
            isinstance(argument, str)
            and argument not in rounded
            and not (widens and settings.dtype(program, argument) in WIDER)
        ):
            plain.append((param, argument))
        else:
            prepared.append((param, argument))
    cells = max((type_.cells or 0 for type_ in op.types), default=0)
    problem = missing_operands(op, definition)
    return Plan(op, definition, dtypes, shapes, fixed, tuple(plain), tuple(prepared), rounded, widens, cells, problem)


_shared: weakref.WeakKeyDictionary[Program, dict[str, dict[Op, Plan]]] = weakref.WeakKeyDictionary()


class Plans(dict[Op, Plan]):
    """The plan of each op or fold in one run, made on first use."""

    def __init__(self, program: Program, settings: Settings, definitions: Mapping[Op, OpDef]) -> None:
        self._program, self._settings, self._definitions = program, settings, definitions
        is_usual = not settings.keep_fp32 and not definitions
        self._shared = _shared.setdefault(program, {}).setdefault(settings.precision, {}) if is_usual else {}
        super().__init__(self._shared)

    def __missing__(self, op: Op) -> Plan:
        definition = self._definitions.get(op) or self._program.site(op).definition
        plan = self[op] = self._shared[op] = make_plan(self._program, op, definition, self._settings)
        return plan
