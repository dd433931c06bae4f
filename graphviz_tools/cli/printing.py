"""Results as text for a terminal, and as JSON."""

from __future__ import annotations

import json
import math
import re
import shutil
import textwrap
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.findings import SEVERITIES, Finding, Findings, brief, counted
from ..core.numbers import number_text, widen

if TYPE_CHECKING:
    from ..analysis.compare import Comparison

JSON_VERSION = 1
_LARGEST_WITNESS = 10_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Names from a file stay text: a terminal would obey the control characters in them."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def findings_text(findings: Findings) -> str:
    counts = Counter(finding.severity for finding in findings)
    total = ", ".join(counted(counts[severity], severity) for severity in SEVERITIES if counts[severity])
    return printable("\n\n".join([*map(_paragraph, findings), f"{total or 'No findings'}."]))


def findings_json(findings: Findings) -> str:
    return _document(findings=[_record(finding) for finding in findings])


def comparison_json(comparison: Comparison) -> str:
    values = comparison.table.rename_axis("name").reset_index().to_dict("records")
    unpaired = {"ours": comparison.unpaired.ours, "theirs": comparison.unpaired.theirs}
    return _document(first=comparison.first, values=values, unpaired=unpaired)


def _paragraph(finding: Finding) -> str:
    width = min(shutil.get_terminal_size().columns, 120)
    lines = [finding.message, *([f"Affects {brief(finding.affects)}."] if finding.affects else [])]
    wrapped = (
        textwrap.fill(line, width, initial_indent="  ", subsequent_indent="  ", break_long_words=False)
        for line in "\n".join(lines).splitlines()
    )
    return "\n".join([finding.heading, *wrapped])


def _record(finding: Finding) -> dict[str, Any]:
    is_small = sum(map(np.size, (finding.witness or {}).values())) <= _LARGEST_WITNESS
    fields = {name: getattr(finding, name) for name in ("severity", "kind", "op", "message", "affects")}
    return fields | {"witness": finding.witness if is_small else None}


def _document(**content: Any) -> str:
    return json.dumps(_plain({"version": JSON_VERSION, **content}), indent=2, allow_nan=False, default=str)


def _plain(value: Any) -> Any:
    """JSON has no NaN or inf, so they become the strings that Python's `float` reads back."""
    if isinstance(value, np.ndarray | np.generic):
        value = widen(np.asarray(value)).tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return number_text(value) if isinstance(value, float) and not math.isfinite(value) else value
