"""The records that a reader fills in: ops, their operands, and blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn
from typing import Literal as OneOf

import numpy as np

from .errors import EvalError
from .types import Type


class Span(NamedTuple):
    """Where a statement stands in the program's text, as character offsets."""

    start: int
    end: int


@dataclass(eq=False, slots=True)
class Literal:
    """A value written in the file. It is no node of the graph."""

    type: Type
    value: Any = None
    load: Callable[[], Any] | None = None
    """Reads a value that is too large to read at load time, or raises EvalError. It must pickle."""

    @classmethod
    def of(cls, value: Any) -> "Literal":
        array = np.asarray(value)
        return cls(Type.of(array), array)

    def read(self) -> Any:
        return self.value if self.load is None else self.load()


@dataclass(frozen=True)
class Unreadable:
    """The `load` of a literal whose cells are missing or damaged."""

    message: str
    kind: str = "invalid"

    def __call__(self) -> NoReturn:
        raise EvalError(self.message, self.kind)


Operand = str | Literal
"""A value's name, or a literal."""
Argument = Operand | tuple[Operand, ...]


def operands_of(argument: Argument) -> tuple[Operand, ...]:
    return argument if isinstance(argument, tuple) else (argument,)


@dataclass(eq=False, slots=True)
class Op:
    """One statement, in any dialect."""

    type: str
    """As the file spells it."""
    args: dict[str, Argument]
    """All that evaluation needs, attributes included, by the parameter names of the op's definition."""
    results: tuple[str, ...]
    types: tuple[Type, ...]
    """One for each result."""
    kind: str = ""
    """The key of its definition in the dialect's op table; `type` if left empty."""
    name: str = ""
    """Its node's key. Linking sets it."""
    attrs: dict[str, str] = field(default_factory=dict)
    """What else the file said, as text for the inspector."""
    blocks: tuple["Block", ...] = ()
    span: Span | None = None
    scope: tuple[str, ...] = ()
    """The path of the module that it came from, if the file knows."""
    origin: str = ""
    """The source line or location that it came from, if the file knows."""
    variable: str = ""
    """What the author's source called its first result, where the converter lost that. No two ops share one."""
    state: tuple[OneOf["read", "write"], str] | None = None
    """The state input that it touches. A read's result is the last value written. A write's result is the new value."""
    after: tuple[str, ...] = ()
    """Nodes that must run first because they touch the same state. Linking sets it."""

    def __post_init__(self) -> None:
        self.kind = self.kind or self.type

    def reads(self) -> Iterator[tuple[str, str]]:
        """The (parameter, value name) of each operand that is not a literal."""
        for param, argument in self.args.items():
            for operand in operands_of(argument):
                if isinstance(operand, str):
                    yield param, operand

    def __repr__(self) -> str:
        return f"<{self.type} {self.name}>"


@dataclass(eq=False, slots=True)
class Block:
    """A function's body, a branch or a loop body. It may read the values of the blocks around it."""

    params: dict[str, Type]
    ops: list[Op]
    outputs: tuple[str, ...]
    label: str = ""
    """What the owning op calls it, such as "body"."""
    fed_by: str = ""
    """The owning op's parameter whose operands give `params` their first values."""

    def walk(self) -> Iterator[Op]:
        """Every op, nested ones before the op that owns them, so each comes after all that it depends on."""
        for op in self.ops:
            for block in op.blocks:
                yield from block.walk()
            yield op
