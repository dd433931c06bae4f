"""Which hits' operands a result depends on. A tensor counts as one cell."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.expr import Expr
from ....core.families import Elementwise, Family, Masks, Select, Terms, unbroadcast
from ....core.sites import Call, Site
from ....core.types import Array
from ..tensors.tensor import Tensor
from .columns import entries_of, shape_of, truth_of, unknown_in
from .formulas import formula
from .options import OPTIONS, in_order, options_of
from .trees import Split


def _masks(call: Call, used: Callable[[int], Array]) -> Masks:
    """`used` gives the hits for which the operand at some place matters."""
    places = iter(range(len(in_order(call.args))))

    def mask(value: Any) -> Array:
        return unbroadcast(np.asarray(used(next(places))), shape_of(value))

    return {
        param: tuple(map(mask, value)) if isinstance(value := call.args[param], tuple) else mask(value)
        for param in call.op.args
        if param != OPTIONS
    }


@dataclass(frozen=True)
class ByHit(Elementwise):
    def formula(self, site: Site, result: int = 0) -> Expr:
        return formula(site)

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        return _masks(call, lambda _: cells)


@dataclass(frozen=True)
class Branch(Select):
    """Where the condition is unknown, either branch may be needed."""

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        truth, undecided = truth_of(call["cond"]), unknown_in(call["cond"])
        return _masks(call, [cells, cells & (truth | undecided), cells & (~truth | undecided)].__getitem__)


@dataclass(frozen=True)
class Reducing(ByHit):
    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        shape, options = shape_of(call["x"]), options_of(call)
        hit = index[0] if shape else 0
        tensor = entries_of(call["x"], shape)[hit]
        if not isinstance(tensor, Tensor) or options["aggregator"] not in ("sum", "avg"):
            return []
        if 0 < len(options["dimensions"]) < len(tensor.layout.dimensions):
            return []
        cells = tensor.blocks.ravel() / (tensor.blocks.size if options["aggregator"] == "avg" else 1)
        return [Terms(cells, {"x": np.full(cells.size, hit)}, list(map(tensor.address_text, tensor.addresses())))]


@dataclass(frozen=True)
class Deciding(ByHit):
    """A tree's answer depends on the features along the hit's path, or on any of them if that is unknown."""

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        tree, features = options_of(call)["tree"], in_order(call.args)
        undecided = unknown_in(tree.evaluate(features))
        used = [undecided.copy() for _ in features]
        for node, hits in tree.visits(features):
            if isinstance(node, Split):
                used[node.feature].reshape(-1)[hits] = True
        return _masks(call, lambda place: cells & used[place])


@dataclass(frozen=True)
class AcrossHits(Family):
    """A hit's result depends on every hit's operand."""

    exact = True

    def formula(self, site: Site, result: int = 0) -> Expr:
        return formula(site)
