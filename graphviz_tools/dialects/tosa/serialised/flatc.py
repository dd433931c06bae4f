"""Reads flatc's JSON, with or without quoted keys, into the dictionaries that a flatbuffer gives."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.errors import LoadError
from ....core.findings import Finding, brief, repaired
from ....core.source import Text
from .flatbuffer import Table
from .schema import SCALARS, Field, Schema, schema_for, tag_key, unknown_version

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
# Strings, comments, the bars of a web page's table, bare words, and commas before a closing bracket.
_NOT_PLAIN = re.compile(rf"{_STRING}|//.*|\||(?<![\w.])[A-Za-z_]\w*|,(?=(?:[\s|]++|//.*+)*+[\]}}])")
_BRACKETS = re.compile(rf"{_STRING}|[\[\]{{}}]")
_JSON_WORDS = ("true", "false", "null")
_NOT_NEEDED = (
    "software_version",
    "compatibility",
    "block_size",
    "block_shape",
    "scale_data",
    "scale_offset",
    "scale_size",
)


def read_json(text: Text, findings: list[Finding]) -> tuple[Schema, Table]:
    document = _parsed(text, findings)
    if not isinstance(document, dict) or not isinstance(version := document.get("version", {}), dict):
        raise LoadError(f"{text.name} must be an object with a version and regions, as flatc writes it.")
    if "blocks" in document:
        raise unknown_version(text.name, "0.50 or older")
    numbers = [version.get(key) for key in ("_major", "_minor")]
    if not all(isinstance(number, int | None) for number in numbers):
        raise unknown_version(text.name, ".".join(map(str, numbers)))
    reader = _Reader(schema_for(text.name, *numbers), text.name)
    graph = reader.table(document, reader.schema.tables["Graph"], "")
    if reader.ignored:
        message = f"TOSA {reader.schema.version} has no field named {brief(reader.ignored)}, so it was left out."
        findings.append(Finding("repaired", None, message, "warning"))
    return reader.schema, graph


def _plain(found: re.Match[str]) -> str:
    word = found[0]
    if word[0] == '"' or word in _JSON_WORDS:
        return word
    return " " * len(word) if word[0] in "/|," else f'"{word}"'


def _parsed(text: Text, findings: list[Finding]) -> Any:
    strict = _NOT_PLAIN.sub(_plain, text.content)
    if strict.count("|") < text.content.count("|"):
        findings.append(repaired("The | marks that a web page left in the text were removed."))
    try:
        document, end = json.JSONDecoder().raw_decode(strict, max(strict.find("{"), 0))
    except json.JSONDecodeError as error:
        if _is_at_end(strict, error.pos) and (document := _completed(strict)):
            findings.append(
                Finding("repaired", None, "The text is cut off. Only its whole parts were read.", "warning")
            )
            return document
        raise text.error(_original_offset(text.content, error.pos), f"this is not flatc's JSON: {error.msg}.") from None
    except ValueError as error:
        raise LoadError(f"{text.name} is not flatc's JSON: {error}") from None
    if _BRACKETS.search(strict, end):
        raise text.error(
            _original_offset(text.content, end), "the graph ends here, but more follows. Check the braces."
        )
    return document


def _is_at_end(strict: str, offset: int) -> bool:
    return "\n" not in strict[offset:].strip() and "}" not in strict[offset:]


def _completed(strict: str) -> Any:
    """A cut-off document up to its last whole object, with the brackets that are open there closed."""
    end = strict.rfind("}") + 1
    closers: list[str] = []
    for found in _BRACKETS.finditer(strict, 0, end):
        if found[0] in "[{":
            closers.append("]" if found[0] == "[" else "}")
        elif found[0] in "]}" and closers:
            closers.pop()
    try:
        return json.loads(strict[max(strict.find("{"), 0) : end] + "".join(reversed(closers)))
    except ValueError:
        return None


def _original_offset(content: str, offset: int) -> int:
    """Where a place in the strict JSON was before bare words were quoted."""
    for found in _NOT_PLAIN.finditer(content):
        if found.start() >= offset:
            break
        offset -= len(_plain(found)) - len(found[0])
    return min(offset, len(content))


class _Reader:
    def __init__(self, schema: Schema, name: str) -> None:
        self.schema, self.name = schema, name
        self.ignored: dict[str, None] = {}

    def wrong(self, path: str, wanted: str, given: Any) -> LoadError:
        return LoadError(f"{self.name}: {path.lstrip('.')} must be {wanted}, but is {json.dumps(given)[:60]}.")

    def table(self, given: Any, fields: Sequence[Field], path: str) -> Table:
        if not isinstance(given, dict):
            raise self.wrong(path, "an object", given)
        table: Table = {}
        for field in fields:
            value, inner = given.get(field.name), f"{path}.{field.name}"
            if field.type == "Attribute":
                layout = self.schema.attributes.get(table["attribute_type"], ())
                table[field.name] = {} if value is None else self.table(value, layout, inner)
            elif field.is_vector:
                table[field.name] = self.items([] if value is None else value, field, inner)
            else:
                table[field.name] = self.value(value, field, inner)
        self.ignored |= dict.fromkeys(key for key in given if key not in table and key not in _NOT_NEEDED)
        return table

    def value(self, given: Any, field: Field, path: str) -> Any:
        if given is None:
            return self.schema.default(field)
        if field.type in self.schema.tables:
            return self.table(given, self.schema.tables[field.type], path)
        if field.type in SCALARS:
            if not isinstance(given, int) or not -(2**63) <= given < 2**63:
                raise self.wrong(path, "true or false" if field.type == "bool" else "a whole number", given)
            return bool(given) if field.type == "bool" else int(given)
        if isinstance(given, int) and field.type in self.schema.enums:
            return self.schema.word(field.type, given)
        if not isinstance(given, str):
            raise self.wrong(path, "a name", given)
        return tag_key(given) if field.type == "Tag" else given

    def items(self, given: Any, field: Field, path: str) -> Any:
        if not isinstance(given, list):
            raise self.wrong(path, "a list", given)
        if field.type not in SCALARS:
            if None in given:
                raise self.wrong(path, "a list with no null", given)
            return [self.value(item, field, f"{path}[{index}]") for index, item in enumerate(given)]
        bounds = np.iinfo(field.type)
        if given and not (set(map(type, given)) == {int} and bounds.min <= min(given) and max(given) <= bounds.max):
            raise self.wrong(path, f"a list of whole numbers from {bounds.min} to {bounds.max}", given)
        return np.array(given, field.type)
