"""Made-up hits, for opening a profile without a result."""

import itertools

import numpy as np

from ....core.findings import Finding
from ....core.inputs import Inputs
from ....core.limits import limits
from ....core.program import Program
from ..ops.columns import UNKNOWN, Column, column_of, filled
from ..ops.operations import ON_TENSORS
from ..tensors.tensor import Tensor, checked_shape
from ..tensors.types import DOUBLE, TensorType
from .facts import facts_of

_HITS = 8
_LABELS = ("0", "1")


def sample_inputs(program: Program, seed: int) -> Inputs:
    """Query inputs are the same for all hits, and keep their defaults. A tensor of no known type stays unknown."""
    facts, rng = facts_of(program), np.random.default_rng(seed)
    tensor_ops = {name for name, op in program.ops.items() if op.kind in ON_TENSORS.keys() - {"literal", "concat"}}
    arrays: dict[str, Column] = {}
    for name in program.inputs:
        layout = facts.types[name] or (DOUBLE if tensor_ops.isdisjoint(program.downstream([name])) else None)
        count = 1 if name.startswith(("query(", "constant(")) else _HITS
        column = column_of([_sample(layout, rng) if layout else None for _ in range(count)], (count,))
        arrays[name] = filled(facts.assumed.get(name, UNKNOWN), column, _HITS)
    message = f"The inputs are random samples (seed {seed}). Pass a query's result to see real values."
    return Inputs(arrays, _HITS, sampled=True, findings=(Finding("sampled", None, message, "note"),))


def _sample(layout: TensorType, rng: np.random.Generator) -> float | Tensor:
    if not layout.dimensions:
        return round(rng.uniform(0.01, 1), 3)
    limits.check_shape((_HITS, *[len(_LABELS)] * len(layout.mapped), *layout.shape))
    labels = list(itertools.product(_LABELS, repeat=len(layout.mapped)))
    shape = checked_shape(layout, len(labels))
    return Tensor(
        layout, labels, rng.integers(-128, 128, shape) if layout.cell == "int8" else rng.random(shape).round(3)
    )
