"""Where a NaN or an inf is born, as opposed to passed on."""

import functools
import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import EvalError
from ..core.families import Elementwise, Select
from ..core.findings import Finding, counted
from ..core.numbers import is_float, number_text, round_to, widen
from ..core.ops import Op
from ..core.sites import Call
from ..core.types import FLOAT_DTYPES, Array, element_of
from ..core.values import worst_cells
from .batching import each_operand
from .execution import Execution


class Birth(NamedTuple):
    kind: str
    """Either "nan" or "overflow"."""
    call: Call
    result: int
    cells: Array
    """The result cells that are newly so."""
    value: Array


def births(execution: Execution, op: Op, position: int) -> Iterator[Birth]:
    """The new NaNs and infs in the results of an op or a fold's stand-in that ran at `position`."""
    for result, name in enumerate(op.results):
        try:
            if (name, position) in execution.record.passed or name in execution.settings.overrides:
                continue
            value = worst_cells(execution.value(name, position))
            if not is_float(value) or np.isfinite(value := np.ma.filled(value, 0)).all():
                continue
            call = execution.call(op, position)
        except EvalError:
            continue
        given = (worst_cells(each) for argument in call.args.values() for each in each_operand(argument))
        operands = list(filter(is_float, given))
        for kind, cells, inherits in (("nan", np.isnan(value), np.isnan), ("overflow", np.isinf(value), np.isinf)):
            for operand in operands if cells.any() else ():
                cells = cells & ~_reached(call, inherits(np.ma.filled(operand, 0)), value.shape)
            if cells.any():
                yield Birth(kind, call, result, np.asarray(cells), value)


def _reached(call: Call, marked: Array, shape: tuple[int, ...]) -> Any:
    """The result cells that marked operand cells may have spread to."""
    is_aligned = isinstance(call.definition.family, Elementwise) and _broadcasts(marked.shape, shape)
    return marked if is_aligned else marked.any()


def nonfinite_findings(execution: Execution, position: int) -> list[Finding]:
    """For the step at `position`. What an idiom makes and removes again is no finding."""
    program = execution.program
    op = execution.record.steps[position - 1]
    fold = program.fold_of.get(op.name)
    fold = fold if fold and fold.absorbs_nonfinite else None
    if not program.affects(op.name) or (fold and fold.op.name != op.name):
        return []
    found = list(births(execution, fold.op if fold else op, position))
    if fold and found:
        places = (execution.record.origin(member.name, position) for member in fold.members)
        inner = [
            each for member, (_, at) in zip(fold.members, places, strict=True) for each in births(execution, member, at)
        ]
        found = [next((each for each in inner if each.kind == birth.kind), birth) for birth in found]
    return [_finding(execution, birth) for birth in found if not _is_discarded(execution, birth)]


def overflowing_inputs(execution: Execution) -> Iterator[Finding]:
    """An inf that is born as an input is rounded to its type, before any op runs."""
    program, inputs = execution.program, execution.inputs
    for name, given in inputs.items():
        if not is_float(given) or name in execution.settings.overrides or not program.affects(name):
            continue
        dtype, given = execution.settings.dtype(program, name), np.ma.filled(given, 0)
        if dtype in FLOAT_DTYPES and (cells := np.isfinite(given) & ~np.isfinite(round_to(given, dtype))).any():
            first = [int(at) for at in np.unravel_index(np.argmax(cells), cells.shape)]
            message = (
                f"The input {name} is too large for {element_of(dtype)} in {counted(int(cells.sum()), 'cell')}, "
                f"first {number_text(given[tuple(first)], 6)} at {first}."
            )
            yield Finding("overflow", name, message, "warning", rows=_rows(execution, cells))


def _rows(execution: Execution, cells: Array) -> tuple[int, ...]:
    """The candidates that marked cells belong to."""
    has_rows = cells.shape[:1] == (execution.inputs.rows,)
    return tuple(np.flatnonzero(cells.reshape(len(cells), -1).any(axis=1)).tolist()) if has_rows else ()


def _is_discarded(execution: Execution, birth: Birth) -> bool:
    """Whether all the cells end in branches that selects do not choose, as in `select(n > 0, s / n, 0)`."""
    program, end = execution.program, len(execution.record.steps)
    marked = {birth.call.op.results[birth.result]: birth.cells}
    waiting = [(program.order[birth.call.op.name], birth.call.op.results[birth.result])]
    seen: set[Op] = set()
    while waiting:
        _, name = heapq.heappop(waiting)
        if name not in marked:
            op = program.producers[name]
            if (cells := _spread(execution.call(op, end), marked)) is None:
                return False
            if not cells.any():
                continue
            marked[name] = cells
        if name in program.watched or program.node(name) in program.owners:
            return False
        for user in program.consumers.get(name, ()):
            place = execution.record.place(user.name, end)
            is_plain = isinstance(program.definition(user).family, Elementwise) and len(user.results) == 1
            if not is_plain or place is None or place in execution.record.failures or user.name in execution.edited:
                return False
            if user not in seen:
                seen.add(user)
                heapq.heappush(waiting, (program.order[user.name], user.name))
    return True


def _spread(call: Call, marked: dict[str, Array]) -> Array | None:
    """The cells of an elementwise result that marked operand cells reach; None if their shapes do not line up."""
    family = call.definition.family
    reached = {param: marked[name] for param, name in call.op.reads() if name in marked}
    try:
        if isinstance(family, Select):
            chosen = np.asarray(call[family.params[0]]).astype(bool)
            passing = dict(zip(family.params, (True, chosen, ~chosen), strict=True))
            reached = {param: cells & passing[param] for param, cells in reached.items()}
        return np.asarray(functools.reduce(np.logical_or, reached.values()))
    except (ValueError, TypeError, KeyError):
        return None


def _finding(execution: Execution, birth: Birth) -> Finding:
    call, cells = birth.call, birth.cells
    first = tuple(int(at) for at in np.unravel_index(np.argmax(cells), cells.shape))
    made = number_text(birth.value[first])
    message = f"{call.op.type} makes {'NaN' if birth.kind == 'nan' else 'inf'} in {counted(int(cells.sum()), 'cell')}"
    rows = _rows(execution, cells)
    if rows and execution.inputs.ids is not None:
        message += f", first for {execution.inputs.row_name(first[0])}"
    elif first:
        message += f", first at {list(first)}"
    if isinstance(call.definition.family, Elementwise):
        shown = [
            f"{param} = {number_text(np.broadcast_to(value, cells.shape)[first], 6)}"
            for param, value in call.args.items()
            if is_float(value) and _broadcasts(value.shape, cells.shape)
        ]
        message += f": {' and '.join(shown)} {'gives' if len(shown) == 1 else 'give'} {made}" if shown else ""
    if birth.kind == "overflow" and _fits_wider(birth, first):
        message += f". It is too large for {element_of(birth.value.dtype)}, under the declared types"
    return Finding(birth.kind, call.op.name, message + ".", "warning", rows=rows)


def _broadcasts(shape: tuple[int, ...], to: tuple[int, ...]) -> bool:
    return len(shape) <= len(to) and all(size in (1, full) for size, full in zip(shape[::-1], to[::-1], strict=False))


def _fits_wider(birth: Birth, cell: tuple[int, ...]) -> bool:
    return birth.value.dtype.itemsize < 4 and bool(
        np.isfinite(widen(np.asarray(birth.call.evaluate()[birth.result]))[cell])
    )
