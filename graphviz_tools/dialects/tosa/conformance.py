"""Tests as Arm's tools keep them: a folder whose desc.json names a graph, its inputs and its results."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import Error, InputError, LoadError
from ...core.limits import limits
from ...core.numbers import widen
from ...core.program import Program
from ...core.types import DTYPES, Array, Type
from .details import details_of
from .recognition import DESCRIPTOR

# Arm's examples keep their inputs in the folder above.
_LEVELS_UP = 1
_RUNNER_SUFFIX = ".tosa_tools.runner.tosa_refmodel_sut_run.npy"


@dataclass(frozen=True)
class Test:
    path: Path
    fields: Mapping[str, Any]
    error: type[Error]

    @classmethod
    def at(cls, path: Path, error: type[Error] = LoadError) -> "Test":
        path = path / DESCRIPTOR if path.is_dir() else path
        fields = _read_json(path, error)
        if not isinstance(fields, dict):
            raise error(f"{path} must be an object with tosa_file, ifm_name, ifm_file, ofm_name and ofm_file.")
        return cls(path, fields, error)

    def model(self) -> Path:
        if (found := self._find(str(self.fields.get("tosa_file")))) is None:
            raise self.error(f"{self.path} names the graph {self.fields.get('tosa_file')!r}, which is not beside it.")
        return found

    def inputs(self, program: Program) -> dict[str, Array]:
        files = self._files("ifm_name", "ifm_file")
        if missing := [file for file in files.values() if self._find(file) is None]:
            raise self.error(
                f"{self.path} names the input file {missing[0]!r}, which is not there. "
                "If the test makes its data lazily, run Arm's reference model on it once."
            )
        return self._arrays(program, files)

    def results(self, program: Program) -> dict[str, Array]:
        """What a run left in the folder, or else the results that the test expects."""
        written = self._files("ofm_name", "ofm_file")
        by_runner = {name: file.removesuffix(".npy") + _RUNNER_SUFFIX for name, file in written.items()}
        found: dict[str, Array] = {}
        for files in (self._files("ofm_name", "expected_result_file"), by_runner, written):
            found |= self._arrays(program, files)
        return found

    def _files(self, names: str, files: str) -> dict[str, str]:
        lists = [self.fields.get(key, []) for key in (names, files)]
        if not all(isinstance(each, list) for each in lists):
            raise self.error(f"In {self.path}, {names} and {files} must be lists.")
        return {str(name): str(file) for name, file in zip(*lists, strict=False)}

    def _find(self, name: str) -> Path | None:
        """A conformance test names binary files, and ships them as JSON."""
        folder = self.path.resolve().parent
        try:
            path = (folder / name).resolve()
            if not path.is_relative_to(folder.joinpath(*[".."] * _LEVELS_UP).resolve()):
                raise self.error(f"{self.path} names {name!r}, which lies outside the test's folders.")
            return next((each for each in (path, path.with_suffix(".json")) if each.is_file()), None)
        except (ValueError, OSError):
            return None

    def _arrays(self, program: Program, files: Mapping[str, str]) -> dict[str, Array]:
        paths = {value_name(program, name): self._find(file) for name, file in files.items()}
        return {name: read_array(path, program.types.get(name)) for name, path in paths.items() if path}


def value_name(program: Program, name: str) -> str:
    name = details_of(program).tensor_names.get(name, name)
    return program.resolve(name) if program.knows(name) else name


def _is_test(path: Path) -> bool:
    return path.name == DESCRIPTOR or (path / DESCRIPTOR).is_file()


def read_inputs(program: Program, given: Any) -> Any:
    """A test's folder as inputs by name, and inputs under their tensor names as MLIR's arguments."""
    given = details_of(program).test if given is None else given
    if isinstance(given, str | Path) and _is_test(Path(given)):
        return Test.at(Path(given), InputError).inputs(program)
    if isinstance(given, Mapping):
        names = {key: value_name(program, key) if isinstance(key, str) else key for key in given}
        return {name: _reinterpreted(given[key], program.types.get(name)) for key, name in names.items()}
    return given


def read_dump(program: Program, path: Path) -> dict[str, Array] | None:
    """A test's results, and any other .npy file in its folder that is named after a value."""
    folder = path.parent if path.name == DESCRIPTOR else path
    files = {value_name(program, file.stem): file for file in sorted(folder.glob("*.npy"))} if folder.is_dir() else {}
    if not _is_test(path):
        return {name: read_array(file, program.types.get(name)) for name, file in files.items()} or None
    values = {name: read_array(file, program.types[name]) for name, file in files.items() if name in program.producers}
    if not (values := values | Test.at(path, InputError).results(program)):
        raise InputError(f"{folder} has none of the result files that its {DESCRIPTOR} names. Run the test first.")
    return values


def _read_json(path: Path, error: type[Error]) -> Any:
    try:
        limits.check("text_bytes", path.stat().st_size, f"The size of {path.name} in bytes", error)
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as cause:
        raise error(f"{path} cannot be read as JSON: {cause}") from None


def read_array(path: Path, type_: Type | None) -> Array:
    try:
        if path.suffix == ".json":
            document = _read_json(path, InputError)
            array = np.array(document["data"])
            array = array.astype(np.uint8) if document.get("type") == "uint8" else array
        else:
            limits.check("file_bytes", path.stat().st_size, f"The size of {path.name} in bytes", InputError)
            array = np.array(np.load(path, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, KeyError, TypeError, EOFError) as cause:
        raise InputError(f"{path} cannot be read as an array: {cause}") from None
    return np.asarray(_reinterpreted(array, type_))


def _reinterpreted(value: Any, type_: Type | None) -> Any:
    """Arm's tools save bf16 and fp8 as raw bytes, and a tensor of rank 0 with shape [1]."""
    if type_ is None or not isinstance(value, np.ndarray):
        return value
    is_opaque = value.dtype.type is np.void and type_.element in DTYPES
    if (
        is_opaque or (value.dtype == np.uint8 and type_.element == "fp8e5m2")
    ) and value.itemsize == type_.dtype.itemsize:
        value = value.view(type_.dtype)
    return value.reshape(()) if type_.shape == () and value.shape == (1,) else value


def write_test(
    folder: Path, model: str, inputs: Sequence[tuple[str, Array]], results: Sequence[tuple[str, Array]]
) -> None:
    """Save arrays by tensor name, with the desc.json that ties them to the graph in the file `model`."""
    for name, array in (*inputs, *results):
        is_raw = array.dtype.name.startswith(("bfloat", "float8"))
        raw = np.uint8 if array.dtype == DTYPES["fp8e5m2"] else f"V{array.itemsize}"
        np.save(
            folder / f"{name}.npy", array.view(raw) if is_raw else widen(array) if array.dtype.kind == "V" else array
        )
    fields = {
        "version": "1.0",
        "tosa_file": model,
        "ifm_name": [name for name, _ in inputs],
        "ifm_file": [f"{name}.npy" for name, _ in inputs],
        "ofm_name": [name for name, _ in results],
        "ofm_file": [f"actual_{index}.npy" for index in range(len(results))],
        "expected_result_file": [f"{name}.npy" for name, _ in results],
        "expected_failure": False,
    }
    (folder / DESCRIPTOR).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
