"""An answer with its evidence, laid out once for both the terminal and the notebook."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.numbers import number_text

_RISE, _FALL = "#3b82d9", "#d9822b"
"""Both show on a light and on a dark page."""
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


def signed_text(amount: float) -> str:
    return ("+" if amount > 0 else "") + number_text(amount + 0.0, 4)


def bar_extents(levels: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """The left end and width of each bar, in per cent of the span of them all."""
    ends = [end for level in levels for end in level if math.isfinite(end)]
    low, span = min(ends, default=0), (max(ends, default=0) - min(ends, default=0)) or 1
    return [
        (round(100 * (min(level) - low) / span, 2), round(100 * abs(level[1] - level[0]) / span, 2))
        if all(map(math.isfinite, level))
        else (0, 0)
        for level in levels
    ]


@dataclass(frozen=True)
class Code:
    lines: Sequence[str]

    def text(self) -> str:
        return "\n".join(f"    {line}" for line in self.lines)

    def html(self) -> str:
        text = html.escape("\n".join(self.lines))
        return f'<pre class="{_NO_MATHS}" style="white-space:pre-wrap;word-break:normal;margin:8px 0">{text}</pre>'


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1
    """How many columns come before the numbers."""
    bars: Sequence[tuple[float, float]] = ()
    """Where a bar starts and ends, for each of the first rows."""

    def text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if at < self.words else cell.rjust(width)
                for at, (cell, width) in enumerate(zip(line, widths, strict=True))
            ).rstrip()
            for line in lines
        )

    def html(self) -> str:
        def cells(tag: str, line: Sequence[str]) -> str:
            sides = ["left" if at < self.words else "right" for at in range(len(line))]
            return "".join(
                f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
                for cell, side in zip(line, sides, strict=True)
            )

        bars = [
            f'<div style="width:200px"><div style="margin-left:{left}%;width:{width}%;min-width:1px;height:12px;'
            f'background:{_RISE if end >= start else _FALL}"></div></div>'
            for (left, width), (start, end) in zip(bar_extents(self.bars), self.bars, strict=True)
        ]
        bars += [""] * (len(self.rows) - len(bars))
        body = "".join(f"<tr>{cells('td', row)}<td>{bar}</td></tr>" for row, bar in zip(self.rows, bars, strict=True))
        head = f"<thead><tr>{cells('th', self.header)}<th></th></tr></thead>"
        return f'<table style="margin:8px 0">{head}<tbody>{body}</tbody></table>'


@dataclass(frozen=True)
class Sheet:
    subject: str
    answer: str
    sections: Sequence[str | Code | Table]

    def text(self) -> str:
        sections = (each if isinstance(each, str) else each.text() for each in self.sections if each)
        return "\n\n".join([f"{self.subject}\n{self.answer}", *sections])

    def html(self) -> str:
        subject = f'<div style="opacity:.75">{html.escape(self.subject)}</div>'
        answer = f'<div style="font-size:1.2em;font-weight:600">{html.escape(self.answer)}</div>'
        body = "".join(
            f'<p style="margin:8px 0;white-space:pre-wrap">{html.escape(each)}</p>'
            if isinstance(each, str)
            else each.html()
            for each in self.sections
            if each
        )
        return f'<div class="{_NO_MATHS}">{subject}{answer}{body}</div>'


class Displayed:
    """A result that prints and displays as a sheet."""

    def _sheet(self) -> Sheet:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._sheet().text()

    def _repr_html_(self) -> str:
        return self._sheet().html()
