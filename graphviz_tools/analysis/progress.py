"""Long work as a generator, so that a widget can show how far it is and stop it."""

from collections.abc import Generator
from typing import TypeVar

import numpy as np

from ..engine.execution import Execution
from ..engine.trace import Trace

Result = TypeVar("Result")
Work = Generator[float, None, Result]
"""Yields the share that is done wherever it can pause, and returns its result."""

_STEPS_AT_ONCE = 32


def finish(work: Work[Result]) -> Result:
    try:
        while True:
            next(work)
    except StopIteration as end:
        result: Result = end.value
        return result


def within(start: float, end: float, work: Work[Result]) -> Work[Result]:
    """`work` as the part of a larger one that lies between two shares."""
    try:
        while True:
            yield start + (end - start) * next(work)
    except StopIteration as stop:
        result: Result = stop.value
        return result


def whole_run(execution: Execution) -> Work[Trace]:
    total = len(execution.program.steps_of(execution.program.body))
    while not execution.finished:
        yield min(execution.advance(len(execution.record.steps) + _STEPS_AT_ONCE) / total, 1)
    return Trace(execution, execution.advance(np.inf))
