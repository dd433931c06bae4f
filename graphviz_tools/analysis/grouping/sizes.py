"""Arithmetic on shapes. A converter emits much of it for flexible inputs, and none of it touches a cell."""

from collections.abc import Mapping, Sequence

from ...core.families import ShapeOnly
from ...core.program import Program
from .groups import Group, Item, nodes_of

_MOST_CELLS = 16


def size_nodes(program: Program) -> set[str]:
    """The ops that measure a shape, and those that compute a few numbers from nothing but such measures."""
    found: set[str] = set()
    for node, op in program.ops.items():
        if node in program.constants or node in program.fold_of or node in program.watched or op.blocks or op.state:
            continue
        measures = isinstance(program.definition(op).family, ShapeOnly)
        if measures or found:
            read = {program.node(name) for _, name in op.reads() if name not in program.constants}
            is_small = all(type_.cells is not None and type_.cells <= _MOST_CELLS for type_ in op.types)
            if is_small and (op.types[0].is_integer if measures else read and read <= found):
                found.add(node)
    return found


def with_sizes_folded(items: list[Item], sizes: set[str], sources: Mapping[str, Sequence[str]]) -> list[Item]:
    """Each op of `sizes` waits for the first item that needs it, and all that wait for one item make a group."""
    waiting: dict[str, int] = {}
    folded: list[Item] = []
    for index, item in enumerate(items):
        if isinstance(item, str) and item in sizes:
            waiting[item] = index
            continue
        needed: dict[str, int] = {}
        stack = list(nodes_of(item)) if waiting else []
        while stack:
            for source in sources[stack.pop()]:
                if source in waiting:
                    needed[source] = waiting.pop(source)
                    stack.append(source)
        members = tuple(sorted(needed, key=needed.__getitem__))
        folded += [Group("shape", "sizes", members), item] if len(members) > 1 else [*members, item]
    return [*folded, *waiting]
