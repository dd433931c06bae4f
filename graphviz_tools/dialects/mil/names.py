"""The names that coremltools makes up, and the affixes that it adds to the author's."""

import re
from collections.abc import Container

_ELEMENT = r"(?:fp|u?int)\d+"
# A number after a cast's suffix tells the results of one op apart, so it stays.
_SUFFIXES = re.compile(rf"(?:_(?:cast|to)_{_ELEMENT}|_promoted|_quantized|_palettized|_sparsified)(?=_|$)")
_NUMBERS = re.compile(r"(?:(?:^|_)\d+)+$")
_PLACEHOLDERS = frozenset({"", "var", "op", "input", "x", "inputs", "tensor", "const", "getitem"})


def tidy(name: str) -> str:
    return _SUFFIXES.sub("", name.removeprefix("_inversed_")) or name


def is_placeholder(name: str) -> bool:
    """Whether `name` says nothing of its value, as `x` and `input_5` do not."""
    return _NUMBERS.sub("", name) in _PLACEHOLDERS


def is_generated(name: str, op_types: Container[str]) -> bool:
    """Whether `name` is a number after a placeholder or after an op's type, as are `var_25` and `tile_3`."""
    stem = tidy(name.rpartition("/")[2]).partition("@")[0]
    bare = _NUMBERS.sub("", stem)
    return bare in op_types or (bare != stem and bare in _PLACEHOLDERS) or name.startswith("input_cast_")
