"""Constants that their type cannot hold. Finding them needs no run, and reads no large weight."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import ml_dtypes
import numpy as np

from ...core.expr import Apply, Value, walk
from ...core.families import Contraction, Movement, Select
from ...core.findings import Finding, Severity, brief, counted
from ...core.numbers import NARROW_FLOATS, is_numeric, number_text, round_to, widen
from ...core.ops import Op
from ...core.program import Program
from ...core.types import Array
from ...engine.trace import run
from .meaning import copied, formula, functions, main_function, uses
from .runs import Runs
from .wording import overflow_limit

# Large enough to act as a mask, and small enough that adding to it does not overflow fp16.
_LARGE = 10_000
_ORDERINGS = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def finite(value: Array) -> Array | float:
    """An override that replaces a constant's infs with a large number, and its NaNs with 1."""
    mended = np.nan_to_num(value, nan=1, posinf=_LARGE, neginf=-_LARGE)
    return float(mended.flat[0]) if (mended == mended.flat[0]).all() else mended


def offer(overrides: dict[str, Any]) -> str:
    (name, value), *more = overrides.items()
    if more or np.ndim(value):
        return "To get past it, run with this finding's overrides."
    return f"To get past it, run with overrides={{{name!r}: {number_text(value)}}}."


def is_meant(program: Program, name: str, value: Array) -> bool:
    """Whether an inf in a constant looks like a mask or an open bound, rather than a number that did not fit."""
    roles = {_role(program, read, op) for read, op in uses(program, name)}
    return not roles & {"factor", "divisor"} and not ("addend" in roles and np.isinf(value).all())


def stand_ins(program: Program, findings: Iterable[Finding]) -> dict[str, Any]:
    """The overrides that warnings offer for constants that were stored as inf or NaN."""
    offered = {
        name: value for each in findings if each.severity != "note" for name, value in (each.overrides or {}).items()
    }
    return {name: value for name, value in offered.items() if not np.isfinite(widen(program.constant(name))).all()}


def with_constants(runs: Runs, found: list[Finding]) -> list[Finding]:
    """What runs showed, and what reading the constants does. Of two findings for one fault, the worse stays."""
    program, execution = runs.program, runs.declared.execution
    stored = [
        each
        for each in _constant_findings(program, is_computed=not execution.record.failures)
        if execution.settings.overrides.keys().isdisjoint(each.overrides or ())
    ]
    warned = {name for each in stored if each.severity != "note" for name in each.overrides or ()}
    found = [each for each in found if each.op not in warned]
    shown = {each.op: at for at, each in reversed(list(enumerate(found))) if each.severity != "note"}
    for each in stored:
        division = _unguarded(program, each.op) if each.kind == "underflow" and each.op else None
        if division is not None and division.name in shown:
            harm = found[shown[division.name]]
            found[shown[division.name]] = dataclasses.replace(
                harm, message=f"{harm.message} {each.message}", overrides=each.overrides
            )
        elif division is not None and each.op in dict(division.reads()).values():
            # Converters give every log and root an epsilon, which no author asked for.
            continue
        elif division is not None and _meets_zero(runs, division, found):
            found.append(dataclasses.replace(each, severity="warning"))
        elif each.op not in shown or found[shown[each.op]].kind != each.kind:
            found.append(each)
    read = {(each.kind, each.op) for each in stored}
    return [each for each in found if each in stored or each.severity != "note" or (each.kind, each.op) not in read]


def _meets_zero(runs: Runs, division: Op, found: list[Finding]) -> bool:
    """Whether the inputs, or a witness of an underflow, bring a 0 to a log or root, whose own epsilon then hides it."""
    program = runs.program
    if main_function(program, division) == "div" and "sqrt" not in functions(program, division):
        return False
    witnesses = (each.witness for each in found if each.kind == "underflow" and each.witness is not None)
    traces = itertools.chain([runs.declared], (run(program, witness) for witness in witnesses))
    values = (trace.peek(name) for trace in traces for _, name in division.reads() if name not in program.constants)
    return any(is_numeric(value) and not value.all() for value in values)


def _constant_findings(program: Program, is_computed: bool) -> Iterator[Finding]:
    """`is_computed` says that runs reach the outputs, and so show which of the risks are real."""
    stored_nan: dict[str, Array] = {}
    for name, type_ in program.types.items():
        if name not in program.constants or not (type_.is_float or type_.is_integer) or not program.affects(name):
            continue
        value = program.small_constant(name)
        if not is_numeric(value) or not value.size:
            continue
        if np.isnan(value).any() and any(_computes(program, op) for _, op in uses(program, name)):
            stored_nan[name] = value
        if np.isinf(value).any():
            yield from _stored_inf(program, name, value, is_computed)
        if type_.dtype in NARROW_FLOATS and not value.any():
            yield from _vanished_epsilon(program, name)
        elif type_.dtype not in NARROW_FLOATS and (type_.is_float or np.abs(value).max() > 127):
            yield from _cast_away(program, name, value)
    if stored_nan:
        yield _stored_nan(program, stored_nan)


def _computes(program: Program, op: Op) -> bool:
    return not isinstance(program.definition(op).family, Movement | Select) and copied(program, op) is None


