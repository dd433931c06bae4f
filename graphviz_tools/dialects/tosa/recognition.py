"""Tells which of TOSA's forms a source has, from little of it."""

import re
from typing import Literal

from ...core.source import Source

Form = Literal["test", "flatbuffer", "json", "mlir", "bytecode"]

DESCRIPTOR = "desc.json"
_JSON = re.compile(r'\b(?:regions|blocks)"?[\s|]*+:[\s|]*+\[|\b_major"?\s*:')
_MLIR = re.compile(
    r'\btosa\.[a-z][\w.]*+(?:"\s*\(|\s++[%@({<a-z])|\bfunc\.func\b|\butil\.func\b|^#loc\d* = loc\(', re.M
)


def form_of(source: Source) -> Form | None:
    if source.path is not None and source.path.is_dir():
        return "test" if (source.path / DESCRIPTOR).is_file() else None
    if source.head[4:8] == b"TOSA":
        return "flatbuffer"
    if source.head.startswith(b"ML\xefR"):
        return "bytecode"
    head = source.head.decode(errors="replace").replace("\xa0", " ")
    if source.path is not None and '"tosa_file"' in head:
        return "test"
    if _JSON.search(head) and "version" in head and "%" not in head.partition("version")[0]:
        return "json"
    return "mlir" if _MLIR.search(head) else None
