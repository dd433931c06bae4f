"""Rank features: names to look up, whose arguments are text and never evaluated."""

import re
from collections.abc import Callable

from .scanner import NAME, STRING, Place, Scanner, unquoted

_PIECE = re.compile(rf"{STRING.pattern}|#[^\n]*+|[\w@$.]++|\S")
_OUTPUT = re.compile(r"(?:\.\s*+[\w@$]++)++", re.ASCII)
_WORD = re.compile(r"[\w@$]+")
_FUNCTION = re.compile(r"rankingExpression\(([\w@$]+)\)")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def feature(scanner: Scanner) -> str:
    """`name[(arguments)][.output]` as results spell it: with no spaces, and a function by its bare name."""
    name = scanner.expect(NAME, "a rank feature")
    arguments = _arguments(scanner) if scanner.sees("(") else ""
    spelled = name + ("" if arguments == "()" else arguments) + compact(scanner.take(_OUTPUT))
    function = _FUNCTION.fullmatch(spelled)
    return function[1] if function else re.sub(r"^onnxModel\(", "onnx(", spelled)


def features_in(place: Place) -> list[str]:
    scanner, found = Scanner(place), []
    while not scanner.at_end:
        found.append(feature(scanner))
    return found


def substituted(name: str, replace: Callable[[str], str]) -> str:
    """A feature with each word of its arguments replaced, as a function's parameters are."""
    head, bracket, rest = name.partition("(")
    inside, closing, output = rest.rpartition(")")
    return head + bracket + _PIECE.sub(lambda piece: replace(piece[0]), inside) + closing + output


def compact(text: str) -> str:
    """Text as it stands in a feature's name."""
    return "".join(map(_plain, _PIECE.findall(text)))


def parts_of(name: str) -> tuple[str, list[str], str]:
    """A feature's base name, its arguments and its output."""
    if "(" not in name:
        base, _, output = name.partition(".")
        return base, [], output
    base, _, rest = name.partition("(")
    inside, _, output = rest.rpartition(")")
    arguments, depth = [""], 0
    for piece in _PIECE.findall(inside):
        depth += (piece in _CLOSING) - (piece in _CLOSING.values())
        if piece == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += piece
    return base, list(map(unquoted, arguments)), output.removeprefix(".")


def _plain(piece: str) -> str:
    if piece.startswith("#"):
        return ""
    return piece[1:-1] if STRING.fullmatch(piece) and _WORD.fullmatch(piece[1:-1]) else piece


def _arguments(scanner: Scanner) -> str:
    start, awaited = scanner.position, []
    for piece in scanner.search(_PIECE, start):
        if piece[0] in _CLOSING:
            awaited.append(_CLOSING[piece[0]])
        elif piece[0] in _CLOSING.values() and piece[0] != (closing := awaited.pop()):
            raise scanner.text.error(piece.start(), f"expected {closing!r}, not {piece[0]!r}.")
        if not awaited:
            scanner.move_to(piece.end())
            return compact(scanner.since(start).content)
    raise scanner.error("this '(' is never closed.")
