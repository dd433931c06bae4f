"""The module that each op came from. A saved file keeps module paths only in the names of weights."""

import re

from ...core.program import Program
from .groups import shared_start

Path = tuple[str, ...]
"""Such as ("encoder_layer_3", "attention_query"): each part but the last is a numbered layer."""

# A converter's own constants, such as linear_2_bias_0, have a counter after the word.
_WEIGHT = re.compile(r"%?(.+)[_./](?:weight|bias|kernel|gamma|beta)(?:[_./][^\d_./][^_./]*)*")
_AFTER_NUMBER = re.compile(r"(.*?(?:^|_)\d+)_(?=\D)")


def weight_paths(program: Program) -> dict[str, Path]:
    """For each op that is the first to use a named weight, that weight's module."""
    modules = {name: _module(name) for name in program.constants if name not in program.labels}
    words: dict[str, list[str]] = {}
    for op in program.ops.values():
        # Equal weights are stored once, under the name of the first. So a later user's name would be wrong.
        found = [(name, module) for _, name in op.reads() if (module := modules.pop(name, None))]
        if found and op.name in program.constants:
            modules[op.name] = modules.get(op.name) or found[0][1]
        elif found:
            words[op.name] = max(found, key=lambda each: program.types[each[0]].cells or 0)[1]
    shared = _shared_words(list(words.values()))
    return {node: _split("_".join(module[shared:])) for node, module in words.items()}


def scope_path(scope: tuple[str, ...]) -> Path:
    """A module path in which a list's index is joined to the list's name."""
    parts: list[str] = []
    for part in scope:
        if part.isdigit() and parts:
            parts[-1] += f".{part}"
        else:
            parts.append(part)
    return tuple(parts)


def common_title(names: list[str]) -> str:
    """The words that all of `names` start with."""
    words = [name.split("_") for name in names]
    return "_".join(words[0][: shared_start(*words)]) if words else ""


def _module(name: str) -> list[str] | None:
    found = _WEIGHT.fullmatch(name)
    return re.split(r"[_./]", found[1]) if found else None


def _shared_words(modules: list[list[str]]) -> int:
    """How many leading words, such as "model", tell no module from another. A number keeps the word before it."""
    count = shared_start(*modules)
    while count and any(len(module) == count or module[count].isdigit() for module in modules):
        count -= 1
    return count


def _split(module: str) -> Path:
    return tuple(filter(None, _AFTER_NUMBER.split(module)))
