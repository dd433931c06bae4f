"""Reads a flatbuffer into dictionaries, checking every offset."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.errors import LoadError
from ....core.source import Source
from ....core.types import Array
from .schema import SCALARS, Field, Schema, schema_for, unknown_version

Table = dict[str, Any]

# A smaller file is copied, so that a compiler may overwrite it while it is open here.
_MAPPED_BYTES = 2**26
_MOST_SLOTS = 16
_FORMATS = {name: struct.Struct(f"<{code}") for name, code in SCALARS.items()}
_OFFSET = _FORMATS["uint32"]


def read_flatbuffer(source: Source) -> tuple[Schema, Table]:
    if source.path is None:
        data = np.frombuffer(source.data(), np.uint8)
    elif source.path.stat().st_size > _MAPPED_BYTES:
        data = np.asarray(np.memmap(source.path, np.uint8, "r"))
    else:
        data = np.fromfile(source.path, np.uint8)
    reader = _Reader(data, source.name)
    try:
        return reader.graph()
    except struct.error:
        raise reader.damaged("an offset points past its end") from None


class _Reader:
    """Reading past the end raises struct.error."""

    schema: Schema

    def __init__(self, data: Array, name: str) -> None:
        self.array, self.data, self.name = data, data.data, name
        self.strings: dict[int, str] = {}
        self.layouts: dict[int, tuple[int, ...]] = {}
        # Offsets may be shared, so a small file could otherwise describe an endless graph.
        self.budget = 2 * len(data)

    def graph(self) -> tuple[Schema, Table]:
        root = self.follow(0)
        version, regions = self.slots(root)[:2]
        numbers = self.slots(self.follow(version))[:2] if version else [0, 0]
        major, minor = (self.scalar("int32", at) if at else None for at in numbers)
        self.schema = schema_for(self.name, major, minor)
        # In 0.50 the list held blocks, which have more fields than a region's two.
        if minor is None and regions and any(any(self.slots(at)[2:]) for at in self.offsets(self.follow(regions))):
            raise unknown_version(self.name, "0.50 or older")
        graph = self.table(root, self.schema.tables["Graph"])
        self.attach_outside_data(graph)
        return self.schema, graph

    def damaged(self, problem: str) -> LoadError:
        return LoadError(
            f"{self.name} ({len(self.data):,} bytes) is cut off or damaged: {problem}. "
            "Write or copy it again, in binary mode."
        )

    def spend(self, size: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise self.damaged("its lists hold more than it has room for")

    def scalar(self, type_: str, at: int) -> Any:
        return _FORMATS[type_].unpack_from(self.data, at)[0]

    def follow(self, at: int) -> int:
        offset: int = _OFFSET.unpack_from(self.data, at)[0]
        return at + offset

    def slots(self, table: int) -> list[int]:
        """Where each field of a table is; 0 if it is absent."""
        at = table - self.scalar("int32", table)
        if at not in self.layouts:
            if at < 0:
                raise self.damaged(f"the table at byte {table:,} points before the start")
            count = min(max(struct.unpack_from("<H", self.data, at)[0] // 2 - 2, 0), _MOST_SLOTS)
            self.layouts[at] = struct.unpack_from(f"<{count}H", self.data, at + 4) + (0,) * (_MOST_SLOTS - count)
        return [offset and table + offset for offset in self.layouts[at]]

    def length(self, at: int, width: int) -> int:
        count: int = _OFFSET.unpack_from(self.data, at)[0]
        if at + 4 + count * width > len(self.data):
            raise self.damaged(f"the list of {count:,} items at byte {at:,} runs past its end")
        return count

    def offsets(self, at: int) -> list[int]:
        count = self.length(at, 4)
        self.spend(4 * count)
        offsets = struct.unpack_from(f"<{count}I", self.data, at + 4)
        return [at + 4 + 4 * index + offset for index, offset in enumerate(offsets)]

    def string(self, at: int) -> str:
        if at not in self.strings:
            count = self.length(at, 1)
            self.spend(count)
            self.strings[at] = str(self.data[at + 4 : at + 4 + count], "utf-8", "replace")
        return self.strings[at]

    def table(self, at: int, fields: Sequence[Field]) -> Table:
        table: Table = {}
        for field, place in zip(fields, self.slots(at), strict=False):
            if field.is_vector:
                table[field.name] = self.items(field.type, place)
            elif not place:
                table[field.name] = self.schema.default(field)
            elif field.type == "Attribute":
                layout = self.schema.attributes.get(table["attribute_type"], ())
                table[field.name] = self.table(self.follow(place), layout)
            else:
                table[field.name] = self.value(field.type, place)
        return table

    def value(self, type_: str, at: int) -> Any:
        if type_ == "string":
            return self.string(self.follow(at))
        if type_ in self.schema.enums:
            return self.schema.word(type_, self.scalar("uint8" if type_ == "Tag" else "uint32", at))
        return self.scalar(type_, at) if type_ in SCALARS else self.table(self.follow(at), self.schema.tables[type_])

    def items(self, type_: str, at: int) -> Any:
        if type_ in SCALARS:
            if not at:
                return np.empty(0, type_)
            start = self.follow(at)
            return np.frombuffer(self.array, type_, self.length(start, _FORMATS[type_].size), start + 4)
        places = self.offsets(self.follow(at)) if at else []
        if type_ == "string":
            return [self.string(place) for place in places]
        return [self.table(place, self.schema.tables[type_]) for place in places]

    def attach_outside_data(self, graph: Table) -> None:
        """From 1.1 a large constant may follow the flatbuffer."""
        for region in graph["regions"]:
            for block in region["blocks"]:
                for tensor in block["tensors"]:
                    if tensor["offset"] and tensor["size"]:
                        tensor["data"] = self.array[tensor["offset"] : tensor["offset"] + tensor["size"]]
