"""`graphviz-tools lab`: a ready notebook, or the tutorials, in JupyterLab."""

import argparse
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

from ..core.errors import InputError
from ..tables import read_inputs
from .commands import load_model, loading_options

_PACKAGE = Path(__file__).parents[1]


def open_lab(options: argparse.Namespace) -> int:
    try:
        notebook = copy_tutorials(Path.cwd()) if options.model is None else write_notebook(options, Path.cwd())
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}. Start from another folder.") from None
    print(f"Opening {notebook}", file=sys.stderr)
    return start_jupyter(notebook, options.extra)


def start_jupyter(notebook: Path, extra: list[str]) -> int:
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [sys.executable, "-m", "jupyterlab", str(notebook), *as_root, *extra]
    if os.name == "posix":
        # JupyterLab takes this process's place, so that Ctrl+C and signals reach it alone.
        os.execv(sys.executable, command)
    return subprocess.call(command)


def copy_tutorials(parent: Path) -> Path:
    """Gives the first tutorial. Copies that are there already may hold the user's work, and stay."""
    shipped = next(folder for folder in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks") if folder.is_dir())
    folder = parent / "graphviz-tools-tutorials"
    folder.mkdir(exist_ok=True)
    tutorials = sorted(shipped.glob("*.ipynb"))
    for tutorial in tutorials:
        _write_new(folder / tutorial.name, tutorial.read_bytes())
    return folder / tutorials[0].name


def write_notebook(options: argparse.Namespace, folder: Path) -> Path:
    import nbformat

    # Trying both here puts a mistake in the terminal, before a server starts.
    program = load_model(options.model, options)
    if options.inputs is not None:
        read_inputs(program, options.inputs)
    arguments = "".join(f", {name}={value!r}" for name, value in loading_options(options).items() if value is not None)
    inputs = "" if options.inputs is None else f", {str(options.inputs.absolute())!r}"
    sources = [
        f"import graphviz_tools as gt\n\nprogram = gt.load({str(options.model.absolute())!r}{arguments})\nprogram",
        f"dbg = gt.debug(program{inputs})\ndbg",
        "gt.check(program)",
    ]
    intro = "Choose **Run ▸ Run All Cells**. Then click the graph and press → to step, or ? for all the keys."
    cells = [nbformat.v4.new_markdown_cell(intro), *map(nbformat.v4.new_code_cell, sources)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    content = nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})).encode()
    stem = re.sub(r"[^\w.]+", "_", options.model.absolute().stem)[:60]
    names = (f"debug_{stem}{f'_{number}' * (number > 1)}.ipynb" for number in itertools.count(1))
    return next(folder / name for name in names if _write_new(folder / name, content))


def _write_new(path: Path, content: bytes) -> bool:
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
