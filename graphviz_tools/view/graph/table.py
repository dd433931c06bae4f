"""The top of the sub-score table, drawn under the graph in a picture that has no kernel behind it."""

from ...analysis.scores import Column, candidate_count, score_columns
from ...core.findings import counted
from ...engine.trace import Trace
from .. import palette
from ..grids import cell_text, cut_end
from .drawing import Drawing, Shape, Words
from .text import MONO_WIDTH, cut_all, text_width, wrapped

_ROWS = 5
_MOST_COLUMNS = 16
_HEADER_LINES = 3
_LINE, _ROW, _GAP, _MARGIN = 13, 19, 16, 14


def with_table(graph: Drawing, trace: Trace) -> Drawing:
    """`graph` as it is, if the table has nothing in it yet."""
    columns = [column for column in score_columns(trace, most=4) if column.values is not None]
    count = candidate_count(trace)
    if not columns or not (trace.program.labels or trace.program.score):
        return graph
    rows = range(min(count, _ROWS))
    names = cut_all([trace.inputs.row_name(row) if count == trace.inputs.rows else str(row) for row in rows], 24)
    # The score and rank come last, and are the last to be left out.
    kept = columns if len(columns) <= _MOST_COLUMNS else [*columns[: _MOST_COLUMNS - 2], *columns[-2:]]
    left, top = graph.left + _MARGIN, graph.top + graph.height + _MARGIN
    right = left + max(map(text_width, names), default=0)
    body = top + _LINE * (_HEADER_LINES - 1) + _ROW
    parts: list[Shape | Words] = [
        Words(left, body + _ROW * row, name, text_width(name)) for row, name in enumerate(names)
    ]
    for column in kept:
        header, cells = wrapped(column.label, 13, _HEADER_LINES), _cells(column, rows)
        right += _GAP + max([*map(text_width, header), *(MONO_WIDTH * len(cell) for cell in cells)])
        for line, text in enumerate(reversed(header)):
            parts.append(Words(right, body - _ROW - _LINE * line, text, text_width(text), bold=True, right=True))
        for row, cell in enumerate(cells):
            parts.append(Words(right, body + _ROW * row, cell, MONO_WIDTH * len(cell), mono=True, right=True))
    parts.append(Shape([(left, body - _LINE), (right, body - _LINE)], palette.LINE))
    summary = f"{len(rows)} of {counted(count, 'candidate')}, {len(kept)} of {counted(len(columns), 'column')}"
    bottom = body + _ROW * len(rows)
    parts.append(Words(left, bottom, summary, text_width(summary), palette.MUTED))
    width = max(graph.width, right + _MARGIN - graph.left)
    return Drawing(graph.left, graph.top, width, bottom + _MARGIN - graph.top, [*graph.parts, *parts])


def _cells(column: Column, rows: range) -> list[str]:
    return [] if column.values is None else [cut_end(cell_text(column.values[row], 4), 14) for row in rows]
