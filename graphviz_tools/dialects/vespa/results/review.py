"""Checks a run against what Vespa reported: each function's value, and which phase explains each hit's relevance."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ....core.errors import EvalError
from ....core.findings import Finding, Severity, brief, counted
from ....core.inputs import Inputs
from ....core.numbers import number_text
from ....core.program import Program
from ....core.types import Array
from ..ops.columns import Column, Entry, column_of, data_of, entries_of, holds_numbers, unknown_in
from ..ops.table import NORMALIZERS
from ..tensors.tensor import Tensor
from ..tensors.types import DOUBLE
from .facts import Result, facts_of, result_of
from .unknown import Reader, missing_findings


def entry_text(entry: Entry) -> str:
    return "unknown" if entry is None else str(entry) if isinstance(entry, Tensor) else number_text(entry, 9)


class Review:
    def __init__(self, program: Program, inputs: Inputs, value: Reader, edited: Collection[str]) -> None:
        self._program, self._inputs, self._value, self._edited = program, inputs, value, edited
        self._shape = (inputs.rows or 1,)
        # Vespa sums float cells in float32, and in an order of its own.
        is_all_double = all(layout == DOUBLE for layout in facts_of(program).types.values())
        self._rtol, self._atol = (1e-6, 1e-9) if is_all_double else (1e-5, 1e-6)

    def findings(self) -> Iterator[Finding]:
        yield from missing_findings(self._program, self._inputs, self._value)
        yield from self._functions()
        result = result_of(self._inputs)
        if result is not None and not any(name in self._edited for name in self._program.outputs):
            yield from self._relevance(result)

    def _column(self, name: str) -> Column:
        try:
            column: Column = self._value(name)
        except EvalError:
            return column_of([None], ())
        return column

    def _agree(self, ours: Entry, theirs: Entry) -> bool:
        if isinstance(ours, Tensor) and isinstance(theirs, Tensor):
            cells = theirs.cells
            return ours.cells.keys() == cells.keys() and all(self._agree(ours.cells[at], cells[at]) for at in cells)
        if not (isinstance(ours, float) and isinstance(theirs, float)):
            return False
        # Vespa reports all that is not finite as null, or as a relevance of -inf.
        neither_finite = not math.isfinite(ours) and not math.isfinite(theirs)
        return neither_finite or math.isclose(ours, theirs, rel_tol=self._rtol, abs_tol=self._atol)

    def _hits(self, rows: Sequence[int]) -> str:
        count = self._shape[0]
        if len(rows) == count:
            return "the hit" if count == 1 else f"all {count:,} hits"
        return f"{counted(len(rows), 'hit')} of {count:,} ({brief(map(self._inputs.row_name, rows), 3)})"

    def _functions(self) -> Iterator[Finding]:
        program, confirmed, taken = self._program, [], []
        for name, op in program.ops.items():
            if name not in self._inputs.reported:
                continue
            operand = op.args["x"]
            body = self._column(operand) if isinstance(operand, str) else self._column(name)
            pairs = list(
                zip(*(entries_of(each, self._shape) for each in (body, self._inputs.reported[name])), strict=True)
            )
            if any(ours is None and theirs is not None for ours, theirs in pairs):
                taken.append(name)
            if name in self._edited:
                continue
            compared = [row for row, pair in enumerate(pairs) if None not in pair]
            if wrong := [row for row in compared if not self._agree(*pairs[row])]:
                ours, theirs = map(entry_text, pairs[wrong[0]])
                message = (
                    f"{program.shown[name]} differs from what Vespa reported for {self._hits(wrong)}: first {ours} "
                    f"against {theirs}. {self._likely_cause([name])}"
                )
                yield Finding("mismatch", name, message, "warning", rows=tuple(wrong))
            elif compared:
                confirmed.append(program.shown[name])
        if confirmed:
            yield Finding("reported", None, f"Recomputed, and as Vespa reported: {brief(confirmed, 8)}.", "note")
        if taken:
            shown = brief((program.shown[name] for name in taken), 8)
            message = f"Taken from what Vespa reported, since the features behind them are not given: {shown}."
            yield Finding("reported", taken[0], message, "note", tuple(taken))
        yield from self._unreached(taken)

    def _unreached(self, taken: Sequence[str]) -> Iterator[Finding]:
        """An edit cannot pass through a function that is not computed."""
        for name in taken:
            if self._program.ops[name].args["x"] in self._edited:
                message = (
                    f"An edit reaches {self._program.shown[name]}, but other features behind it are unknown, so it "
                    "keeps the value that Vespa reported. Edit it directly, or supply those features."
                )
                yield Finding("stale", name, message, "warning")

    def _likely_cause(self, names: Sequence[str]) -> str:
        assumed = [each.op for each in self._inputs.findings if each.kind == "assumed" and each.op]
        if suspects := [each for each in assumed if not self._program.downstream([each]).isdisjoint(names)]:
            return f"It rests on an assumed value of {brief(suspects)}; add that to match-features."
        return "Check that this is the rank profile, and the version of it, that the query ran."

    def _relevance(self, result: Result) -> Iterator[Finding]:
        program = self._program
        reported = entries_of(result.relevance, self._shape)
        scores = {name: entries_of(self._column(name), self._shape) for name in program.outputs}
        left = [row for row, relevance in enumerate(reported) if relevance is not None]
        for name in reversed(program.outputs):
            explained = {row for row in left if self._agree(scores[name][row], reported[row])}
            if explained:
                left = [row for row in left if row not in explained]
                yield self._verdict(name, sorted(explained), "gives the relevance that Vespa reported for {}.")
        for earlier, later in zip(program.outputs[-2::-1], program.outputs[:0:-1], strict=True):
            if rows := self._rescaled(left, earlier, later, result):
                left = [row for row in left if row not in rows]
                yield self._verdict(
                    earlier,
                    sorted(rows),
                    f"explains the relevance of {{}}. {program.shown[later]} did not rerank them, and Vespa shifted "
                    "and scaled their scores to keep them below those that it did.",
                )
        if wrong := [row for row in left if scores[program.outputs[-1]][row] is not None]:
            yield self._unexplained(wrong, {name: each[wrong[0]] for name, each in scores.items()}, result)

    def _verdict(self, phase: str, rows: Sequence[int], says: str) -> Finding:
        message = f"{self._program.shown[phase]} {says.format(self._hits(rows))}"
        return Finding("reported", phase, message, "note", (phase,), rows=tuple(rows))

    def _rescaled(self, left: Sequence[int], earlier: str, later: str, result: Result) -> set[int]:
        """The hits past the rerank count whose relevance is one rising line through their earlier scores."""
        column = self._column(earlier)
        if not holds_numbers(column) or not holds_numbers(result.relevance):
            return set()
        scores, relevance = np.broadcast_to(data_of(column), self._shape), data_of(result.relevance)
        usable = ~np.broadcast_to(unknown_in(column), self._shape) & np.isfinite(scores) & np.isfinite(relevance)
        rows = [row for row in left if usable[row]]
        past = [row for row in rows if row >= facts_of(self._program).rerank_counts[later]]
        # A query may set a lower count. Three points on a line, below all the other hits, show that it did.
        is_tail = len(set(scores[rows])) > 2 and 0 < rows[0] == self._shape[0] - len(rows)
        return next(
            (set(each) for each in (rows * is_tail, past) if each and self._is_line(scores[each], relevance[each])),
            set(),
        )

    def _is_line(self, scores: Array, relevance: Array) -> bool:
        low, high = np.argmin(scores), np.argmax(scores)
        slope = (relevance[high] - relevance[low]) / (scores[high] - scores[low]) if scores[high] > scores[low] else 1
        line = relevance[low] + slope * (scores - scores[low])
        return bool(slope > 0 and np.allclose(line, relevance, self._rtol, self._atol))

    def _unexplained(self, rows: Sequence[int], first: dict[str, Entry], result: Result) -> Finding:
        program, last = self._program, self._program.outputs[-1]
        gives = ", ".join(f"{program.shown[name]} gives {entry_text(entry)}" for name, entry in first.items())
        relevance = entry_text(entries_of(result.relevance, self._shape)[rows[0]])
        message = (
            f"No phase gives the relevance of {self._hits(rows)}: Vespa first reported {relevance}, while {gives}."
        )
        normalizer = next(
            (op for op in program.ops.values() if op.kind in NORMALIZERS and last in program.affects(op.name)), None
        )
        reranked = min(result.total_count or math.inf, facts_of(program).rerank_counts["global-phase"])
        severity: Severity = "warning"
        if normalizer and self._shape[0] < reranked:
            severity = "note"
            message += (
                f" {normalizer.type} depends on all the hits that were reranked, up to {reranked:,}, and the result "
                f"shows {self._shape[0]:,}. Ask for that many with hits= to check it."
            )
        else:
            message += f" {self._likely_cause(program.outputs)}"
        return Finding("mismatch", last, message, severity, rows=tuple(rows))
