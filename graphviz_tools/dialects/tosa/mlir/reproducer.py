"""Cuts one op out of an MLIR program, in the program's own spelling, as a test that Arm's tools can run."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ....core.errors import InputError
from ....core.linking import free_names
from ....core.numbers import round_to
from ....core.ops import Block, Op
from ....core.program import Program
from ....core.source import Text
from ....core.types import Type
from ..conformance import write_test
from ..details import details_of
from ..elements import QuantisedType, ShapeType
from .syntax import ELEMENTS, Syntax

_MODEL = "reproducer.mlir"
_SPELLINGS = {element: word for word, element in ELEMENTS.items()}
_LOCATION = re.compile(r"\s*\bloc\(")
_TYPE_ALIAS = re.compile(r"^(![\w$]+)\s*=.*$", re.MULTILINE)
_QUANTISED = re.compile(r"!quant\.uniform\s*<\s*(\w+)(?:<[^<>]*>)?[^<>]*>")
_RESOURCE = re.compile(r"dense_resource<([^<>]+)>")


def write_reproducer(program: Program, op: Op, value: Callable[[str], Any], folder: Path) -> None:
    if not details_of(program).is_mlir:
        raise InputError(
            "A reproducer is cut from MLIR text. Convert this graph with `tosa-translate --deserialize`, and open that."
        )
    if any(inner.state for inner in Block({}, [op], ()).walk()):
        raise InputError(f"{op.name} reads or writes a variable, so it cannot be run on its own. Cut out its consumer.")
    if folder.exists() and any(folder.iterdir()) and not (folder / _MODEL).exists():
        raise InputError(f"{folder} has other files in it. Give a new or empty folder.")
    captured = sorted(free_names(op), key=lambda name: program.order[program.node(name)])
    needed = list(dict.fromkeys([*(name for _, name in op.reads()), *captured]))
    # A constant that was elided or edited has a value that its statement does not give.
    constants = [name for name in needed if _is_as_written(program, name, value(name))]
    inputs = [name for name in needed if name not in constants]

    def arrays(stem: str, names: Iterable[str]) -> list[tuple[str, Any]]:
        return [(f"{stem}_{at}", round_to(value(name), program.types[name].dtype)) for at, name in enumerate(names)]

    given, expected = arrays("input", inputs), arrays("expected", op.results)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MODEL).write_text(_module(program, op, inputs, constants), encoding="utf-8")
    write_test(folder, _MODEL, given, expected)


def _is_as_written(program: Program, name: str, value: Any) -> bool:
    written = program.constant(name)
    return written is not None and written.tobytes() == round_to(np.asarray(value), written.dtype).tobytes()


def _spelled(name: str) -> str:
    """A value's name before loading made it unique."""
    return name.rpartition("/")[2].partition("@")[0]


def _type_text(type_: Type) -> str:
    if type_.kind == "object":
        return type_.text
    if isinstance(type_, ShapeType):
        return f"!tosa.shape<{type_.cells}>"
    sizes = "*x" if type_.shape is None else "".join(f"{'?' if size is None else size}x" for size in type_.shape)
    element = type_.spelling if isinstance(type_, QuantisedType) else _SPELLINGS.get(type_.element, type_.element)
    return f"tensor<{sizes}{element}>"


def _statement(program: Program, op: Op) -> str:
    """An op's text without its locations, whose aliases stay behind."""
    assert op.span is not None
    syntax, parts = Syntax(Text(program.text.content[slice(*op.span)])), []
    while found := _LOCATION.search(syntax.content, syntax.at):
        parts.append(syntax.content[syntax.at : found.start()])
        syntax.at = found.end() - 1
        syntax.at = found.end() - 1 + len(syntax.bracketed())
    text = "".join(parts) + syntax.content[syntax.at :]
    return text if text.startswith("%") or not op.results else f"{_spelled(op.name)} = {text}"


def _module(program: Program, op: Op, inputs: list[str], constants: list[str]) -> str:
    def port(stem: str, at: int, name: str) -> str:
        return f'{_type_text(program.types[name])} {{tosa.tensor_name = "{stem}_{at}"}}'

    statement = _statement(program, op)
    params = []
    for at, name in enumerate(inputs):
        # One of several results, such as %3#1, cannot be an argument's name.
        argument = _spelled(name).replace("%", "%from_").replace("#", "_") if "#" in _spelled(name) else _spelled(name)
        statement = re.sub(re.escape(_spelled(name)) + r"(?![\w$.#-])", argument, statement)
        params.append(f"{argument}: {port('input', at, name)}")
    results = ", ".join(port("expected", at, name) for at, name in enumerate(op.results))
    returned = f" {', '.join(map(_spelled, op.results))} : {', '.join(map(_type_text, op.types))}" if op.results else ""
    lines = [*(_statement(program, program.producers[name]) for name in constants), statement, f"return{returned}"]
    body = "".join(f"    {line}\n" for line in lines)
    module = f"module {{\n  func.func @main({', '.join(params)}) -> ({results}) {{\n{body}  }}\n}}\n"
    aliases = "".join(f"{found[0]}\n" for found in _TYPE_ALIAS.finditer(program.text.content) if found[1] in module)
    return _QUANTISED.sub(_storage_type, aliases + module) + _resources(program, module)


def _storage_type(quantised: re.Match[str]) -> str:
    """Arm's serialiser refuses quantised types. No result depends on them, since ops carry their own zero points."""
    return re.sub(r"^u(?=\d)", "ui", quantised[1])


def _resources(program: Program, module: str) -> str:
    names = dict.fromkeys(_RESOURCE.findall(module))
    data = Syntax(program.text).resources if names else {}
    digits = {name: data.get(name.strip('"')) for name in names}
    entries = ",\n".join(f"      {name}: {digits[name]}" for name in names if digits[name])
    return f"\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n#-}}\n" if entries else ""
