"""Places the children of one group in ranks, and joins them.

Sizes and points are (along, across) the flow, so that one layout serves both directions.
"""

import functools
import statistics
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from .ordering import Layers
from .routing import End, Hop, Spacing, route
from .shapes import Point

OUTSIDE = -1
_SCORE_SLACK = 2
_LONGEST_WAIT = 10
"""A box stays in line with its siblings unless its first user is more than this many ranks away."""


class Child(NamedTuple):
    along: float
    across: float
    ports: tuple[tuple[int, float], ...] | None = None
    """For an open group, where each of its entries and exits lies across it."""
    margin: float = 0
    """Room that it needs on its low side, for a stub."""
    is_score: bool = False
    is_result: bool = False

    @property
    def axis(self) -> float:
        """Where across it wires line up: in its middle, or at the entry or exit that is nearest to that."""
        ports = (across for _, across in self.ports or ())
        return min(ports, key=lambda across: abs(across - self.across / 2), default=self.across / 2)


class Link(NamedTuple):
    """Either end may be OUTSIDE. A port numbers an entry or exit: the group's own, or else that of the child."""

    source: int
    source_port: int
    target: int
    target_port: int


@dataclass(frozen=True)
class Placement:
    along: float
    across: float
    corners: list[Point]
    """Of each child."""
    sizes: list[Point]
    paths: dict[Link, list[Point]]
    ports: dict[int, float]
    """Where the group's own entries and exits lie."""


def ranks(count: int, pairs: Iterable[tuple[int, int]], floors: dict[int, int] | None = None) -> list[int]:
    """The length of the longest path to each node. `pairs` run from lower to higher numbers."""
    rank = [floors.get(index, 0) for index in range(count)] if floors else [0] * count
    for source, target in sorted(pairs):
        rank[target] = max(rank[target], rank[source] + 1)
    return rank


@functools.lru_cache(maxsize=4096)
def place(children: tuple[Child, ...], links: tuple[Link, ...], spacing: Spacing) -> Placement:
    """Equal layers have equal arguments, so they are placed once."""
    rank = _child_ranks(children, links)
    layered = Layers(last=max(rank) + 2)
    for index, child in enumerate(children):
        layered.add(index, rank[index] + 1, 2 * max(child.axis + child.margin, child.across - child.axis))
    chains = {link: _chain(layered, link) for link in links}
    middle = layered.solve(spacing.between)
    depth = [0.0] * (layered.last + 1)
    for index, child in enumerate(children):
        depth[rank[index] + 1] = max(depth[rank[index] + 1], child.along)

    def end(key: Hashable, port: int) -> End:
        if not isinstance(key, int):
            return End(key, middle[key], 0)
        child = children[key]
        if child.ports is None:
            return End(key, middle[key], child.across / 2)
        return End((key, port), middle[key] - child.axis + dict(child.ports)[port], 0)

    hops = {
        link: [
            Hop(end(one, link.source_port), end(other, link.target_port), layered.rank[one])
            for one, other in pairwise(chain)
        ]
        for link, chain in chains.items()
    }
    routes, starts = route([hop for chain in hops.values() for hop in chain], depth, spacing)
    corners = [(starts[rank[index] + 1], middle[index] - child.axis) for index, child in enumerate(children)]
    sizes = [(_stretched(child, depth[rank[index] + 1]), child.across) for index, child in enumerate(children)]
    paths = {}
    for link, chain in hops.items():
        points = [point for hop in chain for point in routes[hop]]
        first = 0 if link.source == OUTSIDE else corners[link.source][0] + sizes[link.source][0]
        last = starts[-1] if link.target == OUTSIDE else corners[link.target][0]
        paths[link] = [(first, points[0][1]), *points, (last, points[-1][1])]
    ports = {key[1]: at for key, at in middle.items() if isinstance(key, tuple) and key[0] == "port"}
    wires = [across for path in paths.values() for _, across in path]
    low = min([*wires, *(across - child.margin for (_, across), child in zip(corners, children, strict=True))])
    high = max([*wires, *(across + child.across for (_, across), child in zip(corners, children, strict=True))])
    return Placement(
        starts[-1],
        high - low,
        [(along, across - low) for along, across in corners],
        sizes,
        {link: [(along, across - low) for along, across in path] for link, path in paths.items()},
        {port: across - low for port, across in ports.items()},
    )


def _chain(layered: Layers, link: Link) -> list[Hashable]:
    """A long link passes through a point in each rank between. Links from one port share theirs, as one trunk."""
    first = layered.add(("port", link.source_port), 0) if link.source == OUTSIDE else link.source
    last = layered.add(("port", link.target_port), layered.last) if link.target == OUTSIDE else link.target
    between = range(layered.rank[first] + 1, layered.rank[last])
    chain = [first, *(layered.add(("trunk", link.source, link.source_port, at), at) for at in between), last]
    for one, other in pairwise(chain):
        # It matters most that a trunk is straight, and least where a wire branches off one.
        layered.join(one, other, (3, 1, 8)[(one != first) + (other != last)])
    return chain


def _stretched(child: Child, column: float) -> float:
    """Closed boxes that nearly fill their column fill it, which lines up their far edges too."""
    return (
        column
        if child.ports is None and (child.along > 0.6 * column or (child.is_score and column < 260))
        else child.along
    )


def _child_ranks(children: Sequence[Child], links: Sequence[Link]) -> list[int]:
    pairs = sorted({(link.source, link.target) for link in links if OUTSIDE not in (link.source, link.target)})
    rank = ranks(len(children), pairs)
    users: list[list[int]] = [[] for _ in children]
    after_score = [False] * len(children)
    for source, target in pairs:
        users[source].append(target)
        after_score[target] |= after_score[source] or children[source].is_score
    # Sub-scores share a column, unless one is made from another.
    scores = [index for index, child in enumerate(children) if child.is_score and not after_score[index]]
    if scores:
        # One with a far longer chain than the others would push them all out of sight.
        farthest = statistics.median(rank[index] for index in scores) + _SCORE_SLACK
        column = max(rank[index] for index in scores if rank[index] <= farthest)
        rank = ranks(len(children), pairs, dict.fromkeys(scores, column))
    # A side chain starts as late as it can, which keeps it beside its user.
    anchored = [child.is_score for child in children]
    for source, target in pairs:
        anchored[target] |= anchored[source] or len(users[source]) > 1
    last = max(rank)
    for index in reversed(range(len(children))):
        latest = min((rank[user] for user in users[index]), default=rank[index] + 1) - 1
        if users[index] and (not anchored[index] or latest - rank[index] > _LONGEST_WAIT):
            rank[index] = latest
        elif not users[index] and children[index].is_result and not children[index].is_score:
            rank[index] = max(rank[index], min(last, max((rank[score] for score in scores), default=0)))
    return rank
