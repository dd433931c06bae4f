"""Which element type each op gives. Inference uses this where types were lost, and checking where they were not."""

from collections.abc import Callable, Iterator
from typing import Any

from ...core.findings import Finding
from ...core.ops import Op, Operand, operands_of
from ...core.program import Program
from ...core.types import DTYPES

COMPARISONS = frozenset({"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"})
_LOGICAL = frozenset({"logical_and", "logical_or", "logical_xor", "logical_not"})
_INDICES = frozenset({"shape", "non_zero", "argsort", "list_length"})
_NAMED_BY = {
    "cast": ("dtype", ""),
    "quantize": ("output_dtype", ""),
    "constexpr_cast": ("output_dtype", ""),
    "reduce_argmax": ("output_dtype", "int32"),
    "reduce_argmin": ("output_dtype", "int32"),
}
# The parameter whose element type an op's data results have, where that is not `x`.
_DATA = {
    **dict.fromkeys(["scatter", "scatter_nd", "scatter_along_axis", "write_state"], "data"),
    **dict.fromkeys(["concat", "stack", "einsum"], "values"),
    **dict.fromkeys(["fill", "fill_like"], "value"),
    **dict.fromkeys(["dequantize", "constexpr_affine_dequantize", "constexpr_blockwise_shift_scale"], "scale"),
    **dict.fromkeys(["constexpr_lut_to_dense", "constexpr_lut_to_sparse"], "lut"),
    "constexpr_sparse_blockwise_shift_scale": "scale",
    "constexpr_sparse_to_dense": "nonzero_data",
    "const": "val",
    "select": "a",
    "one_hot": "on_value",
    "range_1d": "start",
    "read_state": "input",
    "scaled_dot_product_attention": "query",
    "non_maximum_suppression": "boxes",
    "random_bernoulli": "prob",
    "random_normal": "mean",
    "random_uniform": "low",
}
# These give a type that depends on more than one operand, or on the opset.
_UNCHECKED = frozenset({"non_maximum_suppression", "random_categorical", "range_1d", "conv_quantized"})


def fixed_element(op: Op, index: int, constant: Callable[[Operand], Any]) -> str | None:
    """The element type of a result, where the op itself or a string operand says it."""
    kind = op.kind
    if kind in COMPARISONS or kind in _LOGICAL:
        return "bool"
    if kind in _INDICES or (kind == "non_maximum_suppression" and index > 1):
        return "int32"
    if kind in ("constexpr_lut_to_sparse", "constexpr_sparse_blockwise_shift_scale") and index == 0:
        return "uint1"
    param, default = ("output_indices_dtype", "int32") if kind == "topk" and index else _NAMED_BY.get(kind, ("", ""))
    if not param:
        return None
    given = operands_of(op.args.get(param, ()))
    named = str(constant(given[0])) if given else default
    return named if named in DTYPES else ""


def data_operands(op: Op) -> tuple[Operand, ...]:
    """The operands whose element type the op's other results have."""
    return operands_of(op.args.get(_DATA.get(op.kind, "x"), ()))


def check_elements(program: Program) -> Iterator[Finding]:
    """Results that are declared with another element type than their op gives."""
    known = program.dialect.ops
    for op in program.ops.values():
        if op.kind not in known or op.kind in _UNCHECKED:
            continue
        for index, (name, declared) in enumerate(zip(op.results, op.types, strict=True)):
            if declared.inferred or declared.kind == "object":
                continue
            if declared.element not in DTYPES:
                yield Finding("invalid", op.name, f"{name} is declared as {declared.element}, which is no type of MIL.")
            elif (given := _element(program, op, index)) in DTYPES and given != declared.element:
                message = f"{name} is declared as {declared}, but {op.type} gives {given} for these operands."
                yield Finding("invalid", op.name, message)


def _element(program: Program, op: Op, index: int) -> str | None:
    if (fixed := fixed_element(op, index, program.small_constant)) is not None:
        return fixed
    operands = data_operands(op)
    if op.kind == "matmul" and any(map(program.is_constant, operands)):
        # From ios17 a constant factor may have another type.
        operands = operands_of(op.args.get("y", ()))
    types = [program.type_of(operand) for operand in operands]
    return types[0].element if types and not types[0].inferred else None
