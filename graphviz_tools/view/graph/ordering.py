"""Orders the nodes of each rank, and spaces them out across the flow."""

from collections.abc import Hashable
from statistics import fmean

_MOST_FOR_GRAPHVIZ = 700
"""Its time grows much faster than the number of nodes, and it cannot be interrupted."""


class Layers:
    """A graph whose every edge joins neighbouring ranks."""

    def __init__(self, last: int) -> None:
        self.last = last
        self.rank: dict[Hashable, int] = {}
        self._size: dict[Hashable, float] = {}
        self._weights: dict[tuple[Hashable, Hashable], int] = {}

    def add(self, key: Hashable, rank: int, size: float = 2) -> Hashable:
        self.rank[key], self._size[key] = rank, size
        return key

    def join(self, one: Hashable, other: Hashable, weight: int) -> None:
        """The heavier an edge, the straighter it is kept."""
        self._weights[one, other] = max(weight, self._weights.get((one, other), 0))

    def solve(self, between: float) -> dict[Hashable, float]:
        """The middle of each node."""
        rows: list[list[Hashable]] = [[] for _ in range(self.last + 1)]
        for key, rank in self.rank.items():
            rows[rank].append(key)
        is_small = max(len(self.rank), len(self._weights) / 2) <= _MOST_FOR_GRAPHVIZ
        return (self._by_graphviz if is_small else self._in_one_pass)(list(filter(None, rows)), between)

    def _by_graphviz(self, rows: list[list[Hashable]], between: float) -> dict[Hashable, float]:
        import pygraphviz

        # Graphviz gets numbers and sizes, never a name from the file.
        number = {key: index for index, key in enumerate(self.rank)}
        nodes = ([f"{number[key]}[width={self._size[key] / 72:.4f}]" for key in row] for row in rows)
        text = [
            f"digraph{{splines=none;nodesep={between / 72:.4f};mclimit=0.5;nslimit=20",
            'node[shape=box,fixedsize=true,label=""]',
            *(f"{{rank=same;{';'.join(row)}}}" for row in nodes),
            *(f"{number[one]}->{number[other]}[weight={weight}]" for (one, other), weight in self._weights.items()),
            "}",
        ]
        drawn = pygraphviz.AGraph(string="\n".join(text)).draw(format="plain", prog="dot").decode()
        fields = (line.split() for line in drawn.splitlines() if line.startswith("node"))
        across = {int(field[1]): round(float(field[2]) * 72) for field in fields}
        return {key: across[index] for key, index in number.items()}

    def _in_one_pass(self, rows: list[list[Hashable]], between: float) -> dict[Hashable, float]:
        """Each node goes under the middle of its sources, or as near to that as its neighbours allow."""
        sources: dict[Hashable, list[Hashable]] = {}
        for one, other in self._weights:
            sources.setdefault(other, []).append(one)
        middle: dict[Hashable, float] = {}
        for row in rows:
            wanted = {key: fmean(middle[each] for each in sources[key]) if key in sources else 0 for key in row}
            edge = -float("inf")
            for key in sorted(row, key=wanted.__getitem__):
                middle[key] = round(max(wanted[key], edge + self._size[key] / 2))
                edge = middle[key] + self._size[key] / 2 + between
        return middle
