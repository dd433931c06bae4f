"""Which sub-scores account for the gap between two candidates.

The gap is handed back through the score's rules in such a way that the shares add up to it: a sum by its weights, a
product by the mean of the other factor, a function by its slope between the two candidates.
"""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.numbers import is_numeric, number_text
from ...engine.trace import Trace
from ..cells import value_text
from ..formulas.parts import Part
from ..scores import ranks
from ..sheets import Displayed, Sheet, Table, signed_text
from ..terms import Breakdown, Rule, by_candidate, fired, is_supplied, number_of
from .caveats import caveats

Pair = tuple[float, float]
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Share:
    """What one sub-score, term or filter adds to the gap."""

    label: str
    name: str | None
    amount: float
    values: tuple[Any, Any] | None = None
    """Its value for the candidate, and for the other."""


@dataclass(frozen=True, repr=False)
class Gap(Displayed):
    """Why one candidate scored more or less than another. `gt.plot.waterfall` draws it."""

    label: str
    candidates: tuple[str, str]
    scores: tuple[Any, Any]
    ranks: tuple[int | None, int | None]
    shares: tuple[Share, ...]
    """Largest first. They add up to `gap`."""
    notes: tuple[str, ...] = ()
    """Why these scores may not be the ones that decided."""

    @property
    def gap(self) -> float:
        """The candidate's score less the other's."""
        return _difference(_numbers(self.scores))

    @property
    def answer(self) -> str:
        ours, theirs = self.candidates
        if math.isnan(self.gap):
            return f"{ours} scores {value_text(self.scores[0])}, and {theirs} {value_text(self.scores[1])}"
        if self.gap == 0:
            return f"{ours} ties with {theirs}"
        chief = next((share for share in self.shares if share.name and share.amount * self.gap > 0), None)
        verdict = f"{ours} {'leads' if self.gap > 0 else 'trails'} {theirs} by {number_text(abs(self.gap), 4)}"
        return f"{verdict}, most of all through {chief.label}" if chief else verdict

    def _sheet(self) -> Sheet:
        rows = [
            (share.label, *(map(value_text, share.values) if share.values else ("", "")), signed_text(share.amount))
            for share in self.shares
        ]
        rows.append((self.label, *map(value_text, self.scores), signed_text(self.gap)))
        rows.append(("rank", *(str(rank or "") for rank in self.ranks), ""))
        table = Table(("", *self.candidates, "gap"), rows, 1, levels(self))
        return Sheet(self.label, self.answer, [*(f"▲ {note}" for note in self.notes), table])


def levels(gap: Gap) -> list[Pair]:
    """Where each share's bar starts and ends, on the way from the other's score to the candidate's."""
    start = next((score for score in _numbers(gap.scores)[::-1] if math.isfinite(score)), 0.0)
    amounts = [share.amount if math.isfinite(share.amount) else 0.0 for share in gap.shares]
    return list(itertools.pairwise((start + np.cumsum([0.0, *amounts])).tolist()))


def gap_between(trace: Trace, name: str, column: int | None, rows: tuple[int, int]) -> Gap:
    breakdown = Breakdown(trace, name, column)
    trace.value(name)
    if (scores := by_candidate(trace, breakdown.root)) is None or not is_numeric(scores):
        raise InputError(
            f"{name} is not one number for each candidate, so two cannot be compared. Choose a cell with index=."
        )
    ranked = ranks(scores)
    return Gap(
        breakdown.writer.names.part(breakdown.root),
        (trace.inputs.row_name(rows[0]), trace.inputs.row_name(rows[1])),
        (scores[rows[0]], scores[rows[1]]),
        (_rank(ranked[rows[0]]), _rank(ranked[rows[1]])),
        _Sharing(trace, breakdown, rows).shares(),
        tuple(finding.message for finding in caveats(trace, name, set(rows))),
    )


