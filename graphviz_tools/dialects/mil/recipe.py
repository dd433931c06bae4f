"""Writes the `op_selector` that makes coremltools keep chosen ops in fp32.

The selector sees ops before they are lowered, and before their names are made safe: `input.5` and `68`, for what the
file calls `input_5_cast_fp16` and `op_68_cast_fp16`. So both sides are brought to one plain form.
"""

import re
from collections.abc import Sequence

from ...core.ops import Op
from ...core.program import Program

_LOWERED = re.compile(r"(.+?)_cast_fp16")
_UNSAFE, _NUMBER_PREFIX = r"[^A-Za-z0-9_]", r"^(op|var)_(?=\d)"
_RECIPE = '''\
import re

import coremltools as ct

KEEP_FP32 = {{
{names}
}}


def op_selector(op):
    """Whether an op may be lowered to fp16."""
    name = re.sub(r"{unsafe}", "_", op.name)
    return re.sub(r"{prefix}", "", name) not in KEEP_FP32


# Convert again with ct.convert(..., compute_precision=compute_precision).{boundary}
compute_precision = ct.transform.FP16ComputePrecision(op_selector)
'''
_BOUNDARY = "\n# From iOS 16, inputs and outputs are fp16 unless they are declared as ct.TensorType(dtype=np.float32)."


def fp32_recipe(program: Program, nodes: Sequence[str]) -> tuple[str, list[str]]:
    kept = {node: program.ops.get(node) for node in nodes}
    names = {node: name for node, op in kept.items() if op and (name := _selector_name(program, op))}
    unaddressable = [
        node for node, op in kept.items() if node not in names and not (op and _follows(program, op, names))
    ]
    if not names:
        return "", unaddressable
    lines = [f'    "{name}",  # {_plain(program.ops[node].type)}' for node, name in names.items()]
    is_half = any(program.types[name].element == "fp16" for name in (*program.inputs, *program.outputs))
    code = _RECIPE.format(
        names="\n".join(dict.fromkeys(lines)),
        unsafe=_UNSAFE,
        prefix=_NUMBER_PREFIX,
        boundary=_BOUNDARY if is_half else "",
    )
    return code, unaddressable


def _plain(name: str) -> str:
    return re.sub(_NUMBER_PREFIX, "", re.sub(_UNSAFE, "_", name))


def _selector_name(program: Program, op: Op) -> str | None:
    """Only an op that the selector let through has the suffix. Others were made later, or are never offered to it."""
    if op.kind == "cast" or op.name in program.constants:
        return None
    found = _LOWERED.match(op.attrs.get("name", "")) or _LOWERED.match(op.name.rpartition("/")[2])
    return _plain(found[1]) if found else None


def _follows(program: Program, op: Op, addressed: dict[str, str]) -> bool:
    """Whether this is a cast or constant that the converter makes only to feed a lowered op, and one is now kept."""
    feeds_kept = any(user.name in addressed for name in op.results for user in program.consumers.get(name, ()))
    return op.kind in ("cast", "const") and feeds_kept
