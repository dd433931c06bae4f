"""Which values are sub-scores, and what values are called in tables, formulas and pictures."""

from __future__ import annotations

import fnmatch
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from .errors import InputError, UnknownNameError, did_you_mean

if TYPE_CHECKING:
    from .program import Program

SubScores = str | Iterable[str] | Mapping[str, str] | None
_MARKER = re.compile(r"(^|_?)sub_score(_?)")


def tidy_name(program: Program, name: str) -> str:
    """A value's name as its author would know it."""
    op = program.producers.get(name)
    return op.variable if op and op.variable and op.name == name else program.dialect.tidy(name)


def _short(program: Program, name: str) -> str:
    tidy = tidy_name(program, name)
    return _MARKER.sub(lambda found: found[1] and found[2], tidy) or tidy or name


def _unique(wanted: Mapping[str, str], taken: set[str]) -> dict[str, str]:
    """Each name's short form, unless another value has or wants it."""
    uses = Counter(wanted.values())
    return {name: short if uses[short] == 1 and short not in taken else name for name, short in wanted.items()}


def _matches(program: Program, name: str, pattern: str) -> bool:
    forms = (name, tidy_name(program, name), _short(program, name))
    return any(form == pattern or fnmatch.fnmatchcase(form, pattern) for form in forms)


def _requested(program: Program, extra: SubScores, computed: list[str]) -> dict[str, str | None]:
    if isinstance(extra, Mapping):
        return {program.resolve(name): str(label) for label, name in extra.items()}
    found: dict[str, str | None] = {}
    for pattern in [extra] if isinstance(extra, str) else extra or ():
        names = [] if pattern in program.types else [name for name in computed if _matches(program, name, pattern)]
        if not names and program.knows(pattern):
            names = [program.resolve(pattern)]
        if not names:
            raise UnknownNameError(
                f"sub_scores= has {pattern!r}, which no value matches.{did_you_mean(pattern, computed)}"
            )
        found |= dict.fromkeys(names)
    return found


def sub_score_labels(program: Program, declared: Mapping[str, str | None], extra: SubScores) -> dict[str, str]:
    """The label of each sub-score, by value name, in execution order."""
    computed = [name for name in program.producers if not program.is_constant(name)]
    marked = (name for name in computed if "sub_score" in name or "sub_score" in program.producers[name].variable)
    chosen = dict.fromkeys(marked) | dict(declared)
    chosen |= _requested(program, extra, computed)
    explicit = {name: label for name, label in chosen.items() if label is not None}
    for name, label in explicit.items():
        if label != name and label in program.types:
            raise InputError(f"The label {label!r} for {name} is already the name of another value. Choose another.")
    automatic = {name: _short(program, name) for name, label in chosen.items() if label is None}
    labels = explicit | _unique(automatic, {*program.types, *explicit.values()})
    return {name: labels[name] for name in program.types if name in labels}


def shown_names(program: Program) -> dict[str, str]:
    """A short name for every value, no two alike. Sub-scores choose first, then computed values, then constants."""
    shown = dict(program.labels)
    taken = {*program.types, *shown.values()}
    for constants in (False, True):
        wanted = {
            name: tidy_name(program, name) or name
            for name in program.types
            if name not in shown and program.is_constant(name) == constants
        }
        shown |= _unique(wanted, taken)
        taken.update(shown.values())
    return shown
