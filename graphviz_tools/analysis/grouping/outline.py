"""The tree of groups of one program."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby

from ...core.ops import Block, Op
from ...core.program import Program
from .groups import Group, Item, crossings, narrowest, nodes_of
from .layers import Stretch, by_repetition, by_scope, by_weights
from .modules import Path, common_title, scope_path, weight_paths
from .sidelines import beside_users, prepared_weights, size_nodes

_READABLE = 40
"""Up to this many boxes are left as they are."""
_READABLE_RANKER = 300
"""Sub-scores are what a ranker's reader came for, so they stay in sight for longer."""
_MOST_CHILDREN = 150
_SECTION = 60
_FEWEST_IN_SECTION = 6
_MOST_LAYERS = 24
_LAYERS_IN_RUN = 8


class Outline:
    """Every node but the constants, in `items`. No group has many children, so each can be laid out by itself."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.nodes = [node for node in program.order if node not in program.constants or node in program.watched]
        self.sources: dict[str, list[str]] = {node: [] for node in self.nodes}
        """The nodes that each one reads, or must follow."""
        for edge in program.edges:
            # What an op only hands on to its blocks reaches it through them.
            blocks = program.ops[edge.target].blocks if edge.target in program.ops else ()
            is_handed_on = any(block.params and block.fed_by == edge.arg for block in blocks)
            if edge.source in self.sources and edge.target in self.sources and not is_handed_on:
                self.sources[edge.target].append(edge.source)
        self.sizes = size_nodes(program)
        """The nodes that do arithmetic on shapes."""
        self._prepared = prepared_weights(program)
        inputs, ops = list(program.body.params), self._block(program.body)
        self.is_flat = len(ops) <= (_READABLE_RANKER if program.labels else _READABLE)
        """It is small enough to show with no layers or sections."""
        self.items: tuple[Item, ...] = (*self._bounded(inputs), *(ops if self.is_flat else self._top_level(ops)))

    @cached_property
    def parents(self) -> dict[str, tuple[Group, ...]]:
        """The groups around each node, outermost first. Nodes are in the order of `items`."""
        parents: dict[str, tuple[Group, ...]] = {}
        stack: list[tuple[Item, tuple[Group, ...]]] = [(item, ()) for item in reversed(self.items)]
        while stack:
            item, around = stack.pop()
            if isinstance(item, str):
                parents[item] = around
            else:
                inside = (*around, item)
                stack += [(child, inside) for child in reversed(item.children)]
        return parents

    @cached_property
    def groups(self) -> dict[str, Group]:
        """Every group, by its id."""
        return {group.id: group for around in dict.fromkeys(self.parents.values()) for group in around}

    @property
    def has_layers(self) -> bool:
        return any(group.kind == "layer" for group in self.groups.values())

    @cached_property
    def steps(self) -> dict[str, int]:
        """Each op's number, which is its position in a run with no loops or branches."""
        ops = (node for node in self.program.ops if node not in self.program.constants)
        return {node: number for number, node in enumerate(ops, 1)}

    @cached_property
    def modules(self) -> dict[str, str]:
        """The name of the module, within its layer, for each op that is all of one or holds its weights."""
        sizes = Counter(self._scopes.values())
        alone = {node: path[-1] for node, path in self._scopes.items() if sizes[path] == 1}
        return {node: path[-1] for node, path in self._weights.items()} | alone

    @cached_property
    def _scopes(self) -> dict[str, Path]:
        ops = self.program.ops
        return {node: scope_path(ops[node].scope) for node in self.nodes if node in ops and ops[node].scope}

    @cached_property
    def _weights(self) -> dict[str, Path]:
        return weight_paths(self.program)

    def _block(self, block: Block) -> list[Item]:
        program = self.program
        items: list[Item] = []
        for op in block.ops:
            if fold := program.folds.get(op.name):
                items.append(Group("fold", fold.op.type, tuple(member.name for member in fold.members)))
            elif op.name in self.sources and op.name not in program.fold_of:
                items.append(self._with_blocks(op))
        return beside_users(items, self.sizes, self._prepared, self.sources)

    def _with_blocks(self, op: Op) -> Item:
        inner = [(block, [*block.params, *self._block(block)]) for block in op.blocks]
        blocks = [Group("block", block.label, self._bounded(items)) for block, items in inner if items]
        return Group("block", op.type, (*blocks, op.name)) if blocks else op.name

    def _top_level(self, items: list[Item]) -> list[Item]:
        found = self._scoped(items, 0) if self._scopes else items
        if len(found) == len(items):
            found = self._weighted(items, 0)
        if len(found) == len(items):
            found = self._repeated(items)
        if len(found) == len(items):
            return list(self._bounded(items))
        # The results stay in sight, unless a layer makes them.
        end = len(found)
        while end and isinstance(found[end - 1], str) and found[end - 1] in self.program.watched:
            end -= 1
        tidied: list[Item] = []
        for is_loose, run in groupby(found[:end], key=_is_loose):
            stretch = list(run)
            tidied += [self._section(stretch)] if is_loose and len(stretch) >= _FEWEST_IN_SECTION else stretch
        return [*self._bounded(tidied), *self._bounded(found[end:])]

    def _scoped(self, items: list[Item], depth: int) -> list[Item]:
        def part(item: Item) -> str | None:
            path = self._scopes.get(nodes_of(item)[-1])
            return None if path is None else path[depth] if depth < len(path) else ""

        def grouped(stretch: Stretch) -> list[Item]:
            inner = self._scoped(items[stretch.start : stretch.stop], depth + 1)
            is_layer = stretch.title[-1].isdigit()
            # A module that holds nearly everything, such as "encoder", would only hide the layers.
            if len(inner) == 1 or stretch.stop - stretch.start > len(items) * (0.9 if is_layer else 0.7):
                return inner
            return [Group("layer" if is_layer else "section", stretch.title, self._bounded(inner))]

        stretches = by_scope(list(map(part, items)))
        return _replaced(items, {each: grouped(each) for each in stretches})

    def _weighted(self, items: list[Item], depth: int) -> list[Item]:
        def part(item: Item) -> str | None:
            path = next(filter(None, map(self._weights.get, nodes_of(item))), None)
            return None if path is None else path[depth] if depth + 1 < len(path) else ""

        parts = list(map(part, items))
        if not any(parts):
            return items
        layers: dict[Stretch, list[Item]] = {}
        for each in by_weights(parts, self._kinds(items), crossings(items, self.sources)):
            inner = self._weighted(items[each.start : each.stop], depth + 1)
            layers[each] = [Group("layer", each.title, self._bounded(inner))]
        return _replaced(items, layers)

    def _repeated(self, items: list[Item]) -> list[Item]:
        layers: dict[Stretch, list[Item]] = {}
        for each in by_repetition(self._kinds(items), crossings(items, self.sources)):
            layers[each] = [Group("layer", f"block_{len(layers)}", self._bounded(items[each.start : each.stop]))]
        # A few ops that happen to repeat are no layers.
        covered = sum(each.stop - each.start for each in layers)
        return _replaced(items, layers) if covered > len(items) / 3 else items

    def _kinds(self, items: Sequence[Item]) -> list[str]:
        return [item.title if isinstance(item, Group) else self.program.ops[item].kind for item in items]

    def _bounded(self, items: Sequence[Item]) -> tuple[Item, ...]:
        """`items` with long rows of layers merged into runs, and then cut into sections until they are few."""
        merged: list[Item] = []
        for is_layer, run in groupby(items, key=lambda item: isinstance(item, Group) and item.kind == "layer"):
            row = list(run)
            merged += _runs(row) if is_layer and len(row) > _MOST_LAYERS else row
        most = _MOST_CHILDREN
        while len(merged) > most:
            crossing, cuts = crossings(merged, self.sources), [0]
            while len(merged) - cuts[-1] > _SECTION:
                cuts.append(narrowest(crossing, cuts[-1] + _SECTION // 2, min(cuts[-1] + _SECTION, len(merged) - 10)))
            stops = [*cuts[1:], len(merged)]
            merged = [self._section(merged[start:stop]) for start, stop in zip(cuts, stops, strict=True)]
            most = _SECTION
        return tuple(merged)

    def _section(self, items: Sequence[Item]) -> Group:
        nodes = [node for item in items for node in nodes_of(item)]
        steps = [self.steps[node] for node in nodes if node in self.steps]
        title = common_title([self._weights[node][0] for node in nodes if node in self._weights])
        title = title or (f"ops {min(steps)}–{max(steps)}" if steps else "inputs")
        return Group("section", title, self._bounded(items))


def _is_loose(item: Item) -> bool:
    return isinstance(item, str) or item.kind in ("fold", "shape", "block")


def _replaced(items: list[Item], replacements: Mapping[Stretch, list[Item]]) -> list[Item]:
    result: list[Item] = []
    done = 0
    for stretch, replacement in replacements.items():
        result += [*items[done : stretch.start], *replacement]
        done = stretch.stop
    return result + items[done:]


def _runs(layers: list[Item]) -> list[Item]:
    size = _LAYERS_IN_RUN * math.ceil(len(layers) / (_LAYERS_IN_RUN * _MOST_LAYERS))
    runs: list[Item] = []
    for start in range(0, len(layers), size):
        row = [layer for layer in layers[start : start + size] if isinstance(layer, Group)]
        runs += [Group("run", f"{row[0].title} … {row[-1].title}", tuple(row))] if len(row) > 1 else row
    return runs
