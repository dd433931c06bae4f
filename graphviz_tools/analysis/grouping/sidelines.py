"""Ops off the main line of a program: arithmetic on shapes, and the preparing of weights."""

from collections.abc import Iterator, Mapping, Sequence

from ...core.families import ShapeOnly
from ...core.ops import Op
from ...core.program import Program
from .groups import Group, Item, nodes_of

_MOST_CELLS = 16


def _movable(program: Program) -> Iterator[tuple[str, Op]]:
    for node, op in program.ops.items():
        if not (
            node in program.constants or node in program.fold_of or node in program.watched or op.blocks or op.state
        ):
            yield node, op


def size_nodes(program: Program) -> set[str]:
    """The ops that measure a shape, and those that compute a few numbers from nothing but such measures."""
    found: set[str] = set()
    for node, op in _movable(program):
        measures = isinstance(program.definition(op).family, ShapeOnly)
        if measures or found:
            read = {program.node(name) for _, name in op.reads() if name not in program.constants}
            is_small = all(type_.cells is not None and type_.cells <= _MOST_CELLS for type_ in op.types)
            if is_small and (op.types[0].is_integer if measures else read and read <= found):
                found.add(node)
    return found


def prepared_weights(program: Program) -> set[str]:
    """The ops that read only constants, or one another. A compiler often puts them all at the start."""
    found: set[str] = set()
    for node, op in _movable(program):
        if all(name in program.constants or name in found for _, name in op.reads()):
            found.add(node)
    return found


def beside_users(
    items: list[Item], sizes: set[str], prepared: set[str], sources: Mapping[str, Sequence[str]]
) -> list[Item]:
    """Each of those ops waits for the first item that needs it. The `sizes` that wait for one item make a group."""
    waiting: dict[str, int] = {}
    folded: list[Item] = []
    for index, item in enumerate(items):
        if isinstance(item, str) and (item in sizes or item in prepared):
            waiting[item] = index
            continue
        needed: dict[str, int] = {}
        stack = list(nodes_of(item)) if waiting else []
        while stack:
            for source in sources[stack.pop()]:
                if source in waiting:
                    needed[source] = waiting.pop(source)
                    stack.append(source)
        ordered = sorted(needed, key=needed.__getitem__)
        members = tuple(node for node in ordered if node in sizes and node not in prepared)
        folded += [node for node in ordered if node in prepared]
        folded += [Group("shape", "sizes", members), item] if len(members) > 1 else [*members, item]
    return [*folded, *waiting]
