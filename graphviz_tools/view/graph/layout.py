"""Lays out the boxes in sight. Each open group is placed by itself, and is then one large box to its parent."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from ...analysis.grouping import Group, Item, Outline
from ..grids import cut_end
from .faces import GAP, ICON_WIDTH, PADDING, Faces
from .placing import OUTSIDE, Child, Link, Placement, place, ranks
from .routing import Spacing
from .shapes import Box, Point, Scene, Wire
from .text import text_width

STUB_GAP = 14
_ACROSS, _DOWNWARD = Spacing(6, 15, 21), Spacing(12, 16, 26)
_HEADER, _INSET = 28, 12
_STACK_GAP = 24
_SHALLOW, _SHALLOW_RANKER = 8, 24


def runs_downward(outline: Outline) -> bool:
    """Shallow graphs run from left to right, and deep ones down the page."""
    if outline.has_layers:
        return True
    index: dict[Item, int] = {}
    top = {}
    for node, around in outline.parents.items():
        # An idiom, a loop or a branch counts as the one box that it first is.
        item = next((group for group in around if group.kind != "section"), node)
        top[node] = index.setdefault(item, len(index))
    pairs = {(top[source], top[node]) for node, sources in outline.sources.items() for source in sources}
    depth = max(ranks(len(index), (pair for pair in pairs if pair[0] < pair[1])), default=0)
    return depth > (_SHALLOW_RANKER if outline.program.labels else _SHALLOW)


@dataclass(eq=False)
class _Slot:
    """A box in sight, or the picture as a whole."""

    item: Item | None
    path: tuple["_Slot", ...]
    """From the whole picture down to itself."""
    index: int = 0
    children: list["_Slot"] = field(default_factory=list)
    links: dict[Link, None] = field(default_factory=dict)
    ports: dict["_Slot", int] = field(default_factory=dict)
    """The number of the entry or exit that carries each box's value."""
    stubs: dict[str, None] = field(default_factory=dict)
    placement: Placement | None = None
    inset: Point = (0, 0)
    """From its corner to that of its content."""
    corner: Point = (0, 0)

    def port(self, source: "_Slot") -> int:
        return self.ports.setdefault(source, len(self.ports)) if self.children else 0


