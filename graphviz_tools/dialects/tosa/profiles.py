"""Which profiles, extensions and level a graph needs."""

import contextlib
from collections.abc import Iterator

from ...core.findings import Finding, brief
from ...core.ops import Op
from ...core.program import Program
from ...core.types import DTYPES, Type
from .elements import bits_of, element_name
from .ops import OPS
from .ops.facts import Facts, NotKnownError
from .ops.table import facts_of
from .ops.windows import paired

_BY_TYPE = {
    "int4": "EXT-INT4",
    "int48": "EXT-INT16",
    "int64": "EXT-INT64",
    "bf16": "EXT-BF16",
    "fp8e4m3": "EXT-FP8E4M3",
    "fp8e5m2": "EXT-FP8E5M2",
}
_BY_ROUNDING = {"DOUBLE_ROUND": "EXT-DOUBLEROUND", "INEXACT_ROUND": "EXT-INEXACTROUND"}
_KERNELS = {"CONV2D": slice(1, 3), "CONV3D": slice(1, 4), "DEPTHWISE_CONV2D": slice(2), "TRANSPOSE_CONV2D": slice(1, 3)}
_LEVEL_8K = {
    "rank": 6,
    "kernel size": 8192,
    "padding": 8192,
    "stride": 8192,
    "scale": 256,
    "size in bytes": 2**31 - 1,
    "nesting depth": 6,
    "number of tensors in a list": 64,
}


def requirements(program: Program) -> Finding:
    ops = [op for op in program.ops.values() if op.kind in OPS]
    needs: dict[str, str] = {}
    for op in ops:
        for need in _needs(program, op):
            needs.setdefault(need, op.name)
    profiles = [name for name in ("PRO-INT", "PRO-FP") if name in needs]
    if program.version < "1.0":
        wanted = f"the {'Main' if 'PRO-FP' in needs else 'Base'} Inference profile"
    else:
        extensions = [f"{name} (first at {needs[name]})" for name in sorted(needs) if name.startswith("EXT")]
        wanted = f"the profile{'s' * (len(profiles) > 1)} {' and '.join(profiles) or 'PRO-INT or PRO-FP'}"
        wanted += f", with {brief(extensions, 12)}" if extensions else ", with no extension"
    excess = next((message for op in ops for message in _past_8k(program, op)), "")
    level = f"It is past level 8K, so it needs level none: {excess}" if excess else "It fits level 8K."
    return Finding("profile", None, f"Under TOSA {program.version} the graph needs {wanted}. {level}", "note")


def _tensors(program: Program, op: Op) -> dict[str, Type]:
    return {name: program.types[name] for name in (*(name for _, name in op.reads()), *op.results)}


def _needs(program: Program, op: Op) -> Iterator[str]:
    operator, site = OPS[op.kind], program.site(op)
    fixed = {param for param, port in operator.signature.ports.items() if port.is_constant}
    data = [*(program.types[name] for param, name in op.reads() if param not in fixed), *op.types]
    elements = set() if op.blocks or op.kind == "CUSTOM" else set(map(element_name, data)) - {"shape", "unknown"}
    yield from filter(None, (operator.extension, *map(_BY_TYPE.get, elements)))
    if any(Type(element).is_float for element in elements):
        yield "PRO-FP"
    elif not elements <= set(operator.in_both_profiles):
        yield "PRO-INT"
    if operator.int16_is_extension and "int16" in elements:
        yield "EXT-INT16"
    if op.kind == "RESCALE" and (extension := _BY_ROUNDING.get(str(site.constant("rounding_mode")))):
        yield extension
    if any(param in fixed and not _is_fixed(program, name) for param, name in op.reads()):
        yield "EXT-DYNAMIC"


def _is_fixed(program: Program, name: str) -> bool:
    """Whether a back end knows a value when it compiles."""
    producer = program.producers.get(name)
    is_shape = producer is not None and producer.kind in OPS and OPS[producer.kind].extension == "EXT-SHAPE"
    return is_shape or name in program.constants


def _past_8k(program: Program, op: Op) -> Iterator[str]:
    limits = _LEVEL_8K | ({"scale": 64} if program.version < "0.80" else {})
    with contextlib.suppress(NotKnownError, *program.MALFORMED):
        for what, amount in _measures(facts_of(program.site(op))):
            if amount > limits[what]:
                yield f"at {op.name} the {what} is {amount:,}, and 8K allows {limits[what]:,}."


def _measures(facts: Facts) -> Iterator[tuple[str, float]]:
    program, op = facts.site.program, facts.op
    for type_ in _tensors(program, op).values():
        yield "rank", len(type_.shape or ())
        if type_.element in DTYPES:
            yield "size in bytes", (type_.cells or 0) * max(bits_of(type_.element) // 8, 1)
    for port in facts.signature.ports.values():
        if port.is_list:
            yield "number of tensors in a list", len(facts.types(port.name))
    node, depth = op.name, 0
    while node in program.owners:
        node, depth = program.owners[node][0].name, depth + 1
    yield "nesting depth", depth
    for param, what in (("kernel", "kernel size"), ("pad", "padding"), ("out_pad", "padding"), ("stride", "stride")):
        if param in op.args:
            yield what, max(facts.ints(param))
    if op.kind in _KERNELS:
        kernel = facts.shape("weight")[_KERNELS[op.kind]]
        dilations = facts.ints("dilation") if "dilation" in op.args else [1] * len(kernel)
        yield "kernel size", max((size or 0) * gap for size, gap in zip(kernel, dilations, strict=True))
    elif op.kind in ("FFT2D", "RFFT2D"):
        yield "kernel size", max(size or 0 for size in facts.shape("input_real")[1:])
    elif op.kind == "RESIZE":
        yield "scale", max(up // down for up, down in paired(facts.ints("scale")))
