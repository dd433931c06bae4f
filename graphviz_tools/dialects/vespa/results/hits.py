"""Finds the hits in a query's result, in whatever form the user has it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ....core.errors import InputError, LoadError
from ....core.source import Source

_FEATURE_FIELDS = ("rankfeatures", "summaryfeatures", "matchfeatures")
_HIT_KEYS = {"id", "relevance", "source"}
_GROUP_PREFIXES = ("group:", "grouplist:", "hitlist:")


class Hit(NamedTuple):
    id: str
    relevance: Any
    features: Mapping[str, Any]


class Response(NamedTuple):
    hits: list[Hit]
    total_count: int | None
    errors: list[str]


def json_in(given: Any) -> Any:
    """The data in a JSON file, JSON text or a client's response. Anything else is given back as it is."""
    if isinstance(given, bytes) or (isinstance(given, str) and given.lstrip("\ufeff \t\r\n")[:1] in tuple("{[`")):
        return _parsed(Source(content=given if isinstance(given, bytes) else given.encode(errors="replace")))
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        is_json = os.path.isfile(path) and (path.suffix.lower() == ".json" or _starts_as_json(path))  # noqa: PTH113
        return _parsed(Source(path=path)) if is_json else given
    # pyvespa's response has `json` as an attribute, and those of HTTP clients as a method.
    if not hasattr(given, "columns") and (data := getattr(given, "json", None) or getattr(given, "hits", None)):
        return data() if callable(data) else data
    return given


def _starts_as_json(path: Path) -> bool:
    return Source(path=path).head.decode("utf-8-sig", "replace").lstrip().startswith(("{", "[", "```"))


def _parsed(source: Source) -> Any:
    try:
        text = source.text
        return json.loads(text.content)
    except json.JSONDecodeError as error:
        is_printed = text.content[error.pos : error.pos + 1] == "'"
        advice = "Save it with json.dump, not print." if is_printed else "Check that the whole result was saved."
        raise InputError(f"{text.place(error.pos)}: this is not JSON: {error.msg}. {advice}") from None
    except (LoadError, OSError, RecursionError, ValueError) as error:
        raise InputError(f"{source.name} cannot be read: {error}") from None


def response_in(data: Any) -> Response | None:
    """None if `data` is not a whole result, a list of hits or one hit."""
    if isinstance(data, Mapping) and isinstance(data.get("root"), Mapping):
        root = data["root"]
    elif isinstance(data, Mapping) and isinstance(data.get("children"), list):
        root = data
    elif _is_hit(data) or (isinstance(data, list | tuple) and data and all(map(_is_hit, data))):
        root = {"children": [data] if isinstance(data, Mapping) else list(data)}
    else:
        return None
    errors = [
        str(each.get("message") or each.get("summary")) if isinstance(each, Mapping) else str(each)
        for each in _listed(root, "errors")
    ]
    total = _fields(root).get("totalCount")
    return Response(_hits(root), total if isinstance(total, int) else None, errors)


def _is_hit(node: Any) -> bool:
    if not isinstance(node, Mapping):
        return False
    return isinstance(node.get("fields"), Mapping) or {"id", "relevance"} <= node.keys() <= _HIT_KEYS


def _listed(node: Mapping[str, Any], key: str) -> list[Any]:
    return list(node[key]) if isinstance(node.get(key), list) else []


def _fields(node: Mapping[str, Any], key: str = "fields") -> Mapping[str, Any]:
    return fields if isinstance(fields := node.get(key), Mapping) else {}


def _hits(root: Mapping[str, Any]) -> list[Hit]:
    hits: list[Hit] = []
    stack = _listed(root, "children")[::-1]
    while stack:
        node = stack.pop()
        if not isinstance(node, Mapping):
            raise InputError(f"A hit is an object with a relevance and fields, not {str(node)[:40]!r}.")
        if "children" in node or str(node.get("id")).startswith(_GROUP_PREFIXES):
            stack += _listed(node, "children")[::-1]
            continue
        fields = _fields(node)
        features = {name: value for key in _FEATURE_FIELDS for name, value in _fields(fields, key).items()}
        name = node.get("id") or fields.get("documentid") or f"hit {len(hits) + 1}"
        hits.append(Hit(str(name), node.get("relevance"), features))
    return hits
