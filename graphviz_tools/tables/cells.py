"""Numbers as people and spreadsheets write them."""

import functools
import math
import re
from collections.abc import Iterable

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", "-", "–", "—", "\\n")
_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "∞": math.inf, "-∞": -math.inf}
_SPACERS = re.compile(r"(?<=\d)[ \xa0\u202f\u2009'’](?=\d{3}\b)")


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)"
    return re.compile(rf"[+-]?(?:(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:e[+-]?\d+)?|inf|infinity)", re.ASCII)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@functools.lru_cache(maxsize=2**14)
def parse_cell(text: str, decimal: str) -> float | None:
    """The number in a cell whose decimal mark is `decimal`: NaN if it is missing, None if it is no number."""
    text = text.strip().lower().replace("−", "-")
    if text in MISSING:
        return math.nan
    if text in _WORDS:
        return _WORDS[text]
    digits = _SPACERS.sub("", text.removesuffix("%").rstrip())
    if not _NUMBER[decimal].fullmatch(digits):
        return None
    number = float(digits.replace("," if decimal == "." else ".", "").replace(",", "."))
    return number / 100 if text.endswith("%") else number


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def is_number(text: str) -> bool:
    return not is_missing(text) and any(parse_cell(text, decimal) is not None for decimal in ".,")


def decimal_evidence(cells: Iterable[str]) -> dict[str, str]:
    """An example of a cell that needs a decimal "." or ",", and under "?" of one that could have either."""
    evidence: dict[str, str] = {}
    for text in cells:
        if "." in text or "," in text:
            marks = [mark for mark in ".," if parse_cell(text, mark) is not None]
            if marks:
                evidence.setdefault(marks[0] if len(marks) == 1 else "?", text.strip())
    return evidence
