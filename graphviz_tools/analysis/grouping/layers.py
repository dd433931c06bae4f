"""Three ways to find layers in a sequence of ops. Each gives stretches of the sequence that do not overlap."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from .groups import narrowest, shared_start

_FEWEST_OPS = 3
_SHORTEST_PERIOD = 5
_PERIODS_TRIED = 8


class Stretch(NamedTuple):
    start: int
    stop: int
    title: str = ""


def by_scope(parts: Sequence[str | None]) -> list[Stretch]:
    """`parts` names each op's module. An op with None belongs to the module on both its sides."""
    known = [(index, part) for index, part in enumerate(parts) if part is not None]
    runs = [list(run) for part, run in groupby(known, key=lambda each: each[1]) if part]
    stretches = [Stretch(run[0][0], run[-1][0] + 1, run[0][1]) for run in runs]
    return [each for each in stretches if each.stop - each.start >= _FEWEST_OPS]


def by_weights(parts: Sequence[str | None], kinds: Sequence[str], crossing: Sequence[int]) -> list[Stretch]:
    """`parts` names the layer of each op that has a weight: "" for none. Other ops join a neighbour's layer."""
    cores = _cores(parts)
    if len({core.title for core in cores} - {""}) < 2:
        return []
    cuts = [0, *(narrowest(crossing, one.stop, other.start) for one, other in pairwise(cores)), len(parts)]
    stretches: list[Stretch] = []
    for index, core in enumerate(cores):
        start, stop = cuts[index : index + 2]
        follows = index > 0 and cores[index - 1].title
        precedes = index + 1 < len(cores) and cores[index + 1].title
        # At the ends of a stack there is no layer to share the ops with, so a layer takes what its neighbour has.
        if precedes and not follows:
            head = kinds[stop : cores[index + 1].start]
            start = core.start - shared_start(
                head[::-1], kinds[cores[index - 1].stop if index else 0 : core.start][::-1]
            )
        if follows and not precedes:
            stop = core.stop + shared_start(kinds[cores[index - 1].stop : start], kinds[core.stop : stop])
        if core.title:
            stretches.append(Stretch(max(start, stretches[-1].stop if stretches else 0), stop, core.title))
    return [each for each in stretches if each.stop - each.start >= _FEWEST_OPS]


def _cores(parts: Sequence[str | None]) -> list[Stretch]:
    """From each layer's first weight to its last. Stray weights that lie between those do not split it."""
    known = [(index, part) for index, part in enumerate(parts) if part is not None]
    layered = (list(run) for _, run in groupby((each for each in known if each[1]), key=lambda each: each[1]))
    # A layer whose weights are used in two places is where most of them are.
    fullest = {run[0][1]: run for run in sorted(layered, key=len)}
    layers = [Stretch(run[0][0], run[-1][0] + 1, title) for title, run in fullest.items()]
    inside = {index for layer in layers for index in range(layer.start, layer.stop)}
    outside = (list(run) for is_inside, run in groupby((at for at, _ in known), inside.__contains__) if not is_inside)
    return sorted([*layers, *(Stretch(run[0], run[-1] + 1) for run in outside)])


def by_repetition(kinds: Sequence[str], crossing: Sequence[int]) -> list[Stretch]:
    """The copies of whichever sequence of op types covers the most by repeating back to back."""
    numbers = np.unique(kinds, return_inverse=True)[1]

    def copies(period: int) -> list[Stretch]:
        same = np.concatenate([[False], numbers[period:] == numbers[:-period], [False]])
        found: list[Stretch] = []
        for start, stop in np.flatnonzero(np.diff(same)).reshape(-1, 2).tolist():
            first = max(start, found[-1].stop if found else 0)
            count, slack = divmod(stop + period - first, period)
            if count >= 2:
                first = narrowest(crossing, first + period, first + period + slack) - period
                found += [Stretch(first + copy * period, first + (copy + 1) * period) for copy in range(count)]
        return found

    tried = map(copies, _likely_periods(kinds))
    return max(tried, key=lambda found: sum(each.stop - each.start for each in found), default=[])


def _likely_periods(kinds: Sequence[str]) -> list[int]:
    """The commonest distances between equal runs of a few ops, shortest first."""
    seen: dict[tuple[str, ...], int] = {}
    distances: Counter[int] = Counter()
    for index in range(len(kinds) - _SHORTEST_PERIOD + 1):
        run = tuple(kinds[index : index + _SHORTEST_PERIOD])
        if (distance := index - seen.get(run, index)) >= _SHORTEST_PERIOD:
            distances[distance] += 1
        seen[run] = index
    return sorted(distance for distance, _ in distances.most_common(_PERIODS_TRIED))
