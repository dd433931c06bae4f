"""Tensor types and tensor literals."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ....core.limits import limits
from ..tensors.forms import hex_cells
from ..tensors.tensor import Placement, Tensor, checked_shape
from ..tensors.types import CELL_TYPES, TensorType
from .nesting import Nested, finish
from .scanner import NAME, Place, Scanner

_DIGITS = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
NUMBER = re.compile(rf"{_DIGITS}|(?i:[-+]?(?:infinity|inf|nan)\b)")
_PLAIN_CELL = re.compile(rf"{_DIGITS}(?=\s*+[,}}\]])")
_PLAIN_ROW = re.compile(rf"\[\s*+{_DIGITS}(?:\s*+,\s*+{_DIGITS})*+\s*+\]")
_HEX = re.compile(r"[0-9A-Fa-f]++\b")
_SIZE = re.compile(r"0*[1-9][0-9]{0,17}\b")
_MOST_DIMENSIONS = 31
"""NumPy broadcasts 32 axes, and blocks take one."""


class WrittenType(NamedTuple):
    layout: TensorType
    order: Sequence[str]
    """The dimensions as they were written, which is how a literal's lists are nested."""


def cell_type(scanner: Scanner) -> str:
    if scanner.sees(NAME) not in CELL_TYPES:
        raise scanner.unexpected(f"a cell type ({', '.join(CELL_TYPES)})")
    return scanner.take(NAME)


def tensor_type(scanner: Scanner) -> WrittenType:
    """What follows the word `tensor`, such as `<float>(x[3],k{})`."""
    start, cell = scanner.position, "double"
    if scanner.take("<"):
        cell = cell_type(scanner)
        scanner.expect(">")
    scanner.expect("(")
    sizes: dict[str, int | None] = {}
    for _ in scanner.items(")"):
        if scanner.sees(NAME) in sizes or len(sizes) == _MOST_DIMENSIONS:
            raise scanner.error(f"a type has up to {_MOST_DIMENSIONS} dimensions, each with a name of its own.")
        name = scanner.expect(NAME, "a dimension's name")
        is_mapped = scanner.take("{") or not scanner.expect("[", "'[size]' or '{}'")
        sizes[name] = None if is_mapped else int(scanner.expect(_SIZE, "a size from 1 up"))
        scanner.expect("}" if is_mapped else "]")
    layout = TensorType.of(cell, sizes)
    with scanner.blaming(start):
        checked_shape(layout, 1)
    return WrittenType(layout, list(sizes))


def read_type(text: str, name: str) -> TensorType:
    scanner = Scanner(Place.whole(text, name))
    scanner.expect("tensor")
    layout = tensor_type(scanner).layout
    scanner.expect_end("the end of the type")
    return layout


def read_literal(place: Place, declared: TensorType | None) -> Tensor:
    """A literal that holds only numbers. It may leave out a type that is `declared`."""
    scanner = Scanner(place)
    if declared is not None and not scanner.sees("tensor"):
        written = WrittenType(declared, list(declared.sizes))
    else:
        scanner.expect("tensor", "a number, or a literal that starts with its type, such as tensor(x[2]):[1,2]")
        written = tensor_type(scanner)
        scanner.expect(":")
    tensor = constant_tensor(scanner, written)
    scanner.expect_end("the end of the literal")
    return tensor


def constant_tensor(scanner: Scanner, written: WrittenType) -> Tensor:
    if not written.layout.dimensions and (number := scanner.take(NUMBER)):
        return Tensor.number(float(number))
    body = LiteralBody(scanner, written)
    finish(body.read())
    return body.placement.tensor(body.cells)


class LiteralBody:
    """What follows a literal's colon. With `expression`, a cell may be one, and is whatever that gives."""

    def __init__(
        self, scanner: Scanner, written: WrittenType, expression: Callable[[], Nested[Any]] | None = None
    ) -> None:
        self._scanner, self._written, self._expression = scanner, written, expression
        self.placement = Placement(written.layout)
        self.cells: list[Any] = []

    def read(self) -> Nested[None]:
        scanner, (layout, order) = self._scanner, self._written
        if not scanner.take("{"):
            yield self._block({})
        elif scanner.sees("{"):
            for _ in scanner.items("}"):
                start = scanner.position
                yield self._addressed_cell(self._address(), start)
        elif layout.dimensions:
            yield self._labelled({}, [name for name in order if name in layout.mapped] or order)
        else:
            yield self._addressed_cell({}, scanner.position)
            scanner.expect("}")

    def _address(self) -> dict[str, str]:
        scanner, address = self._scanner, {}
        scanner.expect("{")
        for _ in scanner.items("}"):
            name = scanner.expect(NAME, "a dimension's name")
            scanner.expect(":")
            address[name] = scanner.label()
        scanner.expect(":")
        return address

    def _labelled(self, outer: dict[str, str], dimensions: Sequence[str]) -> Nested[None]:
        scanner = self._scanner
        for _ in scanner.items("}"):
            start, address = scanner.position, outer | {dimensions[0]: scanner.label()}
            scanner.expect(":")
            if len(dimensions) > 1:
                scanner.expect("{")
                yield self._labelled(address, dimensions[1:])
            elif len(address) == len(self._written.order):
                yield self._addressed_cell(address, start)
            else:
                yield self._block(address)

    def _addressed_cell(self, address: dict[str, str], start: int) -> Nested[None]:
        with self._scanner.blaming(start):
            self.placement.add_cell(address)
        yield self._cell()

    def _block(self, address: dict[str, str]) -> Nested[None]:
        scanner, (layout, order) = self._scanner, self._written
        start, before = scanner.position, len(self.cells)
        if digits := scanner.take(_HEX):
            with scanner.blaming(start):
                self.cells += hex_cells(digits, layout).tolist()
            order = ()
        else:
            yield self._list([size for name in order if (size := layout.sizes[name])], 1)
        with scanner.blaming(start):
            self.placement.add_block(address, len(self.cells) - before, order)

    def _list(self, sizes: Sequence[int], depth: int) -> Nested[None]:
        """Either flat, or nested as `sizes` says."""
        scanner = self._scanner
        limits.check("nesting", depth, "The nesting of a tensor literal")
        start, lists, before = scanner.position, 0, len(self.cells)
        if row := scanner.take(_PLAIN_ROW):
            self.cells += map(float, row[1:-1].split(","))
        else:
            scanner.expect("[", "the cells, in '[' or '{'")
            for _ in scanner.items("]"):
                is_list = bool(scanner.sees("["))
                lists += is_list
                yield self._list(sizes[1:], depth + 1) if is_list else self._cell()
        layout, count = self._written.layout, len(self.cells) - before
        if lists and len(sizes) > 1 and lists != sizes[0]:
            raise scanner.text.error(start, f"{layout} needs {sizes[0]} lists here, not {lists}.")
        if sizes and count != math.prod(sizes):
            raise scanner.text.error(start, f"{layout} needs {math.prod(sizes):,} cells here, not {count:,}.")

    def _cell(self) -> Nested[None]:
        if self._expression is None or self._scanner.sees(_PLAIN_CELL):
            self.cells.append(float(self._scanner.expect(NUMBER, "a number")))
        else:
            self.cells.append((yield self._expression()))
