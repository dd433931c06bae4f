"""What a program and its inputs carry for this dialect's own use."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....core.inputs import Inputs
from ....core.program import Program
from ..ops.columns import Column
from ..tensors.types import TensorType

RESULT = "#result"
"""Its key in `Inputs.reported`, whose other keys are the names of functions and phases."""


@dataclass(frozen=True)
class Facts:
    types: Mapping[str, TensorType | None]
    """Of each value. None if only the data can tell."""
    fields: Mapping[str, TensorType | str]
    strings: frozenset[str]
    """The features that may be given as a string."""
    assumed: Mapping[str, Column]
    """The declared defaults of query inputs."""
    listed: frozenset[str]
    """What the profile's match-features and summary-features ask for."""
    match_features_from: tuple[str, ...]
    """The parents whose match-features a new block in this profile would hide."""
    rerank_counts: Mapping[str, int]


@dataclass(frozen=True)
class Result:
    """What a query's result says besides features."""

    relevance: Column
    total_count: int | None


def facts_of(program: Program) -> Facts:
    facts: Facts = program.details["facts"]
    return facts


def result_of(inputs: Inputs) -> Result | None:
    """None if the inputs are not a query's result."""
    return inputs.reported.get(RESULT)
