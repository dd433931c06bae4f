"""What the inspector says of compressed weights, states, quantised values and classifiers."""

import math
from collections.abc import Iterator

import numpy as np

from ...core.dialect import Description
from ...core.findings import counted
from ...core.numbers import number_text
from ...core.ops import Literal, Op, operands_of
from ...core.program import Program
from ...core.sites import Call, Site
from ...core.types import DTYPES, Array, Type
from .readers.blobs import Blob, stored_bytes

_SETTINGS = ("shape", "axis", "vector_axis", "output_dtype")
_TOP_CLASSES = 5


def describe(site: Site) -> Description:
    op = site.op
    if op.state is not None:
        return _state(site, *op.state)
    if _is_compressed(op):
        return Description(facts=_compression(site), curve=_palette(site))
    if op.kind == "const":
        return Description(facts=_place(op))
    if op.kind == "quantize":
        return Description(quantisation=_quantisation(site))
    if op.kind == "classify" and isinstance(site, Call):
        return Description(facts=_top_classes(site))
    weights = {param: site.program.producers.get(name) for param, name in op.reads()}
    return Description(
        facts={
            f"{param} is stored as": _scheme(site.program, weight)
            for param, weight in weights.items()
            if weight is not None and _is_compressed(weight)
        }
    )


def _state(site: Site, access: str, state: str) -> Description:
    lasts = "A run starts from zeros, or from the input of this name; trace.state has it afterwards."
    return Description(f"{access} {site.program.shown[state]}", {"state": f"{site.program.types[state]}. {lasts}"})


def _place(op: Op) -> dict[str, str]:
    literal = op.args.get("val")
    if not isinstance(literal, Literal) or not isinstance(blob := literal.load, Blob):
        return {}
    return {"stored": f"{_bytes_text(_bytes(blob.type))} in {blob.file.name}, at offset {blob.offset:,}"}


def _is_compressed(op: Op) -> bool:
    return op.kind.startswith("constexpr_") and bool(op.results)


def _stages(program: Program, op: Op) -> list[Op]:
    """A weight that is both pruned and palettised, say, is expanded by two ops, one after the other."""
    producers = dict.fromkeys(program.producers.get(name) for _, name in op.reads())
    return [op, *(each for each in producers if each and _is_compressed(each))]


def _stored_types(program: Program, op: Op) -> Iterator[Type]:
    stages = _stages(program, op)
    expanded = {name for stage in stages for name in stage.results}
    arguments = (argument for stage in stages for param, argument in stage.args.items() if param not in _SETTINGS)
    operands = dict.fromkeys(operand for argument in arguments for operand in operands_of(argument))
    return (program.type_of(operand) for operand in operands if operand not in expanded)


def _compression(site: Site) -> dict[str, str]:
    result = site.op.types[-1]
    sizes, expanded = [_bytes(type_) for type_ in _stored_types(site.program, site.op)], _bytes(result)
    facts = {"stored as": _scheme(site.program, site.op)}
    if sizes and all(sizes) and expanded and result.cells:
        facts["stored"] = f"{_bytes_text(sum(sizes))}, {8 * sum(sizes) / result.cells:.3g} bits a cell"
        facts["expanded"] = f"{_bytes_text(expanded)} of {result.element}, {expanded / sum(sizes):.3g} times as much"
    return facts


def _scheme(program: Program, op: Op) -> str:
    return "; ".join(dict.fromkeys(_stage_scheme(program.site(stage)) for stage in _stages(program, op)))


def _stage_scheme(site: Site) -> str:
    args = site.op.args
    if "lut" in args:
        shape = site.type("lut").static_shape
        if not shape:
            return "indices into a palette"
        tables, entries = (math.prod(shape[:-2]), shape[-2]) if len(shape) > 1 else (1, shape[0])
        return f"{(entries - 1).bit_length()}-bit indices into {counted(tables, 'palette')} of {entries}"
    if "scale" in args:
        data = site.type(next((param for param in ("quantized_data", "nonzero_data") if param in args), "data"))
        scales = site.type("scale").cells
        return f"{data.element} with {counted(scales, 'scale') if scales else 'scales'}"
    if "mask" in args:
        kept, cells = site.type("nonzero_data").cells, site.result.cells
        return f"sparse, with {kept / cells:.0%} of its cells kept" if kept is not None and cells else "sparse"
    return site.type("source_val").element if "source_val" in args else site.op.type


def _palette(site: Site) -> tuple[Array, Array] | None:
    """The table's entries by index, if there is one table of plain numbers."""
    table = site.program.small_constant(operands_of(site.op.args["lut"])[0]) if "lut" in site.op.args else None
    if table is None or table.size != table.shape[-2 if table.ndim > 1 else 0]:
        return None
    return np.arange(table.size), table.ravel()


def _quantisation(site: Site) -> tuple[float, float] | None:
    if any(type_.cells != 1 for param in ("scale", "zero_point") for type_ in site.types(param)):
        return None
    scale, zero_point = site.constant("scale"), site.constant("zero_point")
    return None if scale is None else (float(scale.item()), 0.0 if zero_point is None else float(zero_point.item()))


def _top_classes(call: Call) -> dict[str, str]:
    labels, probabilities = np.ravel(call["classes"]), call["probabilities"].ravel()
    best = np.argsort(-probabilities, kind="stable")[:_TOP_CLASSES]
    return {f"{place}. {labels[index]}": number_text(probabilities[index], 4) for place, index in enumerate(best, 1)}


def _bytes(type_: Type) -> int:
    """0 if the type does not tell."""
    return stored_bytes(type_.element, type_.cells or 0) if type_.element in DTYPES else 0


def _bytes_text(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else counted(count, "byte")
