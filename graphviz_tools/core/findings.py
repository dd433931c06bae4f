"""Findings: what is wrong, at risk or worth knowing about a program or a run."""

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, overload

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Finding:
    kind: str
    """Such as "repaired", "invalid", "unsupported", "unpredictable", "missing", "nan", "overflow" or "precision"."""
    op: str | None
    """The node that it is about."""
    message: str
    severity: Severity = "error"
    """An error is invalid or cannot be computed; a warning means that a result is wrong or at risk."""
    affects: tuple[str, ...] = ()
    """The sub-scores and outputs that it reaches."""
    witness: Mapping[str, Any] | None = field(default=None, compare=False)
    """Inputs that reproduce it."""
    rows: tuple[int, ...] = field(default=(), compare=False)
    """The candidates that it touches, by position, where that is known."""
    overrides: Mapping[str, Any] | None = field(default=None, compare=False)
    """Values to run with that get past it."""
    source: str = field(default="", compare=False)
    """The module and the source line that its op came from, where the program knows them."""

    def __str__(self) -> str:
        return f"{self.heading}: {self.message}"

    @property
    def heading(self) -> str:
        return f"{self.severity} ({self.kind})" + (f" at {self.place}" if self.op else "")

    @property
    def place(self) -> str:
        return f"{self.op} ({self.source})" if self.source else self.op or ""

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return Findings([self])._repr_html_()


class Findings(Sequence[Finding]):
    """A sequence of findings, worst first, that displays as a table."""

    def __init__(self, findings: Iterable[Finding] = ()) -> None:
        self._findings = sorted(dict.fromkeys(findings), key=lambda finding: SEVERITIES.index(finding.severity))

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> "Findings": ...
    def __getitem__(self, index: int | slice) -> "Finding | Findings":
        return Findings(self._findings[index]) if isinstance(index, slice) else self._findings[index]

    def __len__(self) -> int:
        return len(self._findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings)

    def __add__(self, other: Iterable[Finding]) -> "Findings":
        return Findings([*self, *other])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._findings == list(other)

    def __repr__(self) -> str:
        return "\n".join(map(str, self)) or "No findings."

    def _repr_html_(self) -> str:
        if not self:
            return "<p>No findings.</p>"
        marks = {"error": "✕", "warning": "▲", "note": "·"}
        rows = [
            (f"{marks[item.severity]}\xa0{item.severity}", item.kind, item.place, item.message, brief(item.affects))
            for item in self
        ]
        return html_table(("severity", "kind", "op", "message", "affects"), rows)


def repaired(message: str, op: str | None = None) -> Finding:
    return Finding("repaired", op, message, "note")


def brief(names: Iterable[object], most: int = 4) -> str:
    """The first few of `names`, and how many more there are."""
    texts = [str(name) for name in names]
    return ", ".join(texts) if len(texts) <= most + 1 else f"{', '.join(texts[:most])} and {len(texts) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def html_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A left-aligned table for a notebook's output, in which every cell stays text."""

    def line(tag: str, cells: Sequence[object]) -> str:
        style = "text-align:left;vertical-align:top;overflow-wrap:break-word;white-space:pre-wrap;max-width:44em"
        # A long name may break after an underscore, so that it does not squeeze the other columns.
        texts = (html.escape(str(cell)).replace("_", "_<wbr>") for cell in cells)
        return "<tr>" + "".join(f'<{tag} style="{style}">{text}</{tag}>' for text in texts) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    opening = '<table class="tex2jax_ignore mathjax_ignore" style="margin-left:0">'
    return f"{opening}<thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
