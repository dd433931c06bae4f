"""Protobuf's wire format, as far as Core ML's messages use it."""

from typing import Any

import numpy as np

from ....core.types import Array

_FIXED_SIZES = {1: 8, 5: 4}
_FIRST, _SECOND = 0x0A, 0x12
"""The keys of fields 1 and 2, where they hold bytes."""


class WireError(ValueError):
    """The bytes are no protobuf message, or not the one that was expected."""


class Message(dict[int, list[Any]]):
    """Each field's values by its number: an int for a varint, and bytes for the rest."""

    __slots__ = ()

    def __init__(self, data: bytes) -> None:
        at, end = 0, len(data)
        try:
            while at < end:
                key = data[at]
                at += 1
                if key > 127:
                    key, at = _varint(data, at - 1)
                value: int | bytes
                if (wire_type := key & 7) in (0, 2):
                    number = data[at]
                    at += 1
                    if number > 127:
                        number, at = _varint(data, at - 1)
                    value, at = (data[at : at + number], at + number) if wire_type else (number, at)
                elif wire_type in _FIXED_SIZES:
                    value, at = data[at : at + _FIXED_SIZES[wire_type]], at + _FIXED_SIZES[wire_type]
                else:
                    raise WireError("a field has an unknown encoding")
                if key < 8:
                    raise WireError("a field has no number")
                self.setdefault(key >> 3, []).append(value)
        except IndexError:
            at = end + 1
        if at > end:
            raise WireError("it ends in the middle of a field")

    def chunks(self, number: int) -> list[bytes]:
        values = self.get(number, [])
        for value in values:
            if type(value) is not bytes:
                raise WireError("a field holds a number in place of a message")
        return values

    def chunk(self, number: int) -> bytes:
        return self.chunks(number)[-1] if number in self else b""

    def message(self, number: int) -> "Message":
        return Message(self.chunk(number))

    def messages(self, number: int) -> list["Message"]:
        return [Message(chunk) for chunk in self.chunks(number)]

    def string(self, number: int) -> str:
        return self.chunk(number).decode(errors="replace")

    def strings(self, number: int) -> list[str]:
        return [chunk.decode(errors="replace") for chunk in self.chunks(number)]

    def integer(self, number: int) -> int:
        value = self.get(number, [0])[-1]
        if not isinstance(value, int):
            raise WireError("a field holds a message in place of a number")
        return value - 2**64 if value >= 2**63 else value

    def integers(self, number: int) -> Array:
        """A repeated field of varints, packed or not."""
        values = []
        for value in self.get(number, ()):
            if isinstance(value, int):
                values.append(value)
                continue
            if value and value[-1] > 127:
                raise WireError("it ends in the middle of a number")
            at = 0
            while at < len(value):
                item, at = _varint(value, at)
                values.append(item)
        return np.array(values, np.uint64).view(np.int64)

    def entries(self, number: int) -> dict[str, bytes]:
        """A map from strings to messages, in the order of its keys, since the file's order means nothing."""
        return dict(sorted(map(named, self.chunks(number)))) if number in self else {}


# Most of a program is tiny messages of one or two short fields, which these two read without building a Message.


def named(data: bytes) -> tuple[str, bytes]:
    """A message of a string and a message, such as a map's entry."""
    size = len(data)
    end = data[1] + 2 if 3 < size < 128 and data[0] == _FIRST else size
    if end + 1 < size and data[end] == _SECOND and data[end + 1] == size - end - 2:
        return data[2:end].decode("utf-8", "replace"), data[end + 2 :]
    message = Message(data)
    return message.string(1), message.chunk(2)


def sole_string(data: bytes, *path: int) -> str | None:
    """The string at the end of a path of field numbers, if it is short and there is nothing else on the way."""
    at, size = 0, len(data)
    if not 2 * len(path) <= size < 128:
        return None
    for number in path:
        at += 2
        if data[at - 2] != number << 3 | 2 or data[at - 1] != size - at:
            return None
    return data[at:].decode("utf-8", "replace")


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        at += 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value & (2**64 - 1), at
    raise WireError("a number is too long")
