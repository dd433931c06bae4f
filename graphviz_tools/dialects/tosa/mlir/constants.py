"""The cells of `dense` and `dense_resource` attributes."""

import functools

import numpy as np

from ....core.errors import EvalError
from ....core.limits import limits
from ....core.ops import Literal
from ....core.program import SMALL_CELLS
from ....core.types import DTYPES, Array, Type
from ..elements import bits_of, bytes_for, stored, unreadable

_ALIGNMENT_BYTES = 4
_BRACKETS = str.maketrans("[]", "  ")
_TRUTH = {"true": 1, "false": 0}


def elided(type_: Type) -> Literal:
    message = "The text leaves out this constant's values. Print it without eliding, or supply them with overrides=."
    return unreadable(type_, message, "missing")


def dense(body: str, type_: Type) -> Literal:
    """`body` is what stands between the angle brackets: nested lists, one value for all cells, or bytes in hex."""
    if _is_shortened(body):
        return elided(type_)
    if problem := _unfit(type_):
        return problem
    if body.startswith('"'):
        return _from_hex(body, type_, 0)
    count = body.count(",") + 1 if body.translate(_BRACKETS).strip() else 0
    if count != type_.cells and (count != 1 or "[" in body):
        return unreadable(type_, f"The constant lists {count:,} values, but {type_} has {type_.cells:,} cells.")
    if count and body.startswith("[[") and (row := body.count(",", 0, body.find("]")) + 1,) != (type_.shape or ())[-1:]:
        return unreadable(type_, f"The constant lists rows of {row:,} values, which do not fit {type_}.")
    load = functools.partial(_from_words, body, type_)
    try:
        return Literal(type_, load()) if (type_.cells or 0) <= SMALL_CELLS else Literal(type_, load=load)
    except EvalError as error:
        return unreadable(type_, str(error))


def resource(digits: str | None, type_: Type) -> Literal:
    if digits is None or _is_shortened(digits):
        return elided(type_)
    return _unfit(type_) or _from_hex(digits, type_, _ALIGNMENT_BYTES)


def _is_shortened(text: str) -> bool:
    return "..." in text or "…" in text or "elided" in text


def _unfit(type_: Type) -> Literal | None:
    if type_.element not in DTYPES:
        return unreadable(type_, f"Constants of type {type_} cannot be read here.", "unsupported")
    if type_.cells is None:
        return unreadable(type_, f"A constant's shape must be fixed, but its type is {type_}.")
    return None


def _from_hex(quoted: str, type_: Type, skipped: int) -> Literal:
    try:
        data = np.frombuffer(bytes.fromhex("".join(quoted.split()).strip('"').removeprefix("0x")), np.uint8)[skipped:]
    except ValueError:
        return unreadable(type_, "The constant's data is not whole bytes in hexadecimal.")
    cells, bits = type_.cells or 0, bits_of(type_.element)
    # MLIR has kept booleans and int4 both packed and one to a byte.
    for width in {"bool": (8, 1), "int4": (8, 4)}.get(type_.element, (bits,)):
        if len(data) == bytes_for(cells, width):
            return stored(data, type_, width)
    if len(data) == bytes_for(1, bits) and not skipped:
        cell = stored(data, Type(type_.element), bits).value
        return Literal(type_, load=functools.partial(_splat, cell, type_))
    return unreadable(type_, f"The constant has {len(data):,} bytes, but {type_} takes {bytes_for(cells, bits):,}.")


def _splat(cell: Array, type_: Type) -> Array:
    limits.check_shape(shape := type_.static_shape or ())
    return np.full(shape, cell.reshape(()), type_.dtype)


def _from_words(body: str, type_: Type) -> Array:
    words = body.translate(_BRACKETS).replace(",", " ").split()
    try:
        cells = numbers(words, type_.element)
        return _splat(cells, type_) if len(words) == 1 else cells.reshape(type_.static_shape or ())
    except (ValueError, OverflowError) as error:
        raise EvalError(f"The constant does not hold values of {type_.element}: {error}.") from None


def numbers(words: list[str], element: str) -> Array:
    """Cells as MLIR prints them. A float in hexadecimal is its bits, and an integer may be signed or not."""
    dtype = DTYPES[element]
    if Type(element).is_float:
        bits = f"u{dtype.itemsize}"
        reals = [float(np.array(int(word, 16), bits).view(dtype) if word[:2] == "0x" else word) for word in words]
        with np.errstate(all="ignore"):
            return np.array(reals).astype(dtype)
    whole = [_TRUTH[word] if word in _TRUTH else int(word, 16 if "x" in word else 10) for word in words]
    width = 1 if element == "bool" else bits_of(element)
    if whole and not -(2 ** (width - 1)) <= min(whole) <= max(whole) < 2**width:
        raise ValueError(f"{max(whole, key=abs)} does not fit in {width} bits")
    cells = np.array(whole, np.uint64 if element == "uint64" else np.int64)
    return (cells << 16 >> 16 if width == 48 else cells).astype(dtype)