def _role(program: Program, name: str, op: Op) -> str:
    """What a value is to an op: a "factor", "divisor" or "addend", or its side of an ordering."""
    family = program.definition(op).family
    if isinstance(family, Contraction):
        return "addend" if op.args.get(family.bias) == name else "factor"
    for part in walk(formula(program, op)):
        if isinstance(part, Apply) and Value(name) in part.args:
            is_last = part.args[-1] == Value(name)
            if part.function in _ORDERINGS:
                return part.function if is_last else _ORDERINGS[part.function]
            roles = {"mul": "factor", "div": "divisor" if is_last else "factor", "add": "addend", "sub": "addend"}
            return roles.get(part.function, "")
    return ""


def _stored_inf(program: Program, name: str, value: Array, is_computed: bool) -> Iterator[Finding]:
    inf, type_ = value[np.isinf(value)].flat[0], program.types[name]
    stored = f"{name} is stored as {number_text(inf)}"
    if type_.dtype in NARROW_FLOATS:
        stored += f", as is any number from {number_text(overflow_limit(type_.dtype), 6)} in {type_.element}"
    overrides = {name: finite(value)}
    for read, op in uses(program, name):
        role, severity = _role(program, read, op), "warning"
        if role == "factor":
            risk: Severity = "note" if is_computed else "warning"
            message = f"{op.type} makes NaN from 0 × inf wherever its other operand is 0. The constant {stored}."
            yield Finding("nan", op.name, f"{message} {offer(overrides)}", risk, overrides=overrides)
            continue
        if role == "divisor":
            outcome = f"{op.name} divides by it, and so is 0"
        elif role in _ORDERINGS and type_.dtype in NARROW_FLOATS:
            # `x < inf` is how a program asks whether x is finite.
            severity = "note" if role == ("lt" if inf > 0 else "gt") else "warning"
            outcome = f"{op.name} compares with it, and so gives one answer"
        else:
            continue
        message = f"The constant {stored}. {outcome} for every finite number. Keep that op in fp32 when converting."
        yield Finding("overflow", name, message, "note" if severity == "note" else "warning", overrides=overrides)


def _stored_nan(program: Program, values: dict[str, Array]) -> Finding:
    readers = {
        f"the {param} of {op.type}": None
        for name in values
        for read, op in uses(program, name)
        for param, operand in op.reads()
        if operand == read and _computes(program, op)
    }
    first, overrides = next(iter(values)), {name: finite(value) for name, value in values.items()}
    subject = f"{counted(len(values), 'constant')} are" if len(values) > 1 else "A constant is"
    message = f"{subject} stored as NaN: {brief(values, 2)}, used as {brief(readers, 3)}."
    message += f" What is computed from that means nothing, in fp32 too. {offer(overrides)}"
    reached = {each for name in values for each in program.affects(name)}
    affects = tuple(name for name in program.watched if name in reached)
    return Finding("nan", first, message, "warning", affects, overrides=overrides)


def _vanished_epsilon(program: Program, name: str) -> Iterator[Finding]:
    if division := _unguarded(program, name):
        type_ = program.types[name]
        least = float(ml_dtypes.finfo(type_.dtype).smallest_subnormal)
        overrides = {name: float(f"{least * 16:.1g}")}
        message = (
            f"The constant {name} is stored as 0, as is any epsilon below {number_text(least / 2, 1)} in "
            f"{type_.element}, so it does not keep 0 away from {division.name}. {offer(overrides)}"
        )
        yield Finding("underflow", name, message, "note", overrides=overrides)


def _unguarded(program: Program, name: str) -> Op | None:
    """A stored 0 that is added to a divisor or to what a log reads, or bounds one, was meant to keep it from 0."""
    for read, op in uses(program, name) if name in program.constants else ():
        guards = _is_added(program, read, op) or main_function(program, op) in ("max", "clip")
        if guards and (division := _divided_by(program, op)):
            return division
    return None


def _is_added(program: Program, name: str, op: Op) -> bool:
    return any(
        isinstance(part, Apply) and part.function == "add" and Value(name) in part.args
        for part in walk(formula(program, op))
    )


def _divided_by(program: Program, op: Op) -> Op | None:
    """The op that divides by `op`'s result or by its root, or takes its log. It may be `op` itself."""
    if not {"div", "log"}.isdisjoint(functions(program, op)):
        return op
    for read, user in uses(program, op.name):
        onward = list(uses(program, user.name)) if main_function(program, user) in ("sqrt", "pow") else []
        for name, each in [(read, user), *onward]:
            if (
                _role(program, name, each) == "divisor"
                or main_function(program, each) in ("log", "rsqrt")
                or functions(program, each)[:2] == ["div", "sqrt"]
            ):
                return each
    return None


def _cast_away(program: Program, name: str, value: Array) -> Iterator[Finding]:
    for read, op in uses(program, name):
        if not op.types or op.types[0].dtype not in NARROW_FLOATS or copied(program, op) != read:
            continue
        if program.types[read].dtype == op.types[0].dtype:
            continue
        rounded = widen(round_to(value, op.types[0].dtype))
        overflows = np.isfinite(value) & ~np.isfinite(rounded)
        lost = overflows if overflows.any() else (value != 0) & (rounded == 0)
        if overflows.any() or lost.all():
            message = (
                f"The constant {name}, {number_text(value[lost].flat[0], 7)}, does not fit {op.types[0].element}: "
                f"{op.type} makes it {number_text(rounded[lost].flat[0])}."
            )
            message += " No result was seen to change."
            yield Finding("overflow" if overflows.any() else "underflow", op.name, message, "note")
