"""What an op gave: results are rounded and held against their declared types, and a failure is put into words."""

import itertools
from typing import Any

import numpy as np

from ..core.checks import check_op
from ..core.errors import EvalError
from ..core.limits import limits
from ..core.numbers import is_float, round_to
from ..core.ops import Op
from ..core.program import SMALL_CELLS, Program
from ..core.types import FLOAT_DTYPES, OBJECT, Array, element_of, shape_text
from .plans import Plan

Reports = list[tuple[str, str]]
"""The kind and message of each finding at one op."""


class Conformer:
    def __init__(self, is_batched: bool) -> None:
        self._is_batched = is_batched
        self._misshapen: set[str] = set()
        """A wrong shape is reported where it starts, and not again for what is computed from it."""

    def conform(self, plan: Plan, results: tuple[Any, ...], reports: Reports) -> list[Any]:
        op = plan.op
        if not op.results:
            return []
        if len(results) != len(op.results):
            raise EvalError(f"It declares {len(op.results)} results, but its operands give {len(results)}.")
        return [self._result(plan, index, value, reports) for index, value in enumerate(results)]

    def _result(self, plan: Plan, index: int, value: Any, reports: Reports) -> Any:
        op, dtype = plan.op, plan.dtypes[index]
        if dtype == OBJECT:
            return value
        name, declared, array = op.results[index], op.types[index], np.asanyarray(value)
        if array.size > limits.tensor_cells:
            limits.check_shape(array.shape)
        has_shape = declared.inferred or array.shape == declared.shape or declared.fits(array.shape)
        has_kind = declared.inferred or array.dtype is dtype or _is_of_kind(array, dtype)
        if not has_shape and not self._is_batched:
            if self._misshapen.isdisjoint(operand for _, operand in op.reads()):
                shape = shape_text(array.shape)
                reports.append(("invalid", f"{name} is declared as {declared}, but has shape {shape}."))
            self._misshapen.add(name)
        if not has_kind:
            reports.append(("invalid", f"{name} is declared as {declared}, but {op.type} gives {_kind(array)}."))
        if dtype.kind == "U":
            return array
        if has_shape and has_kind and array.size <= SMALL_CELLS:
            plan.usual_shape, plan.usual_dtype = array.shape, array.dtype
        return round_to(array, dtype)


def explained(program: Program, op: Op, error: Exception) -> EvalError:
    """An error from further up keeps its own root."""
    if isinstance(error, EvalError):
        return error if error.op is not None else EvalError(str(error), error.kind, op.name)
    if isinstance(error, MemoryError):
        return EvalError(f"{op.type} ran out of memory.", op=op.name)
    if broken := next(check_op(program, op), None):
        return EvalError(broken.message, op=op.name)
    operands = ", ".join(f"{param}: {program.types[name]}" for param, name in itertools.islice(op.reads(), 8))
    cause = str(error).strip() or type(error).__name__
    return EvalError(f"{op.type} cannot be computed from its operands ({operands}): {cause}", op=op.name)


def _is_of_kind(array: Array, dtype: np.dtype[Any]) -> bool:
    return is_float(array) == (dtype in FLOAT_DTYPES) and (array.dtype.kind == "b") == (dtype.kind == "b")


def _kind(array: Array) -> str:
    return "floats" if is_float(array) else "integers" if array.dtype.kind in "iu" else element_of(array.dtype)
