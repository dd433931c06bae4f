"""Orthogonal wires between neighbouring ranks. Each turns twice, on a track of its own in the gap between them."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from .shapes import Point

_TRACK = 5
_PORT = 9
_CORNER = 9
"""Wires keep this far from a box's corners."""
_MOST_PORTS = 4


class Spacing(NamedTuple):
    between: float
    """Between the boxes of a rank."""
    straight: float
    """Between two ranks whose wires are all straight."""
    bent: float
    """Between two ranks with one track."""


class End(NamedTuple):
    key: Hashable
    middle: float
    reach: float
    """Half the length of the side that wires may meet."""

    def covers(self, across: float) -> bool:
        return abs(across - self.middle) <= max(self.reach - _CORNER, 0)


class Hop(NamedTuple):
    source: End
    target: End
    rank: int
    """The source's."""


def route(hops: Iterable[Hop], depth: Sequence[float], spacing: Spacing) -> tuple[dict[Hop, list[Point]], list[float]]:
    """The turning points of each hop, and where each rank starts. The first and last ranks are the group's edges."""
    gaps: list[list[Hop]] = [[] for _ in depth[1:]]
    for hop in dict.fromkeys(hops):
        gaps[hop.rank].append(hop)
    routes: dict[Hop, list[Point]] = {}
    starts = [0.0]
    for rank, gap in enumerate(gaps):
        ends, crowded = _meeting_points(gap)
        tracks = _tracks({hop: ends[hop] for hop in gap if ends[hop][0] != ends[hop][1]}, crowded)
        start = starts[-1] + depth[rank]
        for hop, (leaves, arrives) in ends.items():
            along = start + (spacing.bent - 6) / 2 + _TRACK * tracks.get(hop, 0)
            routes[hop] = [(along, leaves), (along, arrives)] if hop in tracks else [(start, leaves)]
        is_edge = rank in (0, len(gaps) - 1)
        straight = 0 if is_edge else spacing.straight
        starts.append(start + (spacing.bent + _TRACK * max(tracks.values()) if tracks else straight))
    return routes, starts


def _meeting_points(gap: Sequence[Hop]) -> tuple[dict[Hop, Point], set[End]]:
    """Where each hop leaves and arrives, and the targets that have too many to give each its own arrow."""
    arriving: dict[End, list[Hop]] = {}
    for hop in sorted(gap, key=lambda hop: hop.source.middle):
        arriving.setdefault(hop.target, []).append(hop)
    ends: dict[Hop, Point] = {}
    crowded = set()
    for target, hops in arriving.items():
        if len(hops) > min(_MOST_PORTS, 1 + 2 * max(target.reach - _CORNER, 0) // _PORT):
            crowded.add(target)
            ends |= {hop: (hop.source.middle, target.middle) for hop in hops}
        else:
            ends |= _spread(target, hops)
    return ends, crowded


def _spread(target: End, hops: Sequence[Hop]) -> dict[Hop, Point]:
    """A hop runs straight if the two sides face each other. The others arrive next to it, in their own order."""
    straight = {hop: across for hop in hops if (across := _facing(hop.source, target, len(hops) == 1)) is not None}
    anchor = next((index for index, hop in enumerate(hops) if hop in straight), None)
    step = _PORT if target.reach < 40 else 2 * _PORT
    first = target.middle - step * (len(hops) - 1) // 2 if anchor is None else straight[hops[anchor]] - step * anchor
    arrivals = [first]
    for hop in hops[1:]:
        arrivals.append(max(straight.get(hop, arrivals[-1] + step), arrivals[-1] + _PORT))
    # Keep them all on the box's side.
    room = max(target.reach - _CORNER + 3, 0)
    if arrivals[0] < target.middle - room or arrivals[-1] > target.middle + room:
        arrivals = [target.middle + _PORT * (2 * index - len(hops) + 1) // 2 for index in range(len(hops))]
    return {
        hop: (at if hop.source.covers(at) else hop.source.middle, at) for hop, at in zip(hops, arrivals, strict=True)
    }


def _facing(source: End, target: End, is_only: bool) -> float | None:
    """Where a straight wire can join two sides."""
    overlap = (
        max(source.middle - source.reach, target.middle - target.reach),
        min(source.middle + source.reach, target.middle + target.reach),
    )
    choices: tuple[float, ...] = (target.middle, source.middle) if is_only else (source.middle, target.middle)
    if source.reach > 40:
        choices += (sum(overlap) // 2,)
    return next((across for across in choices if source.covers(across) and target.covers(across)), None)


def _tracks(bent: dict[Hop, Point], crowded: set[End]) -> dict[Hop, int]:
    """Hops that share a source, or a crowded target, share a track. Those that go farthest out turn first."""
    nets: dict[Hashable, list[Hop]] = {}
    for hop in bent:
        nets.setdefault(("to", hop.target) if hop.target in crowded else hop.source, []).append(hop)

    def urgency(hops: list[Hop]) -> tuple[bool, int, float]:
        leaves, arrives = bent[hops[0]][0], sum(bent[hop][1] for hop in hops) / len(hops)
        return hops[0].target in crowded, (arrives > leaves), -leaves if arrives > leaves else leaves

    laid: list[tuple[float, float, int]] = []
    tracks: dict[Hop, int] = {}
    for hops in sorted(nets.values(), key=urgency):
        low, high = min(min(bent[hop]) for hop in hops), max(max(bent[hop]) for hop in hops)
        track = 1 + max((used for start, stop, used in laid if start < high + 4 and low < stop + 4), default=-1)
        laid.append((low, high, track))
        tracks |= dict.fromkeys(hops, track)
    return tracks
