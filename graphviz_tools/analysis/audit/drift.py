"""Errors that are small beside a value, but not beside what tells candidates apart: lost terms and changed ranks."""

import itertools
from collections.abc import Iterator

import ml_dtypes
import numpy as np

from ...core.findings import Finding, Severity
from ...core.numbers import NARROW_FLOATS, number_text, round_to
from ...core.ops import Op
from ...core.types import Array
from ...engine.overrides import Override
from ..differences import first_cell, numbers
from .meaning import functions
from .runs import Pair, Runs
from .wording import candidates

# A term is swallowed where its sum moves in steps of this share of the term's size.
_COARSE = 0.25
# The error of such steps, as a share of a result's spread.
_BLURRED = 0.07
_ENOUGH_ROWS = 16
_MOST_TRIALS = 16


def swallowed_terms(runs: Runs, sound: Array | None) -> Iterator[Finding]:
    """Sums in which a large offset leaves no digits for a term that matters. `sound` rows have no other fault."""
    program, blamed, trials = runs.program, set[str](), itertools.count()
    for op in _narrow_sums(runs):
        if blamed.issuperset(program.affects(op.name)) or not (finding := _swallowed_in(runs, op, sound)):
            continue
        if next(trials) >= _MOST_TRIALS:
            return
        if _blurs_alone(runs, op, finding):
            blamed.update(finding.affects)
            yield finding


def flattened_terms(runs: Runs) -> Iterator[Finding]:
    """Sums that leave nothing at all of a term, on inputs whose size was a guess. Real ones may be far larger."""
    program = runs.program
    flat = {name for name in program.watched if _is_flat(runs, name)}
    for op in _narrow_sums(runs) if flat else ():
        terms = [name for _, name in op.reads() if name not in program.constants]
        lost = [name for name in program.affects(op.name) if name in flat]
        if lost and _is_flat(runs, op.name) and not any(_is_flat(runs, name) for name in terms):
            message = (
                f"{op.type} swallows a small term: on inputs of about unit size, {program.shown[lost[-1]]} varies in "
                "fp32 but not under the declared types. If the inputs are larger than that, say so with ranges=."
            )
            yield Finding("precision", op.name, message, "note", tuple(lost))


def _is_flat(runs: Runs, name: str) -> bool:
    pair = runs.pair(runs.place(name))
    return pair is not None and len(np.unique(pair.declared)) == 1 and len(np.unique(pair.wide)) > 1


def _narrow_sums(runs: Runs) -> Iterator[Op]:
    for op in runs.program.steps_of(runs.program.body):
        is_narrow = len(op.results) == 1 and runs.dtype(op.name) in NARROW_FLOATS
        if is_narrow and functions(runs.program, op) in (["add"], ["sub"]):
            yield op


def _steps(runs: Runs, name: str, value: Array) -> Array:
    """The gap between neighbouring numbers of a value's type, at each of its cells."""
    eps = float(ml_dtypes.finfo(runs.dtype(name)).eps)
    return np.where(np.isfinite(value) & (value != 0), np.ldexp(eps, np.frexp(value)[1] - 1), 0)


def _swallowed_in(runs: Runs, op: Op, sound: Array | None) -> Finding | None:
    place = runs.place(op.name)
    if place is None or (result := runs.pair(place)) is None or result.declared.size < 2:
        return None
    varying = [each for each in runs.step(place).operands if each.name and each.name not in runs.program.constants]
    sizes = {each.name or "": runs.scale(each.name or "", assume=False) for each in varying}
    if not sizes or not (size := min(sizes.values())):
        return None
    term, steps = min(sizes, key=lambda name: sizes[name]), _steps(runs, op.name, result.declared)
    # A term that the search had to guess at may be meant to be far larger, so only an offset that is large counts.
    cells = (steps >= _COARSE * (1 if runs.guessed else size)) & (steps >= _COARSE * size)
    rows = runs.rows(cells)
    if rows is not None and sound is not None:
        rows = rows & sound
    if not cells.any() or (rows is not None and not rows.any()):
        return None
    blurred = [name for name in runs.program.affects(op.name) if _is_blurred(runs.pair(runs.place(name)), rows)]
    if not blurred:
        return None
    shown, cell = runs.program.shown, first_cell(np.where(cells, np.abs(result.declared - result.wide), -1))
    message = (
        f"{op.type} adds the most error of its own: a large offset swallows {shown[term]}. Near "
        f"{number_text(result.declared[cell], 4)}, {runs.program.types[op.name].element} moves in steps of "
        f"{number_text(float(steps[cell]))}, so {number_text(result.wide[cell], 7)} becomes "
        f"{number_text(result.declared[cell])}. That blurs {shown[blurred[-1]]}"
        f"{', and its ranks' * (runs.program.score in blurred)}{'' if runs.guessed else candidates(runs, rows)}."
    )
    # Candidates that an offset sends to the bottom are filtered out, and their order does not matter.
    is_filter = rows is not None and not cells.all() and (result.declared[cells] < 0).all() and len(blurred) < 2
    severity: Severity = "note" if is_filter and blurred == [runs.program.score] else "warning"
    return Finding("precision", op.name, message, severity, tuple(blurred), rows=row_numbers(rows))


