"""One decision tree of an XGBoost or LightGBM model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....core.types import Array
from .columns import Column, data_of, shape_of, unknown_in, with_unknown
from .scalars import string_hash


class Split(NamedTuple):
    feature: int
    """Its place among the tree's operands."""
    test: float | tuple[float | str, ...]
    """What the feature must be below to go left, or the categories that go left."""
    missing_left: bool
    """Where NaN goes."""
    left: int
    right: int

    def goes_left(self, values: Array) -> Array:
        if isinstance(self.test, tuple):
            passes = np.isin(values, [string_hash(each) if isinstance(each, str) else each for each in self.test])
        else:
            passes = values < self.test
        return np.where(np.isnan(values), self.missing_left, passes)


@dataclass(frozen=True, eq=False)
class Tree:
    nodes: tuple[Split | float, ...]
    """The root is first. A number is a leaf."""

    @property
    def leaves(self) -> int:
        return (len(self.nodes) + 1) // 2

    def visits(self, features: Sequence[Column]) -> Iterator[tuple[Split | float, Array]]:
        """Each node that hits reach, with those hits, from the root down. A hit stops at a feature that is unknown."""
        shape = np.broadcast_shapes(*map(shape_of, features))
        values = [np.broadcast_to(data_of(each), shape).astype(np.float64).ravel() for each in features]
        known = [~np.broadcast_to(unknown_in(each), shape).ravel() for each in features]
        stack = [(0, np.arange(np.prod(shape, dtype=int)))]
        while stack:
            place, hits = stack.pop()
            if hits.size:
                yield (node := self.nodes[place]), hits
                if isinstance(node, Split):
                    hits = hits[known[node.feature][hits]]
                    left = node.goes_left(values[node.feature][hits])
                    stack += [(node.right, hits[~left]), (node.left, hits[left])]

    def evaluate(self, features: Sequence[Column]) -> Column:
        shape = np.broadcast_shapes(*map(shape_of, features))
        result, unknown = np.zeros(shape), np.ones(shape, bool)
        for node, hits in self.visits(features):
            if not isinstance(node, Split):
                result.reshape(-1)[hits], unknown.reshape(-1)[hits] = node, False
        return with_unknown(result, unknown)

    def __str__(self) -> str:
        return f"{self.leaves:,} leaves"
