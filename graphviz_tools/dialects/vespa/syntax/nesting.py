"""Runs nested work without Python's stack, since a sum of ten thousand terms is a tree as deep."""

from collections.abc import Generator
from typing import Any, TypeVar

Result = TypeVar("Result")
Nested = Generator[Any, Any, Result]
"""A generator that yields another in place of calling it, and is sent that one's result."""


def finish(work: Nested[Result]) -> Result:
    stack: list[Nested[Any]] = [work]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
    finished: Result = result
    return finished
