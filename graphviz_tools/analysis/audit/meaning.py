"""What an op does, as far as the audit needs to know, read from its family and formula."""

from collections.abc import Iterator

from ...core.expr import Apply, Expr, Value, walk
from ...core.families import Movement
from ...core.ops import Op, operands_of
from ...core.program import Program
from ...core.types import OBJECT, Type

COMPARISONS = frozenset({"lt", "le", "gt", "ge", "eq", "ne"})
_JUMPS = COMPARISONS | {"floor", "ceil", "round", "sign", "mod", "floordiv"}


def formula(program: Program, op: Op) -> Expr:
    try:
        return program.site(op).formula()
    except program.MALFORMED:
        return Apply("", ())


def functions(program: Program, op: Op) -> list[str]:
    """Those in an op's formula, outermost first."""
    return [part.function for part in walk(formula(program, op)) if isinstance(part, Apply)]


def main_function(program: Program, op: Op) -> str:
    return next(iter(functions(program, op)), "")


def may_be_float(type_: Type) -> bool:
    """Some dialects leave it to the data to tell a value's type."""
    return type_.is_float or type_.dtype == OBJECT


def decides(program: Program, op: Op, result: str) -> bool:
    """Whether the least change in a float operand can make a result jump."""
    return not may_be_float(program.types[result]) or not _JUMPS.isdisjoint(functions(program, op))


def copied(program: Program, op: Op) -> str | None:
    """The one value whose cells an op only moves or casts."""
    family = program.definition(op).family
    if isinstance(family, Movement):
        data = [operand for param in family.data for operand in operands_of(op.args.get(param, ()))]
        return data[0] if len(data) == 1 and isinstance(data[0], str) else None
    match formula(program, op):
        case Apply("cast" | "identity", [Value(name)]) | Value(name):
            return name
    return None


def original(program: Program, name: str) -> str:
    """The value that `name` is made from by nothing but movement and casts."""
    while name in program.producers and name not in program.constants:
        if (source := copied(program, program.producers[name])) is None:
            break
        name = source
    return name


def uses(program: Program, name: str) -> Iterator[tuple[str, Op]]:
    """Each op that reads a value, or a moved or cast copy of it, with the name that it reads."""
    stack = [name]
    while stack:
        for op in dict.fromkeys(program.consumers.get(name := stack.pop(), ())):
            yield name, op
            if copied(program, op) == name:
                stack += op.results
