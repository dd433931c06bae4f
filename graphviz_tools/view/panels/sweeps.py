"""Sweeps in the view: the plot in What if, and the strip in Why that shows where a test flips."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...analysis.cells import Spot, numbers, only_cell
from ...analysis.sweep.result import Sweep, paired_flips
from ...analysis.sweep.search import sweeping
from ...core.errors import Error, InputError
from ...core.numbers import is_numeric, number_text
from ...core.types import Array
from ...engine.trace import Trace
from ..registry import command, query, state_part
from ..session import Session
from .question import subject_inquiry

_POINTS = 64
_TRUTHS = {"0": "false", "1": "true"}
_LISTED_FLIPS = 10
_MOST_TARGETS = 60
_MOST_STRIP_POINTS = 3
_MOST_STRIP_WORK = 2_000_000
"""Ops times rows. Past it, the strip is not worth the wait."""


class Latest:
    def __init__(self, _: Session) -> None:
        self.drawn: dict[str, Any] | None = None
        self.count = 0


@command("sweep")
def start(session: Session, name: str, index: list[int], target: str | None = None, between: Any = None) -> None:
    """`between` is two texts, as they were typed."""
    latest = session.part(Latest)

    def work() -> Iterator[None]:
        trace = session.trace.at(math.inf)
        swept = only_cell(trace, session.candidate, name, index)
        targets = _targets(session, trace, swept)
        plotted = targets.get(target or "") or _first(targets)
        choices = [[each, session.program.shown[each]] for each in targets]
        for found in sweeping(trace, swept, plotted, session.candidate, between, _POINTS):
            if found is not None:
                drawn = _drawn(found, trace.value(plotted.name).dtype == bool)
                latest.drawn = drawn | {"targets": choices, "target": plotted.name, "cell": [name, index]}
                latest.count += 1
            yield

    session.start("Sweeping", work())


query("sweep")(lambda session: session.part(Latest).drawn)
state_part("sweeps")(lambda session: session.part(Latest).count)


def _targets(session: Session, trace: Trace, swept: Spot) -> dict[str, Spot]:
    """The candidate's cells that the swept one can change: the inspected one, the score, and the other sub-scores."""
    program, inquiry = session.program, subject_inquiry(session)
    reached = program.downstream([program.node(swept.name)])
    found = {inquiry.name: Spot(inquiry.name, inquiry.cell.at)} if inquiry and inquiry.has_cell else {}
    for name in filter(None, [program.score, *program.watched, *session.pins]):
        try:
            found.setdefault(name, only_cell(trace, session.candidate, name))
        except Error:
            continue
    changed = (name for name in found if name != swept.name and program.node(name) in reached)
    return {name: found[name] for name in itertools.islice(changed, _MOST_TARGETS) if is_numeric(trace.peek(name))}


def _first(targets: dict[str, Spot]) -> Spot:
    if not targets:
        raise InputError("Select a value that depends on this cell, and it will be plotted against it.")
    return next(iter(targets.values()))


def _drawn(found: Sweep, is_test: bool) -> dict[str, Any]:
    x = next(iter(found.curves.values())).x
    low, high = float(x[0]), float(x[-1])
    xs = [_shares(curve.x, low, high) for curve in found.curves.values()]
    panes = [_pane(found.label, xs, [curve.values for curve in found.curves.values()])]
    if is_test:
        panes[0]["ends"] = [_TRUTHS[end] for end in panes[0]["ends"]]
    if found.rank is not None:
        panes.append(_pane("rank", xs, [numbers(curve.ranks) for curve in found.curves.values()], is_rank=True))
    return {
        "answer": found.answer,
        "precisions": list(found.curves),
        "range": [number_text(end, 6) for end in (low, high)],
        "ends": [low, high],
        "isWhole": x.dtype.kind == "i",
        "now": float(_shares(np.array(found.now), low, high)) if low <= found.now <= high else None,
        "panes": panes,
        "flips": [
            {
                "title": first.label,
                "change": first.change,
                "at": [number_text(line[each].at) if each in line else "" for each in found.curves],
                "across": number_text(first.below if first.at <= found.now else first.at),
            }
            for line in paired_flips(found, _LISTED_FLIPS)
            for first in [next(iter(line.values()))]
        ],
    }


def _shares(values: Array, low: float, high: float) -> Array:
    """Where values lie between two ends, from 0 to 1."""
    return np.round((values.astype(np.float64) - low) / (high - low), 4) if high > low else np.full(values.shape, 0.5)


def _pane(title: str, xs: list[Array], ys: list[Array], is_rank: bool = False) -> dict[str, Any]:
    """One plot: for each precision the stretches of its curve, and the bands where it is NaN or inf."""
    finite = np.concatenate([each[np.isfinite(each)] for each in ys])
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    curves, bands = [], []
    for x, y in zip(xs, ys, strict=True):
        heights = 1 - _shares(y, low, high) if is_rank else _shares(y, low, high)
        kinds = ["" if math.isfinite(cell) else number_text(cell) for cell in y.tolist()]
        runs = [(kind, list(ats)) for kind, ats in itertools.groupby(range(len(x)), kinds.__getitem__)]
        points = (list(zip(x[ats].tolist(), heights[ats].tolist(), strict=True)) for kind, ats in runs if not kind)
        curves.append([list(dict.fromkeys(stretch)) for stretch in points])
        bands.append([[float(x[ats[0]]), float(x[ats[-1]]), kind] for kind, ats in runs if kind])
    ends = [number_text(end, 4) for end in ((high, low) if is_rank else (low, high))]
    return {"title": title, "ends": ends, "curves": curves, "bands": bands[0]}


@query("strip")
def strip(session: Session) -> dict[str, Any] | None:
    """For a test of one input cell: its answer in each precision between the points at which it flips."""
    inquiry = subject_inquiry(session)
    if inquiry is None or not isinstance(inquiry.value, np.bool_) or inquiry.cone.input_count != 1:
        return None
    if len(session.program.ops) * (session.inputs.rows or 1) > _MOST_STRIP_WORK:
        return None
    swept, target = Spot(*inquiry.cone.input_cells()[0]), Spot(inquiry.name, inquiry.cell.at)
    *_, found = sweeping(session.trace.at(math.inf), swept, target, session.candidate, None, _POINTS)
    points = sorted({flip.at for flip in found.flips if flip.label == found.label}) if found else []
    if found is None or not 0 < len(points) <= _MOST_STRIP_POINTS:
        return None
    return {
        "points": [number_text(point) for point in points],
        "lanes": [
            {
                "title": precision,
                "answers": curve.values[[0, *np.searchsorted(curve.x, points, "right") - 1]].astype(bool).tolist(),
            }
            for precision, curve in found.curves.items()
        ],
    }
