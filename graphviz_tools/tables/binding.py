"""Matches whatever a user gave to the program's inputs."""

import dataclasses
import difflib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError, did_you_mean
from ..core.findings import Finding, brief, counted
from ..core.inputs import Inputs
from ..core.program import Program, require_program
from ..core.types import OBJECT
from .convert import checked_array
from .files import read_file
from .shapes import batched_inputs, count_rows, expected


def read_inputs(program: Program, given: Any) -> Inputs:
    """Inputs from a mapping by name, a list in order, a bare array, a DataFrame or a file's path."""
    require_program(program)
    if not isinstance(given, Inputs):
        given = program.dialect.read_inputs(program, given)
    elif not _suits(program, given):
        return _checked(program, given)
    if isinstance(given, str | os.PathLike):
        given = program.dialect.read_inputs(program, read_file(Path(given)))
    if isinstance(given, Inputs):
        return given
    if _is_pandas(given):
        from .frames import frame_inputs

        return _checked(program, frame_inputs(program, given))
    named, findings = _by_name(program, given)
    named = {name: _opened(program, name, value) for name, value in named.items()}
    if any(map(_is_pandas, named.values())):
        from .frames import aligned_inputs

        loose = aligned_inputs(program, named)
        return _checked(program, dataclasses.replace(loose, findings=(*findings, *loose.findings)))
    return _checked(program, Inputs(named, findings=findings))


def required_inputs(program: Program) -> list[str]:
    return [name for name, type_ in program.inputs.items() if type_.kind != "state" and name not in program.defaults]


def wants(program: Program) -> str:
    listed = brief((f"{name}: {expected(program.types[name])}" for name in required_inputs(program)), 12)
    return f"The program takes {listed or 'no inputs'}."


def _suits(program: Program, inputs: Inputs) -> bool:
    """Whether Inputs, perhaps those of another program's run, can be used as they are."""
    types = program.body.params
    if any(type_.shape is None for type_ in types.values()) and inputs.keys() <= types.keys():
        return True  # Only the dialect that made them can tell.
    if not set(required_inputs(program)) <= inputs.keys() <= types.keys():
        return False
    shapes = {name: np.shape(value) for name, value in inputs.items() if types[name].dtype != OBJECT}
    is_typed = all(types[name].is_float or inputs[name].dtype == types[name].dtype for name in shapes)
    return is_typed and batched_inputs(program, shapes) == inputs.batched


def _is_pandas(given: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(given, pandas.DataFrame | pandas.Series)


def _opened(program: Program, name: str, value: Any) -> Any:
    is_path = isinstance(value, os.PathLike) or (isinstance(value, str) and Path(value).suffix[1:].isalpha())
    return read_file(Path(value)) if is_path and program.types[name].dtype.kind not in "UO" else value


def _by_name(program: Program, given: Any) -> tuple[dict[str, Any], tuple[Finding, ...]]:
    required, names = required_inputs(program), list(program.inputs)
    if given is None:
        return {}, ()
    if isinstance(given, Mapping):
        return _matched(program, given)
    if isinstance(given, list | tuple) and not _is_one_array(program, given):
        if len(given) not in (len(required), len(names)):
            raise InputError(f"The list holds {counted(len(given), 'input')}. {wants(program)}")
        return dict(zip(required if len(given) == len(required) else names, given, strict=True)), ()
    if len(required or names) != 1:
        raise InputError(f"Give the inputs as a dict by name, or as a list in order. {wants(program)}")
    return {(required or names)[0]: given}, ()


def _is_one_array(program: Program, given: list[Any] | tuple[Any, ...]) -> bool:
    """Whether a list is the rows of the only input, and not a list of inputs."""
    required = required_inputs(program)
    if len(required) != 1:
        return False
    shape = program.types[required[0]].shape
    if len(given) not in (1, len(program.inputs)):
        return shape is None or 1 + _depth(given[0] if given else 0) in (len(shape), 1)
    is_named = _is_pandas(given[0]) or isinstance(given[0], str | os.PathLike)
    return not is_named and shape is not None and _depth(given[0]) == len(shape) - 1


def _depth(value: Any) -> int:
    depth = 0
    while isinstance(value, list | tuple) and value and depth < 64:
        depth, value = depth + 1, value[0]
    return depth + int(getattr(value, "ndim", 0))


def _matched(program: Program, given: Mapping[Any, Any]) -> tuple[dict[str, Any], tuple[Finding, ...]]:
    named, extra = {}, []
    for key in given:
        name = program.resolve(key) if isinstance(key, str) and program.knows(key) else None
        if name in program.body.params:
            named[name] = given[key]
        else:
            extra.append(str(key))
    left_out = [name for name in program.inputs if name not in named]
    is_whole = set(required_inputs(program)) <= named.keys()
    for key in extra:
        # An extra key is harmless, unless it was meant for an input that is now left out.
        if not is_whole or difflib.get_close_matches(key, left_out, cutoff=0.8):
            missing = [name for name in required_inputs(program) if name not in named]
            lacks = f", and {brief(missing)} {'is' if len(missing) == 1 else 'are'} missing" if missing else ""
            raise InputError(f"There is no input {key!r}{lacks}.{did_you_mean(key, left_out)} {wants(program)}")
    note = Finding("ignored", None, f"The program has no input for {brief(extra)}, so it is not used.", "note")
    return named, (note,) if extra else ()


def _checked(program: Program, loose: Inputs) -> Inputs:
    if missing := [name for name in required_inputs(program) if name not in loose]:
        raise InputError(f"No value was given for {brief(missing, 8)}. {wants(program)}")
    arrays = {}
    for name, type_ in program.inputs.items():
        if name in loose and type_.kind == "object":
            arrays[name] = loose[name]
        elif name in loose:
            array = checked_array(f"the input {name}", type_, loose[name])
            arrays[name] = array[:, None] if array.ndim == 1 and (type_.shape or ())[1:] == (1,) else array
    shapes = {name: array.shape for name, array in arrays.items() if program.types[name].kind != "object"}
    batched = batched_inputs(program, shapes)
    tables = [name for name, shape in shapes.items() if loose.rows and shape[:1] == (loose.rows,)]
    rows = shapes[batched[0]][0] if batched else count_rows(program, shapes, tables)
    ids = loose.ids if loose.ids is not None and len(loose.ids) == rows else None
    return dataclasses.replace(loose, arrays=arrays, rows=rows, ids=ids, batched=batched)