class _Sharing:
    def __init__(self, trace: Trace, breakdown: Breakdown, rows: tuple[int, int]) -> None:
        self._trace, self._breakdown, self._rows = trace, breakdown, rows
        self._slopes: dict[Part, float] = defaultdict(float, {breakdown.root: 1.0})
        """What a unit of each part's own gap adds to the score's."""
        self._amounts: dict[Part, float] = defaultdict(float)

    def shares(self) -> tuple[Share, ...]:
        for part, rule in self._breakdown.rules.items():
            pairs = [pair for each in (part, *rule.operands) if (pair := self._pair(each)) is not None]
            applies = len(pairs) > len(rule.operands) and not is_supplied(self._trace, part, rule, self._rows)
            if applies and (slope := self._slopes.pop(part, 0.0)):
                self._hand_on(rule, slope, pairs[0], pairs[1:])
        for part, slope in self._slopes.items():
            if slope and (pair := self._pair(part)) is not None:
                self._amounts[part] += slope * _difference(pair)
        gap = _difference(self._pair(self._breakdown.root) or (0, 0))
        unbounded = [part for part, amount in self._amounts.items() if not math.isfinite(amount)]
        if math.isfinite(gap) and unbounded:
            rest = gap - sum(amount for amount in self._amounts.values() if math.isfinite(amount))
            self._amounts.update(dict.fromkeys(unbounded, rest / len(unbounded)))
        shares = [self._share(part, amount) for part, amount in self._amounts.items() if amount]
        shares.sort(key=lambda share: -math.inf if math.isnan(share.amount) else -abs(share.amount))
        rest = gap - sum(share.amount for share in shares)
        is_visible = math.isfinite(rest) and abs(rest) > _NEGLIGIBLE * max(
            (abs(each.amount) for each in shares), default=0
        )
        return (*shares, *[Share("rounding", None, rest)] * is_visible)

    def _hand_on(self, rule: Rule, slope: float, result: Pair, operands: list[Pair]) -> None:
        gap, gaps = _difference(result), [_difference(pair) for pair in operands]
        slopes: tuple[float, ...] = rule.weights
        match rule.kind, operands:
            case "function", _:
                is_bounded = math.isfinite(gaps[0]) and math.isfinite(gap)
                slopes = (gap / gaps[0] if is_bounded and gaps[0] else 1.0 if gap or not gaps[0] else 0.0,)
            case "mul", [one, other]:
                slopes = (sum(other) / 2, sum(one) / 2)
            case "div", [top, (first, second)]:
                slopes = (
                    ((1 / first + 1 / second) / 2, -sum(top) / 2 / first / second) if first and second else (0, gap)
                )
            case "extreme", _:
                weight = (gap - gaps[1]) / (gaps[0] - gaps[1]) if gaps[0] != gaps[1] else 0.5
                slopes = (weight, 1 - weight) if math.isfinite(weight) else (1.0, 1.0)
            case "choice", [test, *_]:
                if bool(test[0]) != bool(test[1]):
                    self._amounts[rule.operands[0]] += slope * gap
                slopes = (0.0, float(all(test)), float(not any(test)))
            case "gate", [test, kept]:
                slopes = (0.0, self._gate(rule, slope, test, result, kept))
        for operand, each in zip(rule.operands, slopes, strict=True):
            self._slopes[operand] += slope * each

    def _gate(self, rule: Rule, slope: float, test: Pair, result: Pair, kept: Pair) -> float:
        """Give a filter what it takes from a candidate. Gives the slope for the value that it would have kept."""
        removed = [bool(answer) == rule.removes_when for answer in test]
        if removed[0] != removed[1]:
            which = removed.index(True)
            is_bounded = math.isfinite(_difference(kept))
            amount = (result[which] - kept[which]) * (-1) ** which if is_bounded else _difference(result)
            filters = fired(self._trace, self._breakdown.conditions(rule), self._rows[which])
            for part in (parts := [each.part for each in filters] or [rule.operands[0]]):
                self._amounts[part] += slope * amount / len(parts)
            return float(is_bounded)
        return float(not any(removed))

    def _pair(self, part: Part) -> Pair | None:
        ours, theirs = (number_of(self._trace, part, row) for row in self._rows)
        return None if ours is None or theirs is None else (ours, theirs)

    def _share(self, part: Part, amount: float) -> Share:
        cells = by_candidate(self._trace, part)
        values = None if cells is None else (cells[self._rows[0]], cells[self._rows[1]])
        return Share(self._breakdown.label(part), part.name, amount, values)


def _rank(rank: Any) -> int | None:
    return None if rank is np.ma.masked else int(rank)


def _numbers(cells: tuple[Any, Any]) -> Pair:
    ours, theirs = (math.nan if cell is np.ma.masked else float(cell) for cell in cells)
    return ours, theirs


def _difference(pair: Pair) -> float:
    return 0.0 if pair[0] == pair[1] else pair[0] - pair[1]
