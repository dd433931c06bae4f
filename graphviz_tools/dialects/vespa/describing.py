"""What the inspector says about an op: a tree's path, and what Vespa reported."""

import numpy as np

from ...core.dialect import Description
from ...core.findings import counted
from ...core.sites import Call, Site
from .ops.columns import Column, Entry, entries_of, shape_of
from .ops.options import in_order, options_of
from .ops.trees import Split
from .results.facts import result_of
from .results.review import entry_text


def describe(site: Site, row: int | None) -> Description:
    if site.op.kind == "tree":
        if not isinstance(site, Call):
            return Description(f"tree with {options_of(site)['tree']}")
        facts = _path(site, row or 0)
        return Description(", ".join(text for key, text in facts.items() if key != "leaf"), facts)
    if site.op.kind == "trees" and not isinstance(site, Call):
        return Description(f"sum of {counted(sum(1 for _ in site.op.reads()), 'tree')}")
    if site.op.kind == "function":
        return Description(facts=_reported(site, row or 0)) if isinstance(site, Call) else Description(site.op.type)
    return Description()


def _entry(column: Column, row: int) -> Entry:
    shape = shape_of(column)
    return entries_of(column, shape)[row if shape else 0]


def _path(call: Call, row: int) -> dict[str, str]:
    features, operands = in_order(call.args), in_order(call.op.args)
    has_rows = any(map(shape_of, features))
    facts: dict[str, str] = {}
    for node, hits in options_of(call)["tree"].visits(features):
        if (row if has_rows else 0) not in hits:
            continue
        if isinstance(node, Split):
            operand = operands[node.feature]
            name = call.program.shown[operand] if isinstance(operand, str) else "a constant"
            facts[f"split {len(facts) + 1}"] = _decision(node, name, _entry(features[node.feature], row))
        else:
            facts["leaf"] = entry_text(node)
    return facts


def _decision(split: Split, name: str, value: Entry) -> str:
    if not isinstance(value, float):
        return f"{name} is unknown"
    goes_left = bool(split.goes_left(np.asarray(value)))
    if isinstance(split.test, tuple):
        members = ", ".join(f'"{each}"' if isinstance(each, str) else entry_text(each) for each in split.test)
        test = f"{'in' if goes_left else 'not in'} [{members}]"
        return f"{name} is NaN, which counts as {test}" if value != value else f"{name} is {test}"
    test = f"{'<' if goes_left else '≥'} {entry_text(split.test)}"
    return f"{name} is NaN, which counts as {test}" if value != value else f"{name} = {entry_text(value)} {test}"


def _reported(call: Call, row: int) -> dict[str, str]:
    if call.inputs is None:
        return {}
    facts = {}
    if call.op.name in call.inputs.reported:
        facts["reported"] = entry_text(_entry(call.inputs.reported[call.op.name], row))
        facts["recomputed"] = entry_text(_entry(call["x"], row))
    if call.op.name in call.program.outputs and (result := result_of(call.inputs)):
        facts["relevance"] = entry_text(_entry(result.relevance, row))
    return facts