class Layout:
    def __init__(
        self,
        outline: Outline,
        faces: Faces,
        downward: bool,
        stubbed: Container[tuple[str, str]],
        is_open: Callable[[Group], bool],
        kept: Container[str] | None,
    ) -> None:
        """Only the nodes in `kept` are drawn, if it is given."""
        self._outline, self._faces, self._downward = outline, faces, downward
        self._is_open, self._kept = is_open, kept
        self._slots: dict[str, _Slot] = {}
        self._root = _Slot(None, ())
        self._root.path = (self._root,)
        self._fill(self._root, outline.items)
        self._legs = self._connect(stubbed)

    def scene(self) -> tuple[Scene, dict[str, str]]:
        """The picture, and the box that stands for each node."""
        boxes: dict[str, Box] = {}
        width = height = 0.0
        if self._root.children:
            width, height = self._turned(self._size(self._root)[:2])
            self._emit(self._root, boxes)
        wires = [self._wire(*ends, *rest) for ends, rest in self._legs.items()]
        scene = Scene(width, height, self._downward, boxes, wires)
        return scene, {node: _id(slot) for node, slot in self._slots.items()}

    def _fill(self, parent: _Slot, items: Sequence[Item]) -> None:
        for item in items:
            nodes = (item,) if isinstance(item, str) else item.nodes
            if self._kept is not None and not (nodes := tuple(node for node in nodes if node in self._kept)):
                continue
            slot = _Slot(item, (), len(parent.children))
            slot.path = (*parent.path, slot)
            parent.children.append(slot)
            if isinstance(item, Group) and self._is_open(item):
                self._fill(slot, item.children)
            else:
                self._slots |= dict.fromkeys(nodes, slot)

    def _connect(
        self, stubbed: Container[tuple[str, str]]
    ) -> dict[tuple[_Slot, _Slot], tuple[list[tuple[_Slot, Link]], bool]]:
        """For each pair of joined boxes, its link in each group that it passes, and whether it only gives an order."""
        slots, ops = self._slots, self._outline.program.ops
        is_order: dict[tuple[_Slot, _Slot], bool] = {}
        for node, target in slots.items():
            for name in self._outline.sources[node]:
                source = slots.get(name, target)
                if source is target:
                    continue
                if (name, node) in stubbed:
                    target.stubs[name] = None
                else:
                    op = ops.get(node)
                    orders = op is not None and name in op.after and all(name != read for _, read in op.reads())
                    is_order[source, target] = orders and is_order.get((source, target), True)
        return {ends: (legs, orders) for ends, orders in is_order.items() if (legs := _legs(*ends))}

    def _size(self, slot: _Slot) -> Child:
        face = None if slot.item is None else self._faces[slot.item]
        role = face.role if face and not self._downward else ""
        if face and not slot.children:
            margin = text_width(self._stub(slot)) + 2 * PADDING + STUB_GAP if slot.stubs else 0
            return Child(*self._turned((face.width, face.height)), None, round(margin), role == "sub_score", bool(role))
        children = tuple(map(self._size, slot.children))
        links = tuple(slot.links)
        if face is None:
            slot.placement = self._place_whole(children, links)
            return Child(slot.placement.along, slot.placement.across)
        slot.placement = placement = place(children, links, _DOWNWARD if self._downward else _ACROSS)
        content = self._turned((placement.along, placement.across))
        heading = 2 * PADDING + 2 * ICON_WIDTH + text_width(face.title + face.count) + 6 * GAP
        width = 2 * round(max(content[0] + 2 * _INSET, heading) / 2)
        slot.inset = self._turned(((width - content[0]) // 2, _HEADER))
        ports = tuple((port, across + slot.inset[1]) for port, across in placement.ports.items())
        size = self._turned((width, content[1] + _HEADER + _INSET))
        return Child(*size, ports, 0, role == "sub_score", bool(role))

    def _place_whole(self, children: tuple[Child, ...], links: tuple[Link, ...]) -> Placement:
        """A lone input with one user stands above it, which saves a column."""
        if self._downward:
            return place(children, links, _DOWNWARD)
        first = [link for link in links if link.source == 0]
        fed = {link.target for link in links}
        is_stem = len(first) == 1 and first[0].target == 1 and len(fed) == len(children) - 1 > 3
        if not is_stem or children[0].ports or children[1].ports or children[1].is_result:
            return place(children, links, _ACROSS)
        width, height = max(children[0].along, children[1].along), children[0].across
        moved = {link: link._replace(source=link.source - 1, target=link.target - 1) for link in links if link.source}
        rest = place((children[1]._replace(along=width), *children[2:]), tuple(moved.values()), _ACROSS)
        top = rest.corners[0][1] - _STACK_GAP - height
        down = max(-top, 0)
        paths = {link: [(x, y + down) for x, y in rest.paths[other]] for link, other in moved.items()}
        paths[first[0]] = [(width / 2, top + down + height), (width / 2, top + down + height + _STACK_GAP)]
        corners = [(x, y + down) for x, y in [(0.0, top), *rest.corners]]
        return Placement(rest.along, rest.across + down, corners, [(width, height), *rest.sizes], paths, {})

    def _emit(self, parent: _Slot, boxes: dict[str, Box]) -> None:
        assert parent.placement is not None
        order = self._outline.program.order
        for slot, corner, size in zip(parent.children, parent.placement.corners, parent.placement.sizes, strict=True):
            assert slot.item is not None
            slot.corner = _inside(parent, corner)
            nodes = (slot.item,) if isinstance(slot.item, str) else slot.item.nodes
            boxes[_id(slot)] = Box(
                _id(slot),
                self._faces[slot.item],
                *self._turned(slot.corner),
                *self._turned(size),
                parent=None if parent.item is None else _id(parent),
                open=bool(slot.children),
                first=min(map(order.__getitem__, nodes)),
                last=max(map(order.__getitem__, nodes)),
                stub=self._stub(slot),
            )
            if slot.children:
                self._emit(slot, boxes)

    def _stub(self, slot: _Slot) -> str:
        if not slot.stubs:
            return ""
        first, *others = slot.stubs
        name = self._faces.name(first) or self._outline.program.shown.get(first, first)
        return cut_end(name, 20) + f" +{len(others)}" * bool(others)

    def _wire(self, source: _Slot, target: _Slot, legs: list[tuple[_Slot, Link]], orders: bool) -> Wire:
        points: list[Point] = []
        for slot, link in legs:
            assert slot.placement is not None
            for point in slot.placement.paths[link]:
                point = self._turned(_inside(slot, point))
                is_straight = len(points) > 1 and any(points[-2][at] == points[-1][at] == point[at] for at in (0, 1))
                if is_straight or points[-1:] == [point]:
                    points.pop()
                points.append(point)
        return Wire(_id(source), _id(target), points, orders)

    def _turned(self, pair: Sequence[float]) -> Point:
        """Between (x, y) and (along, across), either way."""
        return (pair[1], pair[0]) if self._downward else (pair[0], pair[1])


def _legs(source: _Slot, target: _Slot) -> list[tuple[_Slot, Link]]:
    """Out of the groups around `source`, across the one that holds both, and into those around `target`."""
    depth = next(at for at, (one, other) in enumerate(zip(source.path, target.path, strict=False)) if one is not other)
    leaving, entering = source.path[depth:], target.path[depth:]
    if leaving[0].index > entering[0].index:
        return []
    legs = [
        (slot.path[-2], Link(slot.index, slot.port(source), OUTSIDE, slot.path[-2].port(source)))
        for slot in reversed(leaving[1:])
    ]
    across = Link(leaving[0].index, leaving[0].port(source), entering[0].index, entering[0].port(source))
    legs.append((source.path[depth - 1], across))
    legs += [
        (slot.path[-2], Link(OUTSIDE, slot.path[-2].port(source), slot.index, slot.port(source)))
        for slot in entering[1:]
    ]
    for slot, link in legs:
        slot.links[link] = None
    return legs


def _inside(slot: _Slot, point: Point) -> Point:
    return slot.corner[0] + slot.inset[0] + point[0], slot.corner[1] + slot.inset[1] + point[1]


def _id(slot: _Slot) -> str:
    return slot.item.id if isinstance(slot.item, Group) else slot.item or ""
