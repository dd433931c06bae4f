"""Pairs a run's values with those of another run or of a dump."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...core.errors import EvalError, UnknownNameError, did_you_mean
from ...core.program import Program
from ...core.types import OBJECT
from ...engine.trace import Trace
from ..progress import Work
from .measures import Measure, Tolerance, measure
from .result import Comparison, Row


def against_trace(trace: Trace, other: Trace, tolerance: Tolerance, chosen: Mapping[str, str]) -> Work[Comparison]:
    chosen = {ours: other.program.resolve(theirs) for ours, theirs in chosen.items()}
    ours, theirs = _reached(trace), _reached(other)
    paired = _pair(trace, ours, theirs, chosen, other.program.dialect.tidy, other.peek)
    rows = []
    for count, (name, their_name) in enumerate(paired.items()):
        yield count / len(paired)
        row = _first_to_differ(trace, name, other, their_name, tolerance)
        # A program has more constants than steps, and few of them say anything.
        if row and (row.status == "differs" or name not in trace.program.constants or name in chosen):
            rows.append(row)
    return Comparison(
        trace,
        sorted(rows, key=lambda row: _moment(trace, row)),
        tolerance,
        _left_over(trace.program, ours, [row.name for row in rows]),
        _left_over(other.program, theirs, [row.theirs for row in rows]),
    )


def against_dump(
    trace: Trace, dump: Mapping[str, Any], tolerance: Tolerance, chosen: Mapping[str, str]
) -> Work[Comparison]:
    program, ours = trace.program, _reached(trace)
    for theirs in chosen.values():
        if theirs not in dump:
            raise UnknownNameError(f"pairs= has {theirs!r}, which is not in the dump.{did_you_mean(theirs, dump)}")
    rows = []
    paired = _pair(trace, ours, list(dump), chosen, program.dialect.tidy, dump.get)
    for count, (name, theirs) in enumerate(paired.items()):
        yield count / len(paired)
        if (value := trace.peek(name)) is not None:
            is_object = program.types[name].dtype == OBJECT
            dumped = program.dialect.read_value(program, name, dump[theirs]) if is_object else dump[theirs]
            rows.append(Row(name, theirs, name, measure(value, dumped, tolerance), trace.born(name) or 0))
    used = {row.theirs for row in rows}
    return Comparison(
        trace,
        sorted(rows, key=lambda row: _moment(trace, row)),
        tolerance,
        _left_over(program, ours, [row.name for row in rows]),
        [name for name in dump if name not in used],
    )


def _reached(trace: Trace) -> list[str]:
    return [name for name in trace.program.types if trace.reached(name)]


def _left_over(program: Program, names: Sequence[str], compared: Sequence[str]) -> list[str]:
    excluded = {*compared, *program.constants}
    return [name for name in names if name not in excluded]


def _pair(
    trace: Trace,
    ours: Sequence[str],
    theirs: Sequence[str],
    chosen: Mapping[str, str],
    their_tidy: Callable[[str], str],
    their_value: Callable[[str], Any],
) -> dict[str, str]:
    """Their name for each of ours. No name is used twice, unless the user says so."""
    program, paired = trace.program, dict(chosen)
    named = set(chosen.values())
    free = dict.fromkeys(name for name in theirs if name not in named)
    for name in ours:
        if name in free and name not in paired:
            paired[name] = name
            del free[name]
    by_stem: dict[str, list[str]] = {}
    for name in ours:
        for stem in () if name in paired else {program.dialect.tidy(name), program.shown[name], name.lstrip("%")}:
            by_stem.setdefault(stem, []).append(name)
    for name in free:
        stems = dict.fromkeys([name, their_tidy(name), name.lstrip("%")])
        choices = [each for stem in stems for each in by_stem.get(stem, ()) if each not in paired]
        if len(set(choices)) > 1:
            # A value and its casts share a stem.
            likeness = {each: _likeness(trace.peek(each), their_value(name)) for each in choices}
            choices.sort(key=likeness.__getitem__, reverse=True)
        if choices:
            paired[choices[0]] = name
    return paired


def _likeness(ours: Any, theirs: Any) -> tuple[bool, bool]:
    if not isinstance(ours, np.ndarray) or not isinstance(theirs, np.ndarray):
        return False, False
    return ours.size == theirs.size, ours.dtype.kind == theirs.dtype.kind


def _first_to_differ(trace: Trace, name: str, other: Trace, theirs: str, tolerance: Tolerance) -> Row | None:
    """In a loop, the first turn that differs, or else the last. None if either side has no value."""
    found: tuple[Measure, int] | None = None
    for (position, value), (_, their_value) in zip(_turns(trace, name), _turns(other, theirs), strict=False):
        found = measure(value, their_value, tolerance), position
        if found[0].differing:
            break
    return None if found is None else Row(name, theirs, name, *found)


def _turns(trace: Trace, name: str) -> Iterator[tuple[int, Any]]:
    for position in trace.execution.record.positions.get(name, [0]):
        if position > trace.position:
            return
        try:
            yield position, trace.execution.value(name, position)
        except EvalError:
            return


def _moment(trace: Trace, row: Row) -> tuple[float, int]:
    """When a value starts to count. For a constant that is just before it is first read."""
    program = trace.program
    order = program.order[program.node(row.name)]
    if row.name not in program.constants:
        return row.position, order
    positions = trace.execution.record.positions
    names, first_read = [row.name], np.inf
    while names:
        for op in program.consumers.get(names.pop(), ()):
            if op.name in program.constants:
                names += op.results
            elif op.name in positions:
                first_read = min(first_read, positions[op.name][0])
    return first_read - 0.5, order
