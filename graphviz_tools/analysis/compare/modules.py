"""Compares a run with the torch module that its program was converted from, module by module."""

from collections.abc import Mapping

from ...engine.trace import Trace
from .hooks import record_calls
from .measures import Tolerance, measure
from .result import Comparison, Row
from .structure import Pairing


def against_module(trace: Trace, module: object, tolerance: Tolerance, chosen: Mapping[str, str]) -> Comparison:
    calls = record_calls(module, trace)
    pairing = Pairing(trace, calls)
    pairing.choose(chosen)
    rows, unpaired = [], []
    for call in calls:
        name = (call.path or call.class_name) + (f"@{call.turn + 1}" if call.turn else "")
        outputs = call.outputs[:1] if call.path else call.outputs
        for index, output in enumerate(outputs):
            label = f"{name}[{index}]" if len(outputs) > 1 else name
            value = pairing.values.get(output)
            if output in pairing.fused or call.is_identity:
                rows.append(Row(label, label, None, None))
            elif value is None:
                unpaired.append(label)
            else:
                found = measure(trace.value(value), output.array, tolerance)
                rows.append(Row(label, label, value, found, trace.born(value) or 0))
    paired = {row.value for row in rows}
    ours = [name for name in trace.program.outputs if name not in paired]
    return Comparison(trace, rows, tolerance, ours, unpaired, noun="module")
