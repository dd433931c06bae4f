"""The Compare tab: the run against another, with the graph coloured by error, and the remedy."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...analysis.compare import Comparison, compare_steps
from ...analysis.compare.result import HEADER, Row
from ...analysis.progress import Work, whole_run, within
from ...analysis.remedy import RUNS, Remedy, remedy_steps
from ...core.errors import InputError
from ...core.numbers import NARROW_FLOATS, number_text
from ...engine.execution import Execution
from ..controls import Controls
from ..graph import Overlay
from ..grids import cut_end
from ..registry import command, query, state_part
from ..session import Session

_MOST_ROWS = 200
_MOST_BARS = 160
_MOST_NOTES = 40
_MOST_OPS = 24
# Errors from the last bit of fp32 up to the size of the value itself.
_DECADES = 7


class Given(NamedTuple):
    """The arguments of `dbg.compare`."""

    other: Any
    rtol: float | None
    atol: float | None
    pairs: Mapping[str, str] | None


class Compared:
    def __init__(self, session: Session) -> None:
        self.has_precisions = any(type_.dtype in NARROW_FLOATS for type_ in session.program.types.values())
        self.given = Given(None, None, None, None)
        self.against = "precision"
        self.result: Comparison | None = None
        self.made_for: tuple[Execution, str] | None = None
        self.overlay: Overlay | None = None
        self.remedy: Remedy | None = None
        self.remedied: Execution | None = None
        """The run without edits that `remedy` is for."""
        self.count = 0
        """Goes up with each new result."""


class Comparing(Controls):
    def compare(
        self,
        other: Any = None,
        rtol: float | None = None,
        atol: float | None = None,
        pairs: Mapping[str, str] | None = None,
    ) -> Comparison:
        """Compare the whole run as `gt.compare` does, by default with the other precision, and colour the graph."""
        self._do(_compare_given, Given(other, rtol, atol, pairs))
        result = self._session.part(Compared).result
        assert result is not None
        return result

    def remedy(self, rtol: float | None = None, atol: float | None = None, runs: int = RUNS) -> Remedy:
        """Find the ops to keep in fp32 as `gt.remedy` does, and offer them in the Compare tab."""
        self._do(remedy, rtol, atol, runs)
        result = self._session.part(Compared).remedy
        assert result is not None
        return result


def _compare_given(session: Session, given: Given) -> None:
    session.show_tab("compare")
    session.start("Comparing", _compare(session, "precision" if given.other is None else "given", given))


@command("compare")
def compare(session: Session, against: str | None = None) -> None:
    """Bring the comparison up to date, and colour the graph by it."""
    compared, choices = session.part(Compared), _choices(session)
    against = against or compared.against
    against = against if against in choices else next(iter(choices), None)
    if compared.made_for == (session.stepper.execution, against):
        session.overlay = compared.overlay
    elif against is None:
        compared.result = compared.made_for = None
        compared.count += 1
    elif session.job is None:
        session.start("Comparing", _compare(session, against, compared.given))


@command("uncolour")
def uncolour(session: Session) -> None:
    if session.overlay is session.part(Compared).overlay:
        session.overlay = None


def _choices(session: Session) -> dict[str, str]:
    """What the run can be compared with, each with its title."""
    compared, choices = session.part(Compared), {}
    if compared.has_precisions:
        choices["precision"] = "Declared" if session.trace.precision == "fp32" else "fp32"
    if session.stepper.edits:
        choices["unedited"] = "Unedited"
    if compared.given.other is not None:
        choices["given"] = "Given"
    return choices


def _compare(session: Session, against: str, given: Given) -> Iterator[float]:
    compared, execution = session.part(Compared), session.stepper.execution
    trace = yield from within(0, 0.3, whole_run(execution))
    other = yield from within(0.3, 0.6, _other(session, against, given))
    pairs = given.pairs if against == "given" else None
    result = yield from within(0.6, 1, compare_steps(trace, other, given.rtol, given.atol, pairs))
    compared.given = given if given.other is not None else given._replace(other=compared.given.other)
    compared.against, compared.result, compared.made_for = against, result, (execution, against)
    compared.count += 1
    session.overlay = compared.overlay = _overlay(result)


def _other(session: Session, against: str, given: Given) -> Work[Any]:
    if against == "given":
        return given.other
    if against == "unedited":
        return (yield from whole_run(session.stepper.unedited))
    settings = session.stepper.execution.settings
    settings = dataclasses.replace(settings, precision="declared" if settings.precision == "fp32" else "fp32")
    return (yield from whole_run(Execution(session.program, session.inputs, settings)))


def _level(row: Row) -> float:
    """The error on a scale from 0 to 1, by its logarithm."""
    noise = row.measure.noise if row.measure else 0
    return min(max(1 + math.log10(noise) / _DECADES, 0.05), 1) if noise else 0


def _overlay(comparison: Comparison) -> Overlay:
    node = comparison.trace.program.node
    rows = [row for row in comparison.rows if row.value and row.measure and row.measure.max_abs]
    # What is within the tolerance stays pale, so that what is not stands out.
    heat = {node(row.value or ""): _level(row) if row.status == "differs" else _level(row) / 3 for row in rows}
    differing = [row for row in rows if row.status == "differs"][:_MOST_NOTES]
    notes = {node(row.value or ""): _note(row) if at else "first to differ" for at, row in enumerate(differing)}
    return Overlay(heat=heat, notes=notes)


def _note(row: Row) -> str:
    error = row.measure.max_abs if row.measure else math.inf
    return f"off by {number_text(error, 3)}" if error < math.inf else "differs"


@command("remedy")
def remedy(session: Session, rtol: float | None = None, atol: float | None = None, runs: int = RUNS) -> None:
    compared, unedited = session.part(Compared), session.stepper.unedited
    work = remedy_steps(session.program, session.inputs, unedited.settings, rtol, atol, runs)

    def search() -> Iterator[float]:
        compared.remedy = yield from work
        compared.remedied = unedited
        compared.count += 1

    session.show_tab("compare")
    session.start("Finding a remedy", search())


@command("try_remedy")
def try_remedy(session: Session) -> None:
    if (found := _current_remedy(session)) is None or not found.ops:
        raise InputError("There is no remedy to try for these inputs. Find one first.")
    for name, value in found.overrides.items():
        session.stepper.edit(name, value)
    session.stepper.keep_fp32(found.ops)


def _current_remedy(session: Session) -> Remedy | None:
    compared = session.part(Compared)
    return compared.remedy if compared.remedied is not None and compared.remedied.inputs is session.inputs else None


@state_part("compare")
def compare_state(session: Session) -> dict[str, Any]:
    compared = session.part(Compared)
    return {"count": compared.count, "coloured": session.overlay is not None and session.overlay is compared.overlay}


@query("comparison")
def comparison(session: Session, everything: bool = False) -> dict[str, Any]:
    compared = session.part(Compared)
    is_current = compared.made_for is not None and compared.made_for[0] is session.stepper.execution
    return {
        "choices": _choices(session),
        "against": compared.against,
        "result": _described(compared.result, everything) if compared.result and is_current else None,
        "mayRemedy": compared.has_precisions,
        "remedy": (found := _current_remedy(session)) and _described_remedy(session, found),
    }


def _described(comparison: Comparison, everything: bool) -> dict[str, Any]:
    shown = comparison.trace.program.shown

    def title(row: Row) -> str:
        return shown[row.name] if row.name == row.value else row.name

    listed = comparison.rows
    if not everything and comparison.first:
        listed = [row for row in listed if row.status == "differs"]
    stride = math.ceil(len(comparison.rows) / _MOST_BARS) or 1
    stretches = (comparison.rows[start : start + stride] for start in range(0, len(comparison.rows), stride))
    worst = (max(rows, key=lambda row: (row.status == "differs", _level(row))) for rows in stretches)
    return {
        "summary": cut_end(comparison.summary, 600),
        "differs": comparison.first is not None,
        "remarks": [cut_end(remark, 600) for remark in comparison.remarks],
        "header": [comparison.noun, *HEADER],
        "rows": [{"name": row.value, "title": title(row), "cells": row.texts()} for row in listed[:_MOST_ROWS]],
        "more": max(len(listed) - _MOST_ROWS, 0),
        "bars": [
            {"name": row.value, "title": title(row), "status": row.status, "level": round(_level(row), 2)}
            for row in worst
        ],
    }


def _described_remedy(session: Session, found: Remedy) -> dict[str, Any]:
    ops, shown = found.ops or [], session.program.shown
    return {
        "summary": found.summary,
        "ops": [{"name": node, "title": shown.get(node, node)} for node in ops[:_MOST_OPS]],
        "more": max(len(ops) - _MOST_OPS, 0),
        "recipe": found.recipe,
        "tried": session.stepper.execution.settings.keep_fp32.issuperset(ops),
    }
