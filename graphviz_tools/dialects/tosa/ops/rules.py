"""The ERROR_IFs that follow from a signature and a type table, and those that several operators share."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ....core.findings import counted
from ....core.numbers import number_text
from ....core.ops import Literal
from ....core.types import Type, integer_range, shape_text
from ..elements import ShapeType, element_name
from .facts import Facts, NotKnownError
from .signatures import CONCRETE, INTEGERS, Port, Row

Rule = Callable[[Facts], Iterable[str]]
"""Yields a message for each way in which an op breaks it."""

_CHOICES = {
    "nan_mode": ("PROPAGATE", "IGNORE"),
    "mode": ("NEAREST", "BILINEAR"),
    "rounding_mode": ("SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"),
}


def either(words: Iterable[str]) -> str:
    *most, last = dict.fromkeys(words)
    return f"{', '.join(most)} or {last}" if most else last


def result_count(facts: Facts) -> Iterator[str]:
    wanted, found = facts.signature.results, len(facts.op.results)
    if not any(port.is_list for port in wanted) and len(wanted) != found:
        yield f"{facts.op.type} has {counted(len(wanted), 'output')}, but the file lists {found}."


def _is_loose(facts: Facts, port: Port) -> bool:
    """Whether a port was an attribute in the graph's own version, and so has no tensor type to judge."""
    return isinstance(facts.op.args.get(port.name), Literal) or (port.is_constant and facts.version < "1.0")


def _typed_ports(facts: Facts) -> Iterator[tuple[Port, str]]:
    for port in sorted(facts.signature.ports.values(), key=lambda port: port.is_constant):
        if port.name == "acc_type" and port.name in facts.op.args:
            yield port, str(facts.number(port.name)).lower()
        elif port.element and not _is_loose(facts, port):
            yield from ((port, element_name(each)) for each in facts.types(port.name) if not each.inferred)


def bound_types(facts: Facts) -> Row:
    """The element type of each variable, as the first port that has it says."""
    return dict(reversed([(port.element, element) for port, element in _typed_ports(facts)]))


def supported_types(facts: Facts, table: Sequence[Row]) -> Iterator[str]:
    first: dict[str, tuple[str, str]] = {}
    for port, element in _typed_ports(facts):
        if port.element in CONCRETE:
            if element != port.element:
                yield f"{port.name} is {element}, but must be {port.element}."
            continue
        name, wanted = first.setdefault(port.element, (port.name, element))
        # An unsigned tensor's zero point is stored in the signed type of its width.
        if element != wanted and not (port.is_constant and element == wanted.removeprefix("u")):
            yield f"{port.name} is {element}, but must have the type of {name}, which is {wanted}."
    if table and not any(all(row.get(key, found) == found for key, (_, found) in first.items()) for row in table):
        yield _unsupported_types(facts, {key: first[key] for key in first if key in table[0]}, table)


def _unsupported_types(facts: Facts, found: dict[str, tuple[str, str]], table: Sequence[Row]) -> str:
    leading = next(iter(found))
    if len(table) > 12:
        table = [row for row in table if row[leading] == found[leading][1]] or table
    if len(found) == 1 or len(table) > 12:
        name, element = found[leading]
        allowed = either(row[leading] for row in table)
        return f"{facts.op.type} does not support {element} for {name}. TOSA {facts.version} allows {allowed}."
    names, elements = (", ".join(words) for words in zip(*found.values(), strict=True))
    allowed = either(f"({', '.join(row[key] for key in found)})" for row in table)
    return f"{facts.op.type} does not support ({elements}) for ({names}). TOSA {facts.version} allows {allowed}."


def ranks_and_sizes(facts: Facts) -> Iterator[str]:
    letters: dict[str, tuple[str, int]] = {}
    for port in facts.signature.ports.values():
        for type_, shape in zip(facts.types(port.name), facts.shapes(port.name), strict=True):
            if shape is None or (port.sizes is None and isinstance(type_, ShapeType)):
                continue
            if len(shape) < port.least_rank:
                yield f"{port.name} has rank {len(shape)}, but must have a rank of at least {port.least_rank}."
            elif port.sizes is not None and (port.sizes[0].isdigit() and len(port.sizes) == 1):
                yield from _length(facts, port, int(port.sizes[0]), type_)
            elif port.sizes is not None:
                yield from _sizes(port.name, port.sizes, shape, letters)


def _length(facts: Facts, port: Port, length: int, type_: Type) -> Iterator[str]:
    if type_.cells not in (None, length):
        yield f"{port.name} has {counted(type_.cells or 0, 'value')}, but must have {length}."
    elif type_.shape is not None and len(type_.shape) != 1 and not _is_loose(facts, port):
        yield f"{port.name} has shape {shape_text(type_.shape)}, but must have [{length}]."


