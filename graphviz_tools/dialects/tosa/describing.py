"""What the inspector shows about quantised ops: real scales, curves and real values."""

import numpy as np

from ...core.dialect import Description
from ...core.numbers import number_text
from ...core.sites import Call, Site
from ...core.types import Array, integer_range
from .idioms import members_of
from .ops import OPS
from .ops.conversion import TABLE_SIZES, Side, scaling_of
from .quantisation import quantisations

_ROUNDINGS = {
    "SINGLE_ROUND": "once, halves up",
    "DOUBLE_ROUND": "twice, where the shift is above 31",
    "INEXACT_ROUND": "in fp32; a back end may differ by 1",
}


def describe(site: Site) -> Description:
    quantisation = quantisations(site.program).get(site.op.name)
    facts: dict[str, str] = {}
    caption, curve = "", None
    if site.op.kind == "TABLE":
        curve = _curve(site)
    elif rescale := next((each for each in members_of(site) if each.op.kind == "RESCALE"), None):
        caption, facts = _rescale(rescale)
        caption = caption and f"{members_of(site)[0].op.type} {caption}"
    if quantisation:
        scale, zero_point = quantisation
        cell = f"(cell {'−+'[zero_point < 0]} {number_text(abs(zero_point))})" if zero_point else "cell"
        facts["stands for"] = f"{scale:.6g} × {cell}"
    return Description(caption, facts, curve, quantisation)


def _span(values: Array, digits: int) -> str:
    return " to ".join(dict.fromkeys(number_text(end, digits) for end in (values.min(), values.max())))


def _rescale(site: Site) -> tuple[str, dict[str, str]]:
    if (scaling := scaling_of(site)) is None or not scaling.scale.size:
        return "", {}
    read = site.__getitem__ if isinstance(site, Call) else site.constant
    if scaling.scale.size == 1:
        source = f"{read('multiplier').item():,} / 2^{read('shift').item()}"
    else:
        source = f"over {scaling.scale.size} channels"
    facts = {
        "real scale": f"{_span(scaling.scale, 6)} ({source})",
        "zero points": f"{scaling.input.zero_point} in, {scaling.output.zero_point} out",
        "rounds": _ROUNDINGS.get(str(read("rounding_mode")), "in an unknown way"),
    }
    if scaling.scale.size == 1 and scaling.scale > 0 and site.result.is_integer and site.result.element != "int32":
        facts["clips outside"] = _passed(float(scaling.scale), scaling.input, scaling.output)
    if isinstance(site, Call):
        saturation = OPS["RESCALE"].saturation
        assert saturation is not None
        facts["clipped"] = f"{100 * saturation(site).mean():.3g}% of the cells"
    return f"× {_span(scaling.scale, 3)}", facts


def _passed(scale: float, given: Side, result: Side) -> str:
    """The inputs whose results fit the output's type."""
    ends = (round((end - result.zero_point) / scale) + given.zero_point for end in integer_range(result.element))
    return "inputs of about " + " to ".join(f"{end:,}" for end in ends)


def _curve(site: Site) -> tuple[Array, Array] | None:
    """Results against inputs. A table that does not suit its input is drawn against its own index."""
    table = site.args.get("table") if isinstance(site, Call) else site.constant("table")
    if table is None:
        return None
    entries, element = table.ravel().astype(np.int64), site.type("input1").element
    index = np.arange(entries.size)
    if entries.size != TABLE_SIZES.get(element):
        return index, entries
    return (index - 128, entries) if element == "int8" else (index * 128 - 32768, entries * 128)