def _blurs_alone(runs: Runs, op: Op, finding: Finding) -> bool:
    """Whether the sum's rounding does it in an fp32 run too. A mask swallows terms, but only those that it removes."""
    settings = runs.wide.execution.settings
    rounded = Override(round_to(runs.wide.peek(op.name), runs.dtype(op.name)))
    trial = runs.wide.rerun(settings.overriding({op.name: rounded}))
    rows = np.isin(np.arange(runs.inputs.rows or 0), finding.rows) if finding.rows else None
    for name in finding.affects:
        alone, wide = numbers(trial.peek(name)), numbers(runs.wide.peek(name))
        if alone is None or wide is None or alone.shape != wide.shape or _is_blurred(Pair(alone, wide), rows):
            return True
    return False


def row_numbers(rows: Array | None) -> tuple[int, ...]:
    return () if rows is None else tuple(np.flatnonzero(rows).tolist())


def _is_blurred(pair: Pair | None, rows: Array | None) -> bool:
    if pair is None:
        return False
    if rows is not None and pair.wide.shape[:1] == rows.shape:
        pair = Pair(pair.declared[rows], pair.wide[rows])
    finite = np.isfinite(pair.declared) & np.isfinite(pair.wide)
    declared, wide = (each[finite].astype(np.float64) for each in pair)
    if pair.wide.dtype.kind != "f":
        return bool((declared != wide).sum() > max(1, _BLURRED * len(wide)))
    return len(wide) > 1 and bool(0 < _BLURRED * wide.std() <= np.sqrt(np.mean((declared - wide) ** 2)))


def changed_ranks(runs: Runs, sound: Array | None, is_explained: bool) -> Iterator[Finding]:
    """`is_explained` says that another finding has the reason why the score is blurred."""
    name = runs.program.score
    pair = runs.pair(runs.place(name)) if name else None
    if name is None or pair is None or pair.wide.size != runs.inputs.rows or pair.wide.size < 2:
        return
    declared, wide = pair.declared.ravel(), pair.wide.ravel()
    rows = np.isfinite(declared) & np.isfinite(wide) & (True if sound is None else sound)
    before, after = np.zeros(len(rows), int), np.zeros(len(rows), int)
    before[rows], after[rows] = _ranks(wide[rows]), _ranks(declared[rows])
    if not (moved := before != after).any():
        return
    is_serious = not is_explained and int(rows.sum()) >= _ENOUGH_ROWS and _is_blurred(pair, rows)
    if runs.guessed and not (is_serious and _steps(runs, name, declared[rows]).min() >= _COARSE):
        return
    most = int(np.argmax(np.abs(before - after)))
    message = (
        f"Rounding {'blurs the score, and ' * is_serious}changes the rank{candidates(runs, moved)}. "
        f"{runs.inputs.row_name(most)} moves most, from {before[most]} in fp32 to {after[most]}"
        f"{'' if rows.all() else ' among those with no other fault'}: its {runs.program.shown[name]} is "
        f"{number_text(declared[most], 6)} rather than {number_text(wide[most], 6)}."
    )
    severity: Severity = "warning" if is_serious else "note"
    yield Finding("precision", runs.program.node(name), message, severity, (name,), rows=row_numbers(moved))


def _ranks(scores: Array) -> Array:
    """1 for the best. Equal scores share the best of their ranks."""
    return np.asarray(len(scores) + 1 - np.searchsorted(np.sort(scores), scores, side="right"))