def _sizes(
    name: str, pattern: Sequence[str], shape: Sequence[int | None], letters: dict[str, tuple[str, int]]
) -> Iterator[str]:
    layout = f"[{', '.join(pattern)}]"
    if len(shape) != len(pattern):
        yield f"{name} has shape {shape_text(shape)}, but must have rank {len(pattern)}: {layout}."
        return
    for letter, size in zip(pattern, shape, strict=True):
        if size is not None and (earlier := letters.setdefault(letter, (name, size)))[1] != size:
            yield (
                f"{name} is {layout} = {shape_text(shape)}, so {letter} is {size}, "
                f"but in {earlier[0]} it is {earlier[1]}. They must be equal."
            )


def positive_sizes(facts: Facts) -> Iterator[str]:
    for name in (*(name for _, name in facts.op.reads()), *facts.op.results):
        type_ = facts.site.program.types[name]
        if 0 in (type_.shape or ()) and not isinstance(type_, ShapeType):
            yield f"{name} has shape {shape_text(type_.shape)}, but every size must be at least 1."


def known_choices(facts: Facts) -> Iterator[str]:
    for name, choices in _CHOICES.items():
        if name in facts.op.args and facts.number(name) not in choices:
            yield f"{name} is {facts.number(name)}, but must be {either(choices)}."


def same_shape(facts: Facts) -> Iterator[str]:
    name = facts.signature.operands[0].name
    return facts.expect_shape(facts.shape(name), f"that of {name}")


def broadcast(facts: Facts) -> Iterator[str]:
    shapes = {port.name: facts.shape(port.name) for port in facts.signature.operands if not port.is_constant}
    listed = " and ".join(f"{name} {shape_text(shape)}" for name, shape in shapes.items())
    if len(set(map(len, shapes.values()))) > 1:
        yield f"The ranks of {listed} differ. TOSA broadcasts only between equal ranks: reshape first."
        return
    expected: list[int | None] = []
    for axis, sizes in enumerate(zip(*shapes.values(), strict=True)):
        fixed = set(sizes) - {1, None}
        if len(fixed) > 1:
            yield f"{listed} do not broadcast: along axis {axis} the sizes must be equal or 1."
            return
        expected.append(fixed.pop() if fixed else None if None in sizes else 1)
    yield from facts.expect_shape(expected, f"the broadcast of {listed}")


def valid_axis(facts: Facts) -> int:
    """The op's axis, if its first operand has it."""
    axis = int(facts.number("axis"))
    if not 0 <= axis < len(facts.shape(facts.signature.operands[0].name)):
        raise NotKnownError
    return axis


def axis_in_range(facts: Facts) -> Iterator[str]:
    name = facts.signature.operands[0].name
    axis, rank = facts.number("axis"), len(facts.shape(name))
    if not 0 <= axis < max(rank, 1):
        yield f"axis is {axis}, but {name} has rank {rank}, so it must be from 0 to {max(rank - 1, 0)}."


def at_least(name: str, least: int) -> Rule:
    def rule(facts: Facts) -> Iterator[str]:
        if min(values := facts.ints(name), default=least) < least:
            yield f"{name} is {values}, but each value must be at least {least}."

    return rule


def zero_point(name: str, of: str) -> Rule:
    def rule(facts: Facts) -> Iterator[str]:
        if (element := facts.element(of)) != "int8" and (value := facts.number(name)) != 0:
            yield f"{name} is {number_text(value)}, but must be 0: {of} is {element}, and only int8 has a zero point."

    return rule


def attribute_fits(facts: Facts, name: str, element: str) -> Iterator[str]:
    """Before 1.0 a file held these numbers in one wide type, whatever the op's was."""
    if isinstance(facts.op.args[name], Literal) and element in INTEGERS:
        low, high = integer_range(element)
        if outside := [value for value in facts.ints(name) if not low <= value <= high]:
            yield f"{name} holds {outside[0]}, but must be {element}, from {low} to {high}."


def one_each(name: str, per_axis: int = 1) -> Rule:
    """A vector must have `per_axis` values for each axis of input1."""

    def rule(facts: Facts) -> Iterator[str]:
        rank, length = len(facts.shape("input1")), facts.types(name)[0].cells
        if length not in (None, per_axis * rank):
            found = counted(length or 0, "value")
            yield f"{name} has {found}, but input1 has rank {rank}, so it must have {per_axis * rank}."

    return rule


def divides_exactly(formula: str, span: int, step: int) -> Iterator[str]:
    if span % step:
        yield f"{formula} is {span} / {step}, which must be a whole number, but leaves {span % step} over."
