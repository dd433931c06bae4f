"""Universal Binary JSON, in which XGBoost saves its models. Bad data raises ValueError."""

import io
from typing import Any

import numpy as np

_NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_WORDS = {b"Z": None, b"T": True, b"F": False}


def read_ubjson(data: bytes) -> Any:
    return _Reader(data).value()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._stream, self._size = io.BytesIO(data), len(data)

    def value(self, marker: bytes = b"") -> Any:
        marker = marker or self._bytes(1)
        if marker in _NUMBERS:
            return self._numbers(marker, 1)[0]
        if marker in _WORDS:
            return _WORDS[marker]
        if marker in (b"S", b"C"):
            return self._bytes(self._count() if marker == b"S" else 1).decode()
        if marker not in (b"[", b"{"):
            raise ValueError(f"byte {self._stream.tell():,} is not UBJSON")
        return self._container(marker == b"{")

    def _container(self, has_keys: bool) -> Any:
        marker = self._bytes(1) if self._take(b"$") else b""
        count = self._count() if self._take(b"#") else None
        if marker and (count is None or marker in _WORDS):
            raise ValueError("a typed container has no count or no content")
        if count is not None and marker in _NUMBERS and not has_keys:
            return self._numbers(marker, count)
        items: list[Any] = []
        while not (self._take(b"}" if has_keys else b"]") if count is None else len(items) == count):
            items.append((self.value(b"S"), self.value(marker)) if has_keys else self.value(marker))
        return dict(items) if has_keys else items

    def _numbers(self, marker: bytes, count: int) -> list[Any]:
        dtype = np.dtype(_NUMBERS[marker])
        return list(np.frombuffer(self._bytes(count * dtype.itemsize), dtype).tolist())

    def _count(self) -> int:
        count = self.value()
        if type(count) is not int or count < 0:
            raise ValueError("a length is no whole number")
        return count

    def _take(self, marker: bytes) -> bool:
        if self._bytes(1) == marker:
            return True
        self._stream.seek(-1, io.SEEK_CUR)
        return False

    def _bytes(self, count: int) -> bytes:
        if self._stream.tell() + count > self._size:
            raise ValueError("it is cut off")
        return self._stream.read(count)
