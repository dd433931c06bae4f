"""What is written on each box, and how large that makes it."""

import math
from collections.abc import Mapping
from functools import cached_property

from ...analysis.grouping import Group, Item, Outline
from ...core.findings import counted
from ...core.ops import Op
from ...core.types import Type
from ..grids import cut_end
from .captions import Captions, shape_label
from .labels import MOST_BARS
from .shapes import Face
from .text import MONO_WIDTH, cut_names, text_width

PADDING = 7
ICON_WIDTH = 12
GAP = 6
_HEIGHTS = {1: 28, 2: 34, 3: 40}
_VALUE_WIDTH = 38
_RANGE_WIDTH = 26
"""What a large tensor's range takes beyond one number."""
_WIDEST_HEADING = 170
_SLACK = 1.04
"""A title's letters may be wider than the usual ones."""
_LAYER_WIDTH = 320
_LONGEST_CAPTION = 22
_LONGEST_TYPE = 26
_LONGEST_NAME = 100


class Faces:
    def __init__(self, outline: Outline, features: Mapping[str, tuple[str, ...]], downward: bool, cut: bool) -> None:
        self._outline, self._program, self._downward = outline, outline.program, downward
        self._cut, self._labels = cut, set(outline.program.labels.values())
        self._captions = Captions(outline.program, features)
        self._made: dict[Item, Face] = {}

    def __getitem__(self, item: Item) -> Face:
        if item not in self._made:
            self._made[item] = self._node(item) if isinstance(item, str) else self._group(item)
        return self._made[item]

    def name(self, node: str) -> str | None:
        """What a person called a node or its module; None if only a compiler named it."""
        program = self._program
        if node not in program.types:
            return None
        if node in program.watched or node not in program.ops:
            return self._captions.names.value(node)
        known = self._features.get(node) or self._outline.modules.get(node)
        if known and known not in self._labels:
            return known
        if not program.is_authored(node):
            return None
        # A converter names a cast after its operand.
        read = (name for _, name in program.ops[node].reads() if name not in program.constants)
        return (
            None if program.dialect.tidy(node) in map(program.dialect.tidy, read) else self._captions.names.value(node)
        )

    def caption(self, op: Op) -> str:
        name, feature = self.name(op.name), self._captions.feature(op.name)
        return feature if feature and feature != name else self._captions.of(op, with_type=name is not None)

    @cached_property
    def _features(self) -> dict[str, str]:
        """The first op to pick out a column goes by that column's name, unless a sub-score or an input has it."""
        first = {
            self._captions.names.feature(*column): node for node, column in reversed(self._captions.columns.items())
        }
        return {node: name for name, node in first.items() if name == self._captions.feature(node)}

    @cached_property
    def _short(self) -> dict[str, str]:
        """The names that are too long for a box, each with its cut form."""
        # Across the page, every column takes width from the sub-scores at its end.
        usual, watched = ((32, 40) if self._downward else (22, 29)) if self._cut else (_LONGEST_NAME, _LONGEST_NAME)
        lengths = {}
        for node in self._outline.nodes:
            length = watched if node in self._program.watched else usual
            forms = (node, self._program.labels.get(node), self._outline.modules.get(node), self._features.get(node))
            if any(form and len(form) >= length for form in forms) and (name := self.name(node)):
                lengths[name] = length
        return cut_names(lengths.items())

    def _node(self, node: str) -> Face:
        op = self._program.ops.get(node)
        if op is None:
            default = "argument" if node in self._program.owners else "input"
            return self._face("input", node, "state" if self._program.types[node].kind == "state" else default, "")
        return self._face("op", node, self._captions.kind(op), self.caption(op))

    def _group(self, group: Group) -> Face:
        node, count = group.nodes[-1], sum(node in self._outline.steps for node in group.nodes)
        if group.kind == "fold":
            op = self._program.folds[node].op
            return self._face("fold", node, self._captions.kind(op), self.caption(op), str(count))
        if group.kind == "shape":
            return self._face("shape", node, group.title, "", str(count))
        if group.kind == "block" and group.children[-1] == node and self._program.ops.get(node, _NO_OP).blocks:
            return self._face("block", node, group.title, group.title * bool(self.name(node)), str(count))
        sizes = {len(child.nodes) for child in group.children if isinstance(child, Group)}
        is_even = group.kind == "run" and len(sizes) == 1
        size = f"{len(group.children)} × {sizes.pop()} ops" if is_even else counted(count or len(group.nodes), "op")
        title = cut_names([(group.title, 44)])[group.title]
        width = 2 * PADDING + ICON_WIDTH + text_width(title) + text_width(size) + 3 * GAP + 2 * _VALUE_WIDTH
        width = max(width, _LAYER_WIDTH if self._downward and group.kind != "block" else 0)
        has_score = any(each in self._program.labels for each in group.nodes)
        role = "sub_score" if has_score else ""
        return Face(_even(width), _HEIGHTS[1], 1, title, group.kind, node, group.title, count=size, role=role)

    def _face(self, kind: str, node: str, what: str, caption: str, count: str = "") -> Face:
        program = self._program
        name = None if kind == "shape" else self.name(node)
        title = cut_end(what, 28) if name is None else self._short.get(name, name)
        caption = cut_end(caption, _LONGEST_CAPTION + 6 * self._downward)
        results = program.ops[node].results if node in program.ops else (node,)
        type_ = _type_label(program.types[node]) + f" +{len(results) - 1}" * (len(results) > 1) if results else ""
        is_score = any(each in program.labels for each in results)
        role = "sub_score" if is_score else "output" if any(each in program.watched for each in results) else ""
        heading = (
            _SLACK * text_width(title) + ICON_WIDTH * (is_score + bool(count)) + (GAP + text_width(count)) * bool(count)
        )
        said = MONO_WIDTH * len(caption)
        footing = text_width(type_) + GAP + _VALUE_WIDTH
        lines = 2 if self._downward and heading + GAP + said <= _WIDEST_HEADING else 3
        footing += _RANGE_WIDTH * bool(results and _shows_range(program.types[node]))
        width = max(heading + GAP + said, footing) if lines == 2 else max(heading, said, footing)
        full = f"{node} = {what}" if kind != "input" else node
        size = _even(width + 2 * PADDING), _HEIGHTS[lines]
        return Face(*size, lines, title, kind, node, full, name is None and not count, caption, type_, count, role)


_NO_OP = Op("", {}, (), ())


def _type_label(type_: Type) -> str:
    """A tensor's declared spelling, such as a quantised type, would leave no room for its shape."""
    spelled = type_.text if type_.kind == "object" or not type_.shape else ""
    return cut_end(spelled or f"{type_.element} {shape_label(type_)}".strip(), _LONGEST_TYPE)


def _shows_range(type_: Type) -> bool:
    sizes = (type_.shape or ())[1:]
    return None in sizes or math.prod(filter(None, sizes)) > MOST_BARS


def _even(width: float) -> int:
    """So that a box's middle, where wires meet it, is on a whole pixel."""
    return 2 * math.ceil(width / 2)
