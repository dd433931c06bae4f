"""A value in the few characters that a box has room for."""

from typing import Any

import numpy as np

from ...core.findings import counted
from ...core.numbers import is_float, is_numeric, widen
from ...core.types import Array
from ...core.values import Labelled
from ...engine.trace import Trace
from ..grids import cut_end, row_part
from .captions import short_number
from .shapes import Label

MOST_BARS = 24
_LONGEST_VALUE = 14


def label_of(trace: Trace, node: str, row: int | None, baseline: Trace | None) -> Label:
    """Empty while the node is pending. `baseline` is the same run in fp32, or before the user's edits.

    `row` is None for a value that is no candidate's, such as a shape that happens to have a size for each.
    """
    if node not in trace.program.types or not trace.reached(node):
        return {}
    value = trace.peek(node)
    if failure := trace.failure(node):
        if failure.op == node or _lacks_constant(trace, node):
            flag = "unsupported" if failure.kind == "unsupported" else "failed"
            return {"flag": flag, "tone": "error", "detail": str(failure)}
        return {"flag": "not evaluated", "tone": "muted", "detail": f"It needs {failure.op}, which failed."}
    if value is None:
        return {}
    part = _row_of(trace, value, row)
    label = _shown(part)
    if is_float(value):
        label |= _nonfinite(widen(np.ma.filled(value, 0)), widen(np.ma.filled(part, 0)))
    if baseline is not None and (other := baseline.peek(node)) is not None:
        word = "was" if baseline.precision == trace.precision else f"{baseline.precision}:"
        label |= _difference(part, _row_of(baseline, other, row), word)
    return label


def _lacks_constant(trace: Trace, node: str) -> bool:
    program = trace.program
    names = [name for _, name in program.ops[node].reads()] if node in program.ops else []
    return any(trace.failure(name) for name in names if name in program.constants)


def _row_of(trace: Trace, value: Any, row: int | None) -> Any:
    return row_part(value, trace.inputs, row) if isinstance(value, np.ndarray) and row is not None else value


def _shown(part: Any) -> Label:
    if isinstance(part, np.ndarray) and np.ma.getmaskarray(part).any():
        return {"value": "unknown"}
    if isinstance(part, np.ndarray) and part.dtype == object and part.size == 1:
        part = part.flat[0]
    if isinstance(part, Labelled):
        cells = np.array(list(part.cells.values()))
        return _shown(cells) if 0 < len(cells) <= MOST_BARS else {"value": counted(len(cells), "cell")}
    if isinstance(part, float | int):
        part = np.asarray(part)
    if not is_numeric(part):
        is_single = isinstance(part, str) or (isinstance(part, np.ndarray) and part.size == 1)
        if is_single:
            return {"value": cut_end(str(np.ravel(part)[0]), _LONGEST_VALUE)}
        return {"value": counted(len(part), "item")} if hasattr(part, "__len__") else {}
    cells = np.ravel(widen(np.ma.getdata(part)))
    if cells.size <= 1:
        return {"value": short_number(cells[0]) if cells.size else "empty"}
    if cells.size <= 4 and cells.dtype.kind in "iu" and len(text := " ".join(map(short_number, cells))) <= 12:
        return {"value": text}
    if cells.size <= MOST_BARS:
        return {"strip": _strip(cells.astype(np.float64)), "detail": ", ".join(map(short_number, cells))}
    if cells.dtype == bool:
        return {"value": f"{np.count_nonzero(cells):,} true"}
    finite = cells if np.isfinite(cells.min()) and np.isfinite(cells.max()) else cells[np.isfinite(cells)]
    if not finite.size:
        return {}
    low, high = finite.min(), finite.max()
    return {"value": f"all {short_number(low)}" if low == high else f"{short_number(low, 2)}…{short_number(high, 2)}"}


def _strip(cells: Array) -> str:
    """Heights follow the logarithm of size, since one row may hold both fractions and seconds."""
    sizes = np.log1p(np.abs(np.where(np.isfinite(cells), cells, 0)))
    heights = np.ceil(9 * sizes / (sizes.max() or 1)).clip(0, 9).astype(int)
    return "".join(
        "n" if cell != cell else "i" if np.isinf(cell) else str(at) for cell, at in zip(cells, heights, strict=True)
    )


def _nonfinite(value: Array, part: Array) -> Label:
    if np.isfinite(value).all():
        return {}
    nans = int(np.count_nonzero(np.isnan(value)))
    count, word, tone = (nans, "NaN", "nan") if nans else (int(np.count_nonzero(np.isinf(value))), "inf", "inf")
    amount = "all" if count == value.size > 1 else f"{count:,}"
    return {"flag": f"{amount} {word}", "tone": tone, "spoiled": not np.isfinite(part).all()}


def _difference(part: Any, other: Any, word: str) -> Label:
    if not (is_numeric(part) and is_numeric(other)) or part.shape != other.shape or not part.size:
        return {}
    ours, theirs = (np.ma.filled(each, 0).astype(np.float64) for each in (part, other))
    if part.size == 1:
        was = _shown(other)["value"]
        is_near = is_float(part) and word != "was" and np.isclose(ours, theirs, rtol=0.01, atol=0).all()
        return {} if is_near or was == _shown(part)["value"] else {"note": f"{word} {was}"}
    with np.errstate(all="ignore"):
        error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    return {"value": f"err {error:.1e}"} if part.size > MOST_BARS and 0 < error < np.inf else {}
