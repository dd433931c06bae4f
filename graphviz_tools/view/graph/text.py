"""The room that text takes, and names cut to fit. The browser corrects for the theme's real font."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..grids import cut_end

FONT_SIZE = 11
MONO_WIDTH = 0.6 * FONT_SIZE
_WIDTHS = dict.fromkeys("ijl.,:;|!'/ ", 0.28) | dict.fromkeys("ftr()[]-", 0.36) | dict.fromkeys("mwMW%@…", 0.88)


def text_width(text: str) -> float:
    """In a typical sans-serif font of medium weight."""
    return FONT_SIZE * sum(
        _WIDTHS.get(char) or (0.56 if char.islower() or char <= "9" or char == "_" else _other(char)) for char in text
    )


def _other(char: str) -> float:
    return 0.68 if char < "\u2e80" else 1.0


def wrapped(name: str, length: int, most: int) -> list[str]:
    """A name on at most `most` lines of about `length` characters, broken after underscores."""
    lines = [""]
    for word in re.split(r"(?<=[_ /])", name):
        if lines[-1] and len(lines[-1] + word) > length:
            lines.append("")
        lines[-1] += word
    if len(lines) > most:
        lines[most - 2 :] = [f"{lines[most - 2]}…", lines[-1]]
    return [cut_end(line, 2 * length) for line in lines]


def cut_names(lengths: Iterable[tuple[str, int]]) -> dict[str, str]:
    """Each name, with its middle cut to make it no longer than its length, or as short as keeps it distinct."""
    wanted = dict(lengths)
    short = {name: name for name, length in wanted.items() if len(name) <= length}
    cuts = {name: _cuts(name, length) for name, length in wanted.items() if name not in short}
    taken = set(short)
    while cuts:
        claims: dict[str, list[str]] = {}
        for name, choices in cuts.items():
            claims.setdefault(next(choices, name), []).append(name)
        for cut, names in claims.items():
            # A cut that could stand for two names is given to neither.
            if cut in names or (len(names) == 1 and cut not in taken):
                short[name := cut if cut in names else names[0]] = cut
                del cuts[name]
        taken.update(claims)
    return short


def cut_all(names: Sequence[str], length: int) -> list[str]:
    short = cut_names((name, length) for name in names)
    return [short[name] for name in names]


def _cuts(name: str, length: int) -> Iterator[str]:
    """Ways to cut a name, best first: between words, keeping the first word and as much of the end as fits."""
    starts = [index + 1 for index, char in enumerate(name[:-1]) if char in "_./("]
    for room in range(length, len(name), 4):
        for head in [start - 1 for start in starts if 1 < start < room - 3]:
            tail = next((start for start in starts if start > head + 1 and head + 1 + len(name) - start <= room), None)
            if tail is not None and head + len(name) - tail >= 0.6 * room:
                yield f"{name[:head]}…{name[tail:]}"
        yield f"{name[: room // 2]}…{name[len(name) - (room - 1) // 2 :]}"
        yield cut_end(name, room)


def printable(text: str) -> str:
    """Without the control characters that XML and DOT cannot hold."""
    return text if text.isprintable() else "".join(char if char.isprintable() else "\ufffd" for char in text)
