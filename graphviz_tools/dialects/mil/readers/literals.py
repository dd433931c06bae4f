"""Values as text spells them: numbers in hex or decimal, booleans and strings, in nested brackets."""

import itertools
import math
import re
from collections import Counter

import numpy as np

from ....core.ops import Literal, Unreadable
from ....core.scanner import STRING
from ....core.types import DTYPES, Array, Type, integer_range
from .model import shaped_literal

_CELL = re.compile(rf"{STRING}|[^\s,\[\]]+")
_BRACKET = re.compile(rf"{STRING}|[\[\]]")
_ESCAPE = re.compile(r"\\(.)")
_INTEGER = re.compile(r"[-+]?\d+")
_TRUTH = {"true": True, "false": False, "True": True, "False": False, "1": True, "0": False}


def unquoted(word: str) -> str:
    if len(word) < 2 or word[0] != '"' or word[-1] != '"':
        raise ValueError(f"{word[:30]!r} is not a quoted string")
    return _ESCAPE.sub(r"\1", word[1:-1]) if "\\" in word else word[1:-1]


def read_literal(type_: Type, written: str) -> Literal:
    """Raises ValueError if a word is no value of the type."""
    words = _CELL.findall(written)
    if type_.kind == "object":
        return Literal(type_, _untyped(re.findall(STRING, written) or words).tolist())
    if not type_.element:
        cells = _untyped(words)
        # A float's width is left open, for its consumers to settle.
        element = "" if cells.dtype.kind == "f" else Type.of(cells).element
        return shaped_literal(Type(element, _shape(written, len(words)), inferred=True), cells)
    if type_.element not in DTYPES:
        return Literal(type_, load=Unreadable(f"Values of type {type_.element} cannot be read.", "unsupported"))
    return shaped_literal(type_, _cells(words, type_.element))


def _untyped(words: list[str]) -> Array:
    if words and words[0].startswith('"'):
        return _cells(words, "string")
    if words and words[0].lower() in ("true", "false"):
        return _cells(words, "bool")
    if not all(map(_INTEGER.fullmatch, words)):
        return _cells(words, "fp64")
    return _cells(words, "int32" if all(-(2**31) <= int(word) < 2**31 for word in words) else "int64")


def _cells(words: list[str], element: str) -> Array:
    if element == "string":
        return np.array([unquoted(word) for word in words], np.str_)
    word = ""
    try:
        if element == "bool":
            return np.array([_TRUTH[word := each] for each in words], np.bool_)
        if "int" not in element:
            reals = [float.fromhex(word) if "x" in (word := each.lower()) else float(word) for each in words]
            with np.errstate(over="ignore"):
                return np.array(reals, np.float64).astype(DTYPES[element])
        integers = [int(word := each) for each in words]
    except (KeyError, ValueError, OverflowError):
        raise ValueError(f"{word[:30]!r} is not a value of type {element}") from None
    low, high = integer_range(element)
    if outside := [number for number in integers if not low <= number <= high]:
        raise ValueError(f"{outside[0]} is outside the range of {element}, {low} to {high}")
    return np.array(integers, DTYPES[element])


def _shape(written: str, cells: int) -> tuple[int, ...]:
    """The shape that nested brackets give, from how many open at each depth."""
    opened: Counter[int] = Counter()
    depth = 0
    for mark in _BRACKET.findall(written):
        if mark == "[":
            opened[depth] += 1
        depth += {"[": 1, "]": -1}.get(mark, 0)
    counts = [*opened.values(), cells]
    shape = tuple(inner // outer for outer, inner in itertools.pairwise(counts))
    if depth or math.prod(shape) != cells:
        raise ValueError("its brackets do not form a tensor")
    return shape
