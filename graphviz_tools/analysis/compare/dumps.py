"""Reads the values that a device or a back end dumped."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.program import Program
from ...tables.files import read_file


def read_dump(program: Program, given: Any) -> dict[str, Any]:
    """Values by name, from a mapping, a table's columns, a file, or a folder of .npy files."""
    if isinstance(given, str | os.PathLike):
        given = _read_path(program, Path(given).expanduser())
    if not isinstance(given, Mapping) and not hasattr(given, "columns"):
        raise InputError(
            f"A trace cannot be compared with {type(given).__name__}. Give another trace (from gt.run), a mapping "
            "from names to values, the path of an .npz file or of a folder of .npy files, or a torch module."
        )
    return {str(name): plain_value(value) for name, value in given.items()}


def plain_value(value: Any) -> Any:
    """A torch tensor or a table's column as an array. Anything else stays as it is."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        # torch cannot hand over bfloat16 or fp8, which NumPy knows by the same names through ml_dtypes.
        if tensor.is_floating_point() and tensor.element_size() < 4:
            return tensor.float().numpy().astype(str(tensor.dtype).removeprefix("torch."))
        return tensor.numpy()
    return np.asarray(value) if hasattr(value, "to_numpy") else value


def _read_path(program: Program, path: Path) -> Any:
    if not path.exists():
        raise InputError(f"There is no dump {path}. The current folder is {Path.cwd()}.")
    if (own := program.dialect.read_dump(program, path)) is not None:
        return own
    if path.is_dir():
        if not (files := sorted(path.glob("*.npy"))):
            raise InputError(f"The folder {path} has no .npy files. Save each value as <its name>.npy.")
        return {file.stem: read_file(file) for file in files}
    content = read_file(path)
    if isinstance(content, list):
        return {f"arr_{index}": array for index, array in enumerate(content)}
    return {path.stem: content} if isinstance(content, np.ndarray) else content
