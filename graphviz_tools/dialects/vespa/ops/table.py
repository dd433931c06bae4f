"""The op table."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ....core.definitions import OpTable
from ....core.errors import EvalError
from ....core.sites import Call
from ....core.types import Array
from ..results.facts import result_of
from ..tensors.tensor import Tensor
from .columns import UNKNOWN, Column, as_column, data_of, filled, holds_numbers, unknown_in, with_unknown
from .families import AcrossHits, Branch, ByHit, Deciding, Reducing
from .operations import ON_COLUMNS, ON_TENSORS, compute, normalized, reciprocal_ranks
from .options import REST, in_order, options_of
from .scalars import SCALARS, string_hash

OPS = OpTable()
NORMALIZERS: dict[str, Callable[..., Array]] = {"normalize_linear": normalized, "reciprocal_rank": reciprocal_ranks}
_FAMILIES = {"if": Branch(), "reduce": Reducing(), "tree": Deciding()}


def _column(value: Any) -> Column:
    if isinstance(value, Tensor):
        return value
    array: Array = np.asanyarray(value)
    return np.asarray(string_hash(str(array))) if array.dtype.kind == "U" else array


def _evaluate(call: Call, **args: Any) -> Column:
    return compute(call.op.kind, list(map(_column, in_order(args))), options_of(call))


for _kind in (*SCALARS, *ON_COLUMNS, *ON_TENSORS):
    OPS.define(_kind, _FAMILIES.get(_kind, ByHit()), variadic=(REST,))(_evaluate)


@OPS.define("constant", constant=True)
def constant(x: Any) -> Any:
    return x


@OPS.define("function", ByHit())
def function(call: Call, x: Any) -> Column:
    """A function or a phase. Where its body is unknown, what Vespa reported for it stands in."""
    if call.inputs is None:
        return _column(x)
    return filled(_column(x), call.inputs.reported.get(call.op.name, UNKNOWN), call.inputs.rows)


@OPS.define("random", ByHit())
def random(call: Call, **options: Any) -> Column:
    layout = options_of(call)["layout"]
    return as_column(Tensor.dense(layout, call.rng().random(layout.shape)))


def _normalize(normalizer: Callable[..., Array], call: Call, x: Any, **_: Any) -> Column:
    """Over the hits that the global phase reranks. Of a result, those are the first."""
    column, options = _column(x), dict(options_of(call))
    if not holds_numbers(column):
        raise EvalError(f"{call.op.type} takes a number for each hit, not a tensor.")
    rows = call.inputs.rows if call.inputs else None
    values, unknown = (np.broadcast_to(part, rows or 1) for part in (data_of(column), unknown_in(column)))
    most = options.pop("hits")
    count = most if call.inputs and result_of(call.inputs) else len(values)
    result = np.full(len(values), np.nan)
    result[:count] = normalizer(values[:count], **options)
    undecided = unknown[:count].any() | (np.arange(len(values)) >= count)
    return with_unknown(result.reshape(rows or ()), undecided.reshape(rows or ()))


for _kind, _normalizer in NORMALIZERS.items():
    OPS.define(_kind, AcrossHits())(functools.partial(_normalize, _normalizer))
