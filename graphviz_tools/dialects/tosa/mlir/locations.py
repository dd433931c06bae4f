"""Where an op came from, as its `loc(...)` says."""

import re
from collections.abc import Mapping

_ALIAS = re.compile(r"#[\w$]+")
# A quoted name, unless a line number follows it and makes it a file.
_NAME = re.compile(r'(?:^|[\[(, ])"([^"]*)"(?!\s*:\s*\d)')
_LONGEST = 400
_DEEPEST = 6


def resolve(location: str, aliases: Mapping[str, str]) -> tuple[str, tuple[str, ...]]:
    """The location with its aliases spelled out, and the module path in its first name, such as "net/conv1/Relu"."""
    for _ in range(_DEEPEST):
        location = _ALIAS.sub(lambda found: aliases.get(found[0], found[0])[:_LONGEST], location[:_LONGEST])
    name = _NAME.search(location)
    path = name[1].partition(";")[0].split("/")[:-1] if name else []
    return "" if location == "unknown" else location[:_LONGEST], tuple(filter(None, path))
