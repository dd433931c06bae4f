"""The types that ops annotate their operands with. Each also states a rule, which `gt.check` applies."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, get_args

from ....core.definitions import OpDef
from ....core.sites import Site
from ....core.types import Array


@dataclass(frozen=True)
class Rule:
    wording: str
    allows: Callable[[tuple[int | None, ...]], bool]


def _ranks(least: int, most: float, wording: str) -> Rule:
    return Rule(wording, lambda shape: least <= len(shape) <= most)


# Converters write one number as a scalar or as a vector of one cell.
_ONE_CELL = Rule("be one cell", lambda shape: all(size in (1, None) for size in shape))

Scalar = Annotated[Array, _ONE_CELL]
Number = Annotated[float | Array, _ONE_CELL]
"""A scalar, or its default."""
Word = Annotated[str | Array, _ONE_CELL]
"""A string, or its default."""
Vector = Annotated[Array, _ranks(0, 1, "be a vector")]
Matrix = Annotated[Array, _ranks(2, 2, "have rank 2")]
Rank3 = Annotated[Array, _ranks(3, 3, "have rank 3")]
Rank4 = Annotated[Array, _ranks(4, 4, "have rank 4")]
Rows = Annotated[Array, _ranks(1, math.inf, "have at least 1 axis")]
Planes = Annotated[Array, _ranks(2, math.inf, "have at least 2 axes")]
Spatial = Annotated[Array, _ranks(3, 5, "have rank 3, 4 or 5")]
"""[batch, channel, *space], or filters for that."""


def _rules_in(annotation: Any) -> Iterator[Rule]:
    for part in get_args(annotation):
        yield from [part] if isinstance(part, Rule) else _rules_in(part)


@functools.cache
def _rules_of(definition: OpDef) -> list[tuple[str, Rule]]:
    return [(param, rule) for param, each in definition.parameters.items() for rule in _rules_in(each.annotation)]


def broken_rules(site: Site) -> Iterator[str]:
    for param, each in site.definition.parameters.items():
        if each.annotation not in (Word, Any) and any(type_.element == "string" for type_ in site.types(param)):
            yield f"The operand {param} of {site.op.type} must be numbers, but is a string."
    for param, rule in _rules_of(site.definition):
        for type_ in site.types(param):
            if type_.kind == "object" or (type_.shape is not None and not rule.allows(type_.shape)):
                yield f"The operand {param} of {site.op.type} must {rule.wording}, but is {type_}."
