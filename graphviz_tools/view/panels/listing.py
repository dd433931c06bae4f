"""The program's text in rows. A line that holds many statements becomes a row for each."""

import bisect
from typing import Any

from ..grids import cut_end
from ..registry import query, state_part
from ..session import Session

_LONG_LINE = 200
_LONGEST_ROW = 600


class Listing:
    def __init__(self, session: Session) -> None:
        program = self._program = session.program
        text = program.text
        lines = [*text.line_starts, len(text.content) + 1]
        spans = sorted((op.span.start, -op.span.end, op.name) for op in program.ops.values() if op.span)
        statements, breaks, covered = [], set(), 0
        for start, negated_end, node in spans:
            if start < covered:
                continue
            covered = start if program.ops[node].blocks else -negated_end
            line = bisect.bisect_right(lines, start) - 1
            if (
                lines[line + 1] - lines[line] > _LONG_LINE
                and text.content[lines[line] : min(start, lines[line] + _LONG_LINE)].strip()
            ):
                breaks.add(start)
            statements.append((start, node))
        self.starts = sorted({*text.line_starts, *breaks})
        self._statements = {self.row_of(start): (number, node) for number, (start, node) in enumerate(statements, 1)}
        self._counts_statements = len(breaks) > len(lines)

    def row_of(self, offset: int) -> int:
        return bisect.bisect_right(self.starts, offset) - 1

    def number(self, row: int) -> int | None:
        """The row's line in the file; or its statement, where the file is mostly one line."""
        if self._counts_statements:
            return self._statements[row][0] if row in self._statements else None
        return bisect.bisect_right(self._program.text.line_starts, self.starts[row])

    def place(self, node: str | None) -> dict[str, Any] | None:
        op = self._program.ops.get(node or "")
        if op is None or op.span is None:
            return None
        row = self.row_of(op.span.start)
        title = f"{'statement' if self._counts_statements else 'line'} {self.number(row) or ''}".strip()
        return {"row": row, "span": op.span, "title": title}

    def row(self, row: int) -> dict[str, Any]:
        content, start = self._program.text.content, self.starts[row]
        end = self.starts[row + 1] if row + 1 < len(self.starts) else len(content)
        node = self._statements[row][1] if row in self._statements else None
        return {
            "number": self.number(row),
            "start": start,
            "text": cut_end(content[start : min(end, start + 2 * _LONGEST_ROW)].rstrip(), _LONGEST_ROW),
            "node": node,
            "constant": node in self._program.constants,
        }


@query("source")
def source(session: Session, start: int, count: int) -> dict[str, Any]:
    listing = session.part(Listing)
    total = len(listing.starts)
    return {"count": total, "rows": [listing.row(row) for row in range(start, min(start + count, total))]}


@state_part("source")
def places(session: Session) -> dict[str, Any]:
    program, listing = session.program, session.part(Listing)
    return {
        "current": listing.place(session.current),
        "selected": listing.place(session.selected and program.node(session.selected)),
        "generated": program.text.generated,
    }
