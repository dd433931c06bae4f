"""Tells whether a source is Vespa's, from little of it."""

import re
from pathlib import Path

from ...core.source import Source

SCHEMA_FOLDERS = ("schemas", "searchdefinitions")
_SUFFIXES = (".sd", ".profile")
_STRUCTURE = re.compile(
    r"(?:\s++|#[^\n]*+|```\w*+|~~~\w*+)*+"
    r"(?:(?:schema|search|rank-profile|document|field|constant|function|macro|onnx-model)\s++[A-Za-z_][^{}]{0,300}\{"
    r"|rank-profile\b|(?:(?:first|second|global)-phase|rank-properties|(?:match|summary)-features)\s*+[{:]"
    r"|(?:inputs|constants)\s++\{)"
)
_FEATURE = re.compile(r"\b(?:(?:attribute|query|bm25|closeness|fieldMatch|xgboost|lightgbm)\(|nativeRank\b)")
_OTHER_LANGUAGE = re.compile(r""";|(?<![=!<>~])=(?!=)|^\s*+[{\[<"]|\x00""")


def recognises(source: Source) -> bool:
    if source.model is not None:
        return False
    if source.path is not None and source.path.is_dir():
        return schema_folder(source.path) is not None
    if (source.path is not None and source.path.suffix == ".expression") or is_structured(source):
        return True
    head = re.sub("#.*", "", _head(source))
    return bool(_FEATURE.search(head)) and not _OTHER_LANGUAGE.search(head)


def is_structured(source: Source) -> bool:
    """Whether it holds schemas or profiles, and not a lone expression."""
    return (source.path is not None and source.path.suffix in _SUFFIXES) or bool(_STRUCTURE.match(_head(source)))


def schema_folder(folder: Path) -> Path | None:
    """Where the schemas are, in an application or in the project that holds one."""
    roots = (folder, folder / "app", folder / "src" / "main" / "application")
    candidates = [*(root / name for root in roots for name in SCHEMA_FOLDERS), folder]
    return next((each for each in candidates if any(file.is_file() for file in each.glob("*.sd"))), None)


def _head(source: Source) -> str:
    return source.head.decode("utf-8-sig", "replace")
