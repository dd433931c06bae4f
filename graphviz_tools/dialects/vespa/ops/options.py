"""How an op holds its operands and options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....core.ops import Argument, Literal, Operand
from ....core.sites import Site
from ....core.types import Type

OPTIONS = "options"
REST = "values"
_SLOTS = {"if": ("cond", "a", "b")} | dict.fromkeys(("tree", "trees", "literal", "generate"), ())


@dataclass(frozen=True, eq=False)
class Options:
    """What the text gave an op besides operands, such as dimension names or a lambda."""

    given: Mapping[str, Any]

    def __str__(self) -> str:
        return ", ".join(word for value in self.given.values() for word in _words(value))


def _words(value: Any) -> list[str]:
    return [word for each in value for word in _words(each)] if isinstance(value, tuple) else [str(value)]


def arguments(kind: str, operands: Sequence[Operand], options: Mapping[str, Any]) -> dict[str, Argument]:
    slots = _SLOTS.get(kind, ("x", "y"))
    args: dict[str, Argument] = dict(zip(slots, operands, strict=False))
    if rest := operands[len(slots) :]:
        args[REST] = tuple(rest)
    if options:
        args[OPTIONS] = Literal(Type("options", kind="object"), Options(options))
    return args


def in_order(args: Mapping[str, Any]) -> list[Any]:
    """The operands among an op's arguments, or among their values, as the text has them."""
    return [args[slot] for slot in ("cond", "a", "b", "x", "y") if slot in args] + list(args.get(REST, ()))


def options_of(site: Site) -> Mapping[str, Any]:
    literal = site.op.args.get(OPTIONS)
    given: Mapping[str, Any] = literal.value.given if isinstance(literal, Literal) else {}
    return given
