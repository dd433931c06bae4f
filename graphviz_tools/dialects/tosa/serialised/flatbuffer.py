"""Reads a flatbuffer into dictionaries, checking every offset."""

import mmap
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.errors import LoadError
from ....core.source import Source
from .schema import SCALARS, Field, Schema, schema_for, unknown_version

Table = dict[str, Any]

# A smaller file is copied, so that a compiler may overwrite it while it is open here.
_MAPPED_BYTES = 2**26
_FORMATS = {name: struct.Struct(f"<{code}") for name, code in SCALARS.items()}


def read_flatbuffer(source: Source) -> tuple[Schema, Table]:
    if source.path is not None and source.path.stat().st_size > _MAPPED_BYTES:
        with source.path.open("rb") as file:
            return _Reader(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), source.name).graph()
    return _Reader(source.data(), source.name).graph()


class _Reader:
    schema: Schema

    def __init__(self, data: bytes | mmap.mmap, name: str) -> None:
        self.data, self.name = data, name
        self.strings: dict[int, str] = {}
        # Offsets may be shared, so a small file could otherwise describe an endless graph.
        self.budget = 2 * len(data)

    def graph(self) -> tuple[Schema, Table]:
        root = self.follow(0)
        version, regions = [*self.slots(root), 0, 0][:2]
        numbers = self.slots(self.follow(version))[:2] if version else []
        major, minor = (self.scalar("int32", at) if at else None for at in [*numbers, 0, 0][:2])
        self.schema = schema_for(self.name, major, minor)
        if minor is None and regions and any(len(self.slots(at)) > 2 for at in self.offsets(self.follow(regions))):
            raise unknown_version(self.name, "0.50 or older")
        graph = self.table(root, self.schema.tables["Graph"])
        self.attach_outside_data(graph)
        return self.schema, graph

    def damaged(self, what: str, at: int) -> LoadError:
        return LoadError(
            f"{self.name} is cut off or damaged: {what} at byte {at:,} does not fit in its {len(self.data):,} bytes. "
            "Write or copy it again, in binary mode."
        )

    def span(self, what: str, at: int, size: int) -> None:
        if not 0 <= at <= len(self.data) - size:
            raise self.damaged(what, at)

    def spend(self, size: int, at: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise self.damaged("the list", at)

    def scalar(self, type_: str, at: int) -> Any:
        self.span("a number", at, _FORMATS[type_].size)
        return _FORMATS[type_].unpack_from(self.data, at)[0]

    def follow(self, at: int) -> int:
        return at + int(self.scalar("uint32", at))

    def slots(self, table: int) -> list[int]:
        """Where each field of a table is; 0 if it is absent."""
        vtable = table - self.scalar("int32", table)
        self.span("a table's layout", vtable, 4)
        count = min(max(struct.unpack_from("<H", self.data, vtable)[0] // 2 - 2, 0), 16)
        self.span("a table's layout", vtable, 4 + 2 * count)
        return [offset and table + offset for offset in struct.unpack_from(f"<{count}H", self.data, vtable + 4)]

    def vector(self, at: int, width: int) -> int:
        count: int = self.scalar("uint32", at)
        self.span(f"a list of {count:,} items", at, 4 + count * width)
        return count

    def offsets(self, at: int) -> list[int]:
        count = self.vector(at, 4)
        self.spend(4 * count, at)
        offsets = struct.unpack_from(f"<{count}I", self.data, at + 4)
        return [at + 4 + 4 * index + offset for index, offset in enumerate(offsets)]

    def string(self, at: int) -> str:
        if at not in self.strings:
            count = self.vector(at, 1)
            self.spend(count, at)
            self.strings[at] = self.data[at + 4 : at + 4 + count].decode(errors="replace")
        return self.strings[at]

    def table(self, at: int, fields: Sequence[Field]) -> Table:
        slots, table = self.slots(at), dict[str, Any]()
        for index, field in enumerate(fields):
            place = slots[index] if index < len(slots) else 0
            if field.type == "Attribute":
                layout = self.schema.attributes.get(table["attribute_type"], ())
                table[field.name] = self.table(self.follow(place), layout) if place else {}
            else:
                table[field.name] = self.items(field.type, place) if field.is_vector else self.value(field, place)
        return table

    def value(self, field: Field, at: int) -> Any:
        if field.type in self.schema.tables:
            return self.table(self.follow(at), self.schema.tables[field.type]) if at else {}
        if not at:
            return self.schema.default(field)
        if field.type in self.schema.enums:
            return self.schema.word(field.type, self.scalar("uint8" if field.type == "Tag" else "uint32", at))
        return self.string(self.follow(at)) if field.type == "string" else self.scalar(field.type, at)

    def items(self, type_: str, at: int) -> Any:
        if type_ in SCALARS:
            start = self.follow(at) if at else -4
            count = self.vector(start, _FORMATS[type_].size) if at else 0
            return np.frombuffer(self.data, type_, count, start + 4)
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
                        start = tensor["offset"]
                        tensor["data"] = np.frombuffer(self.data, np.uint8)[start : start + tensor["size"]]
