"""Op definitions: an op's evaluation, checks and family, in one place."""

import inspect
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from .errors import EvalError
from .families import Family, Masks, Terms
from .ops import Block, Op
from .sites import Call, Site
from .types import Array

Function = TypeVar("Function", bound=Callable[..., Any])


class Handle(NamedTuple):
    """A value as it stood at one moment of a run. Control flow passes these, so that a cell's path can be followed."""

    name: str
    position: int
    read: Callable[[], Any]


Flow = Generator[tuple[Block, tuple[Handle, ...]], tuple[Handle, ...], tuple[Handle, ...]]
"""A control-flow op is a generator over Handles. It yields (block, arguments), is sent the block's outputs, and
returns its results."""


@dataclass(frozen=True, eq=False)
class OpDef:
    evaluate: Callable[..., Any]
    """Takes operands by name, with narrow types widened, and returns a result or a tuple of them. The engine rounds
    each to its declared type. It must not change its operands."""
    family: Family = field(default_factory=Family)
    check: Callable[[Site], Iterable[str]] | None = None
    """Yields a message for each rule that the op breaks."""
    constant: bool = False
    """It is no step: it is evaluated when first read."""
    variadic: tuple[str, ...] = ()
    """Parameters that always receive a tuple, even of one operand."""
    sized_by_data: bool = False
    """The result's shape depends on the operands' cells, as for `non_zero`."""
    saturation: Callable[[Call], Array] | None = None
    """Which result cells were clipped to the range of their type."""

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.evaluate).parameters

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.parameters.items() if each.default is not each.empty}

    @cached_property
    def takes_call(self) -> bool:
        return next(iter(self.parameters), None) == "call"

    @cached_property
    def is_control_flow(self) -> bool:
        return inspect.isgeneratorfunction(self.evaluate)

    @cached_property
    def is_plain_function(self) -> bool:
        """Whether calling `evaluate` with the operands is all that `apply` does."""
        return type(self).apply is OpDef.apply and not self.takes_call and not self.is_control_flow

    def accepts(self, param: str) -> bool:
        return param in self.parameters or any(each.kind is each.VAR_KEYWORD for each in self.parameters.values())

    @cached_property
    def required(self) -> tuple[str, ...]:
        return tuple(
            name
            for name, each in self.parameters.items()
            if each.default is each.empty and each.kind is not each.VAR_KEYWORD and name != "call"
        )

    def apply(self, call: Call) -> tuple[Any, ...]:
        results = self.evaluate(call, **call.args) if self.takes_call else self.evaluate(**call.args)
        return results if isinstance(results, tuple) else (results,)

    def depends(self, call: Call, cells: Array, result: int) -> Masks:
        return self.family.depends(call, cells, result)

    def terms(self, call: Call, index: tuple[int, ...], result: int) -> list[Terms]:
        return self.family.terms(call, index, result)


def unsupported_message(op: Op) -> str:
    return f"{op.type} is not an op that can be evaluated here. Supply its result with overrides=."


def _unsupported(call: Call, **operands: Any) -> None:
    raise EvalError(unsupported_message(call.op), "unsupported")


UNSUPPORTED = OpDef(_unsupported)


class OpTable(Mapping[str, OpDef]):
    """A dialect's ops, by kind."""

    def __init__(self) -> None:
        self._definitions: dict[str, OpDef] = {}

    def define(self, kind: str, family: Family | None = None, **traits: Any) -> Callable[[Function], Function]:
        """A decorator that makes a function the op `kind`. `traits` are the other fields of OpDef."""

        def register(evaluate: Function) -> Function:
            if kind in self._definitions:
                raise ValueError(f"the op {kind} is defined twice")
            self._definitions[kind] = OpDef(evaluate, family or Family(), **traits)
            return evaluate

        return register

    def __getitem__(self, kind: str) -> OpDef:
        return self._definitions[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(self._definitions)

    def __len__(self) -> int:
        return len(self._definitions)
