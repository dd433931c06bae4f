"""Checks a run against what Vespa reported: each function's value, and which phase explains each hit's relevance."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ....core.errors import EvalError
from ....core.findings import Finding, brief, counted
from ....core.inputs import Inputs
from ....core.numbers import number_text
from ....core.program import Program
from ....core.types import Array
from ..ops.columns import UNKNOWN, Column, Entry, entries_of, holds_numbers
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
            return UNKNOWN
        return column

    def _entries(self, column: Column) -> list[Entry]:
        return entries_of(column, self._shape)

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
        for name in filter(self._inputs.reported.__contains__, program.ops):
            body = program.ops[name].args["x"]
            computed = self._entries(self._column(body if isinstance(body, str) else name))
            pairs = list(zip(computed, self._entries(self._inputs.reported[name]), strict=True))
            if any(ours is None and theirs is not None for ours, theirs in pairs):
                taken.append(name)
            compared = [] if name in self._edited else [row for row, pair in enumerate(pairs) if None not in pair]
            if wrong := [row for row in compared if not self._agree(*pairs[row])]:
                yield self._differs(name, wrong, *pairs[wrong[0]])
            elif compared:
                confirmed.append(program.shown[name])
        if confirmed:
            yield Finding("reported", None, f"Recomputed, and as Vespa reported: {brief(confirmed, 8)}.", "note")
        if taken:
            shown = brief((program.shown[name] for name in taken), 8)
            message = f"Taken from what Vespa reported, since the features behind them are not given: {shown}."
            yield Finding("reported", taken[0], message, "note", tuple(taken))
        yield from self._unreached(taken)

    def _differs(self, name: str, rows: Sequence[int], ours: Entry, theirs: Entry) -> Finding:
        message = (
            f"{self._program.shown[name]} differs from what Vespa reported for {self._hits(rows)}: first "
            f"{entry_text(ours)} against {entry_text(theirs)}. {self._likely_cause([name])}"
        )
        return Finding("mismatch", name, message, "warning", rows=tuple(rows))

    def _unreached(self, taken: Sequence[str]) -> Iterator[Finding]:
        """An edit cannot pass through a function that is not computed."""
        for name in taken:
            if self._program.ops[name].args["x"] in self._edited:
                message = (
                    f"An edit reaches {self._program.shown[name]}, but other features behind it are unknown, so it "
                    "keeps the value that Vespa reported. Edit it directly, or supply those features."
                )
                yield Finding("stale", name, message, "warning", rows=tuple(range(self._shape[0])))

    def _likely_cause(self, names: Sequence[str]) -> str:
        assumed = [each.op for each in self._inputs.findings if each.kind == "assumed" and each.op]
        if suspects := [each for each in assumed if not self._program.downstream([each]).isdisjoint(names)]:
            return f"It rests on an assumed value of {brief(suspects)}; add that to match-features."
        return "Check that this is the rank profile, and the version of it, that the query ran."

    def _relevance(self, result: Result) -> Iterator[Finding]:
        phases = self._program.outputs
        reported = self._entries(result.relevance)
        scores = {name: self._entries(self._column(name)) for name in phases}
        left = {row for row, relevance in enumerate(reported) if relevance is not None}
        for name in reversed(phases):
            if rows := {row for row in left if self._agree(scores[name][row], reported[row])}:
                left -= rows
                yield self._verdict(name, sorted(rows), is_rescaled=False)
        for earlier, later in reversed(list(itertools.pairwise(phases))):
            if rows := self._rescaled(sorted(left), earlier, later, result):
                left -= rows
                yield self._verdict(earlier, sorted(rows), is_rescaled=True)
        if wrong := sorted(row for row in left if scores[phases[-1]][row] is not None):
            yield self._unexplained(wrong, {name: each[wrong[0]] for name, each in scores.items()}, result)

    def _verdict(self, phase: str, rows: Sequence[int], is_rescaled: bool) -> Finding:
        shown, phases = self._program.shown, self._program.outputs
        later = phases[phases.index(phase) + 1 :]
        message = f"{shown[phase]} gives the relevance that Vespa reported for {self._hits(rows)}"
        if is_rescaled:
            message += ", once shifted and scaled as Vespa does to keep such hits below the reranked ones"
        if later:
            message += (
                f". Vespa did not rerank {'it' if len(rows) == 1 else 'them'}, so {shown[later[0]]} played no part"
            )
        return Finding(
            "skipped" if later else "reported", phase, f"{message}.", "note", (phase, *later), rows=tuple(rows)
        )

    def _rescaled(self, left: Sequence[int], earlier: str, later: str, result: Result) -> set[int]:
        """The hits past the rerank count whose relevance is one rising line through their earlier scores."""
        column = self._column(earlier)
        if not holds_numbers(column) or not holds_numbers(result.relevance):
            return set()
        scores, relevance = (np.array(self._entries(each), float) for each in (column, result.relevance))
        rows = [row for row in left if np.isfinite([scores[row], relevance[row]]).all()]
        # A query may set a lower count. Three points on a line, below all the other hits, show that it did.
        is_tail = len(set(scores[rows])) > 2 and 0 < rows[0] == self._shape[0] - len(rows)
        if is_tail and self._is_line(scores[rows], relevance[rows]):
            return set(rows)
        past = [row for row in rows if row >= facts_of(self._program).rerank_counts[later]]
        return set(past) if past and self._is_line(scores[past], relevance[past]) else set()

    def _is_line(self, scores: Array, relevance: Array) -> bool:
        low, high = np.argmin(scores), np.argmax(scores)
        slope = (relevance[high] - relevance[low]) / (scores[high] - scores[low]) if scores[high] > scores[low] else 1
        line = relevance[low] + slope * (scores - scores[low])
        return bool(slope > 0 and np.allclose(line, relevance, self._rtol, self._atol))

    def _unexplained(self, rows: Sequence[int], first: dict[str, Entry], result: Result) -> Finding:
        program, last = self._program, self._program.outputs[-1]
        gives = ", ".join(f"{program.shown[name]} gives {entry_text(entry)}" for name, entry in first.items())
        relevance = entry_text(self._entries(result.relevance)[rows[0]])
        message = f"No phase gives the relevance of {self._hits(rows)}. For the first it is {relevance}, but {gives}."
        across = [op.type for op in program.ops.values() if op.kind in NORMALIZERS and last in program.affects(op.name)]
        reranked = min(result.total_count or math.inf, facts_of(program).rerank_counts["global-phase"])
        if not across or self._shape[0] >= reranked:
            return Finding(
                "mismatch", last, f"{message} {self._likely_cause(program.outputs)}", "warning", rows=tuple(rows)
            )
        message += (
            f" {across[0]} depends on all the hits that were reranked, up to {reranked:,}, and the result shows "
            f"{self._shape[0]:,}. Ask for them all with hits= to check it."
        )
        return Finding("mismatch", last, message, "warning", rows=tuple(rows))
