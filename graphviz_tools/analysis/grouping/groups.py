"""Groups of nodes, and where a sequence of them is best cut."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, takewhile
from typing import Literal

Kind = Literal["fold", "shape", "block", "layer", "run", "section"]
_MOST_USES = 8


@dataclass(frozen=True, eq=False)
class Group:
    kind: Kind
    """A fold is an idiom, a shape is arithmetic on sizes, a block is a loop, a branch or one of their bodies, and a
    run is several layers."""
    title: str
    children: tuple["Item", ...]
    """Each comes after all that it reads, so groups never form a cycle."""

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        return tuple(node for child in self.children for node in nodes_of(child))

    @cached_property
    def id(self) -> str:
        """Groups that end in the same node lie inside one another, so their sizes tell them apart."""
        return f"{self.kind} of {len(self.nodes)} to {self.nodes[-1]}"


Item = str | Group
"""A node or a group."""


def nodes_of(item: Item) -> tuple[str, ...]:
    return (item,) if isinstance(item, str) else item.nodes


def crossings(items: Sequence[Item], sources: Mapping[str, Sequence[str]]) -> list[int]:
    """How many values pass from `items[:i]` to `items[i:]`, for each i. Few do between two layers."""
    place = {node: index for index, item in enumerate(items) for node in nodes_of(item)}
    last_use = {source: index for node, index in place.items() for source in sources[node]}
    uses = Counter(source for node in place for source in sources[node])
    change = [0] * (len(items) + 1)
    for source, last in last_use.items():
        # A value that every layer reads says nothing of where one ends.
        if uses[source] <= _MOST_USES:
            change[place.get(source, -1) + 1] += 1
            change[last + 1] -= 1
    return list(accumulate(change))


def shared_start(*sequences: Sequence[str]) -> int:
    """How many leading entries all the sequences have in common."""
    return sum(1 for _ in takewhile(lambda entries: len(set(entries)) == 1, zip(*sequences, strict=False)))


def narrowest(crossing: Sequence[int], first: int, last: int) -> int:
    """The latest of the cuts from `first` to `last` that the fewest values cross."""
    return min(range(last, first - 1, -1), key=crossing.__getitem__)
