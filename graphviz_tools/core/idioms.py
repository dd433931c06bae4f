"""Idioms: groups of ops that a converter expanded from one, found by structure and treated as one op again."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .definitions import OpDef
from .ops import Argument, Op
from .sites import Site

if TYPE_CHECKING:
    from .program import Program


@dataclass(frozen=True)
class Match:
    members: tuple[Op, ...] = ()
    args: dict[str, Argument] = field(default_factory=dict)
    """The operands of the idiom as one op."""


@dataclass(frozen=True)
class Idiom:
    name: str
    last: tuple[str, ...]
    """The kinds of op that can end it."""
    match: Callable[[Program, Op], Iterable[Match]]
    """The ways in which it matches a candidate for its last op, the preferred one first."""
    definition: OpDef
    """Its meaning as one op. A run still executes the members; `evaluate` serves analyses and tests."""
    absorbs_nonfinite: bool = False
    """It makes NaNs or infs on purpose and removes them again, so those inside it are no finding."""


@dataclass(frozen=True, eq=False)
class Fold:
    """A match. `op` stands for all the members, and has the name and results of the last."""

    op: Op
    definition: OpDef
    members: tuple[Op, ...]
    """In execution order, without constants. Other ops may run between them."""
    absorbs_nonfinite: bool = False


class Pattern:
    """Describes the value that an operand must be. Patterns may share parts, which must then match the same op."""

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        raise NotImplementedError

    def __call__(self, program: Program, op: Op) -> Iterator[Match]:
        return self.matches(program, op.name, Match())


@dataclass(frozen=True)
class Capture(Pattern):
    """Any operand, which becomes the idiom's parameter `param`. Each use of one parameter is the same operand."""

    param: str

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        if found.args.get(self.param, argument) == argument:
            yield Match(found.members, found.args | {self.param: argument})


@dataclass(frozen=True)
class Constant(Pattern):
    """A constant operand that passes `test`, if one is given. It is captured if `param` is given."""

    test: Callable[[Any], Any] | None = None
    param: str = ""

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        if isinstance(argument, tuple) or not program.is_constant(argument):
            return
        if self.test is None or ((value := program.small_constant(argument)) is not None and self.test(value)):
            yield Match(found.members, found.args | {self.param: argument}) if self.param else found


class Either(Pattern):
    def __init__(self, *choices: Pattern) -> None:
        self.choices = choices

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        for choice in self.choices:
            yield from choice.matches(program, argument, found)


class Made(Pattern):
    """The result of an op of `kind` whose named operands match. `where` tests whatever else must hold."""

    def __init__(self, kind: str, /, where: Callable[[Site], Any] | None = None, **operands: Pattern) -> None:
        self.kind, self.where, self.operands = kind, where, operands

    def matches(self, program: Program, argument: Argument, found: Match) -> Iterator[Match]:
        op = program.producers.get(argument) if isinstance(argument, str) else None
        if op is None or op.kind != self.kind or not self.operands.keys() <= op.args.keys():
            return
        if self.where is None or self.where(program.site(op)):
            found = found if op in found.members else Match((*found.members, op), found.args)
            yield from self._operands(program, op, list(self.operands.items()), found)

    def _operands(self, program: Program, op: Op, rest: list[tuple[str, Pattern]], found: Match) -> Iterator[Match]:
        if not rest:
            yield found
            return
        param, pattern = rest[0]
        for partial in pattern.matches(program, op.args[param], found):
            yield from self._operands(program, op, rest[1:], partial)


def find_folds(program: Program) -> list[Fold]:
    """Matches that share no op, in execution order. A later op, and then an earlier idiom, wins."""
    ending_in: dict[str, list[Idiom]] = {}
    for idiom in program.dialect.idioms:
        for kind in idiom.last:
            ending_in.setdefault(kind, []).append(idiom)
    folds: list[Fold] = []
    taken: set[Op] = set()
    for op in reversed(program.ops.values()):
        for idiom in () if op in taken else ending_in.get(op.kind, ()):
            if fold := _fold(idiom, program, op, taken):
                folds.append(fold)
                taken.update(fold.members)
                break
    return folds[::-1]


def _fold(idiom: Idiom, program: Program, last: Op, taken: set[Op]) -> Fold | None:
    # A pattern may assume well-formed ops. A malformed one is reported by the checks, and simply does not fold.
    with contextlib.suppress(*program.MALFORMED):
        for match in idiom.match(program, last):
            members = _members(program, match.members)
            if len(members) > 1 and taken.isdisjoint(members) and _is_sealed(program, members, last):
                whole = Op(idiom.name, dict(match.args), last.results, last.types, name=last.name, span=last.span)
                whole.scope, whole.origin = last.scope, last.origin
                return Fold(whole, idiom.definition, members, idiom.absorbs_nonfinite)
    return None


def _members(program: Program, ops: Iterable[Op]) -> tuple[Op, ...]:
    return tuple(sorted({op for op in ops if not program.is_constant(op.name)}, key=lambda op: program.order[op.name]))


def _is_sealed(program: Program, members: tuple[Op, ...], last: Op) -> bool:
    """Whether only the last member's results are seen from outside, so that one box can stand for them all."""
    inside = set(members)
    return all(
        program.owners.get(member.name) == program.owners.get(last.name)
        and name not in program.watched
        and inside.issuperset(program.consumers.get(name, ()))
        for member in members
        if member is not last
        for name in member.results
    )
