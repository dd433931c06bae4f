"""Constants in weight files, which are mapped into memory and read only when needed."""

import math
import mmap
import struct
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from ....core.errors import EvalError, LoadError
from ....core.ops import Literal, Unreadable
from ....core.types import DTYPES, Array, Type
from .folders import DiskFolder, Folder

SUB_BYTE_BITS = {"int4": 4, "uint1": 1, "uint2": 2, "uint3": 3, "uint4": 4, "uint6": 6}
_RECORD = struct.Struct("<IIQQ")
_ALIGNMENT = 64
_SENTINEL = 0xDEADBEEF
_RECORD_ELEMENTS = "fp16 fp32 uint8 int8 bf16 int16 uint16 int4 uint1 uint2 uint4 uint3 uint6 int32 uint32"
_ELEMENT_BY_CODE = dict(enumerate([*_RECORD_ELEMENTS.split(), "fp8e4m3", "fp8e5m2"], 1))
_LFS_MARK = b"version https://git-lfs"
_ADVICE = "What does not need its weights still runs."


def stored_bytes(element: str, cells: int) -> int:
    return math.ceil(cells * SUB_BYTE_BITS.get(element, 8 * DTYPES[element].itemsize) / 8)


def decode(data: Array, element: str, cells: int) -> Array:
    """The first `cells` values of little-endian bytes. Sub-byte values are one stream, lowest bit first."""
    bits = SUB_BYTE_BITS.get(element)
    if bits is None:
        return data[: stored_bytes(element, cells)].view(DTYPES[element])
    # Whole values fill a group of one or three bytes, so each place in the group is one shift for all groups.
    width = math.lcm(bits, 8) // 8
    words = data
    if width > 1:
        groups = np.pad(data, (0, -data.size % width)).reshape(-1, width).astype(np.uint32)
        words = groups[:, 0] | groups[:, 1] << 8 | groups[:, 2] << 16
    values = np.empty((words.size, 8 * width // bits), np.uint8)
    for place in range(values.shape[1]):
        values[:, place] = (words >> place * bits) & (2**bits - 1)
    # ml_dtypes holds a sub-byte value in the low bits of a byte, in two's complement.
    return values.reshape(-1)[:cells].view(DTYPES[element])


class WeightFile:
    def __init__(self, folder: Folder, name: str, size: int) -> None:
        self.folder, self.name, self.size = folder, name, size
        # Mapped at once, so that the model keeps its own weights if it is saved over or its temporary folder goes.
        self._data: mmap.mmap | bytes | None = folder.map(name) if isinstance(folder, DiskFolder) else None

    def __getstate__(self) -> dict[str, Any]:
        is_carried = isinstance(self.folder, DiskFolder) and self.folder.is_temporary
        return self.__dict__ | {"_data": self.data()[:] if is_carried else None}

    def data(self) -> mmap.mmap | bytes:
        try:
            if self._data is None:
                self._data = self.folder.map(self.name)
            # Touching a mapped page that a file no longer has would end the process.
            if (self._data.size() if isinstance(self._data, mmap.mmap) else len(self._data)) != self.size:
                raise ValueError("it has changed since the model was opened")
        except (OSError, ValueError, LoadError) as error:
            raise EvalError(f"The weight file {self.name} cannot be read: {error}", "missing") from error
        return self._data


@dataclass(frozen=True)
class Blob:
    file: WeightFile
    offset: int
    type: Type

    def __call__(self) -> Array:
        data = self.file.data()
        start, size = self.locate(data[self.offset : self.offset + _RECORD.size])
        cells = decode(np.frombuffer(data, np.uint8, size, start), self.type.element, self.type.cells or 0)
        cells.flags.writeable = False
        return cells.reshape(self.type.static_shape or ())

    def locate(self, record: bytes) -> tuple[int, int]:
        """The start and size of the data that `record` describes, once it is seen to hold this constant."""
        if len(record) < _RECORD.size:
            raise self._damaged(f"lies past the end of the file's {self.file.size:,} bytes")
        sentinel, code, size, start = _RECORD.unpack(record)
        if sentinel != _SENTINEL:
            raise self._damaged("is misaligned" if self.offset % _ALIGNMENT else "is not marked as a weight")
        if _ELEMENT_BY_CODE.get(code) != self.type.element:
            raise self._damaged(f"holds {_ELEMENT_BY_CODE.get(code, 'an unknown type')}, not {self.type}")
        if size != (needed := stored_bytes(self.type.element, self.type.cells or 0)):
            raise self._damaged(f"has {size:,} bytes, but {self.type} takes {needed:,}")
        if start % _ALIGNMENT:
            raise self._damaged(f"has misaligned data, at byte {start:,}")
        if start + size > self.file.size:
            raise self._damaged(f"is cut off: it ends at byte {start + size:,} of {self.file.size:,}")
        return start, size

    def _damaged(self, problem: str) -> EvalError:
        return EvalError(
            f"The weight at offset {self.offset:,} of {self.file.name} {problem}. "
            "The file is truncated, damaged or another model's: get a fresh copy."
        )


class Weights(ExitStack):
    """Makes the literals of one model's weights. As a context, it holds the files whose records it checks."""

    def __init__(self, folder: Folder | None) -> None:
        super().__init__()
        self._folder = folder
        self._files: dict[str, WeightFile | Unreadable] = {}
        self._handles: dict[str, BinaryIO] = {}

    def literal(self, type_: Type, path: str, offset: int) -> Literal:
        if path not in self._files:
            self._files[path] = self._find(path.removeprefix("@model_path/"))
        file = self._files[path]
        if isinstance(file, Unreadable):
            return Literal(type_, load=file)
        if type_.cells is None or type_.element not in DTYPES:
            return Literal(type_, load=Unreadable("Weights cannot be read without their types and shapes.", "missing"))
        blob = Blob(file, offset, type_)
        # A record is read, not mapped, so that opening a model brings none of its weights into memory.
        if handle := self._handles.get(file.name):
            handle.seek(min(offset, file.size))
            try:
                blob.locate(handle.read(_RECORD.size))
            except EvalError as error:
                return Literal(type_, load=Unreadable(str(error)))
        return Literal(type_, load=blob)

    def _find(self, name: str) -> WeightFile | Unreadable:
        folder = self._folder
        if folder is None:
            advice = "Open the model's folder to have it."
            return Unreadable(f"The weight file {name} is missing. {advice} {_ADVICE}", "missing")
        if not folder.contains(name):
            return Unreadable(f"The weight path {name!r} leads outside the model's folder, so it is not read.")
        size = folder.size(name)
        if not size:
            state = "missing" if size is None else "empty"
            return Unreadable(f"The weight file {name} is {state}. Put it in the model's folder. {_ADVICE}", "missing")
        if folder.head(name, len(_LFS_MARK)) == _LFS_MARK:
            advice = "Fetch it with `git lfs pull`."
            return Unreadable(f"The weight file {name} is only a Git LFS pointer. {advice} {_ADVICE}", "missing")
        if isinstance(folder, DiskFolder):
            self._handles[name] = self.enter_context((folder.path / name).open("rb", buffering=0))
        return WeightFile(folder, name, size)
