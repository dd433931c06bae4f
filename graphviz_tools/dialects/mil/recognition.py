"""Tells which of MIL's forms a source has, from little of it."""

import re
from pathlib import Path
from typing import Literal

from ...core.source import Source

Form = Literal["object", "folder", "zip", "protobuf", "compiled", "printed"]

COMPILED_START = re.compile(r"\bprogram\s*\(\s*\d+\.\d+\s*\)|\bfunc\s+\w+\s*(?:<\s*ios|\(\s*(?:tensor|state)\b)")
# Before version 6, coremltools printed no opset.
PRINTED_START = re.compile(r"(?<![\w.@-])[\w.-]++\s*(?:\[\s*CoreML\d+\s*\]\s*\(|\(\s*%[\w.]++\s*:\s*\()")
MODEL_FILES = ("Manifest.json", "model.mil", "model.mlmodel", "coremldata.bin", "model0")
_IN_ZIP = re.compile(rb"\.mlpackage|\.mlmodel|model\.mil|Manifest\.json|com\.apple\.CoreML|coremldata\.bin")
# Field 1 is the specification's version, and the description or the model itself follows.
_PROTOBUF = re.compile(rb"\x08[\x01-\x1f](?:\x12|\xb2\x1f|\xa2\x1f|[\xc2\xca\xd2]\x0c)")


def form_of(source: Source) -> Form | None:
    if source.model is not None:
        return "object" if _is_coremltools(source.model) else None
    if source.path is not None and source.path.is_dir():
        return "folder" if _is_model_folder(source.path) else None
    if source.head.startswith(b"PK"):
        return "zip" if _IN_ZIP.search(source.head) or _IN_ZIP.search(_tail(source)) else None
    if _PROTOBUF.match(source.head):
        return "protobuf"
    if b"\0" in source.head[:64]:
        return None
    head = source.head.decode(errors="replace").replace("\xa0", " ")
    if COMPILED_START.search(head):
        return "compiled"
    return "printed" if ("CoreML" in head or "%" in head) and PRINTED_START.search(head) else None


def _is_coremltools(model: object) -> bool:
    is_spec = hasattr(model, "specificationVersion") and hasattr(model, "SerializeToString")
    return is_spec or any(base.__module__.startswith("coremltools.") for base in type(model).__mro__)


def _is_model_folder(path: Path) -> bool:
    return path.suffix.lower() in (".mlpackage", ".mlmodelc") or any((path / name).exists() for name in MODEL_FILES)


def _tail(source: Source) -> bytes:
    """The end of a zip file, where it lists its members."""
    size = len(source.head)
    if source.path is None:
        return (source.content or b"")[-size:]
    with source.path.open("rb") as file:
        file.seek(-size, 2)
        return file.read()
