"""Installs the project in a clean environment, and uses it there from outside the checkout."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]

USE = """
import pathlib, sys
import graphviz_tools as gt
from graphviz_tools.cli.lab import copy_tutorials

assert pathlib.Path(gt.__file__).resolve().is_relative_to(pathlib.Path(sys.prefix).resolve()), gt.__file__
assert all(getattr(gt, name) for name in gt.__all__)
for model, inputs in [
    (gt.examples.ranker, gt.examples.ranker_candidates),
    (gt.examples.tosa_ranker, gt.examples.tosa_candidates),
]:
    dbg = gt.debug(model, inputs)
    dbg.run()
    assert gt.scores(dbg.trace)["rank"].min() == 1
gt.export(dbg.trace, "report.html")
copy_tutorials(pathlib.Path.cwd())
"""


def call(*command: object, cwd: Path) -> None:
    subprocess.run([str(part) for part in command], cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def install(python: str, source: str, folder: Path) -> Path:
    """Gives the new environment's folder of programs."""
    call(python, "-m", "venv", "env", cwd=folder)
    programs = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    pip = (programs / "python", "-m", "pip", "--quiet", "--disable-pip-version-check")
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", PROJECT, cwd=folder)
    target = next(folder.glob("*.whl")) if source == "wheel" else f"git+{PROJECT.as_uri()}"
    call(*pip, "install", target, cwd=folder)
    return programs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the interpreter to make the environment with")
    parser.add_argument("--source", choices=["wheel", "git"], default="wheel")
    parser.add_argument("--tutorials", default="01_*", metavar="GLOB", help="those to run; default: the first")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = install(options.python, options.source, folder)
        call(programs / "python", "-c", USE, cwd=folder)
        call(programs / "graphviz-tools", "--version", cwd=folder)
        tutorials = sorted((folder / "graphviz-tools-tutorials").glob(options.tutorials))
        call(programs / "jupyter-execute", *tutorials, cwd=folder)
    print(f"Installed from {options.source}; the examples, the widget and {len(tutorials)} of the tutorials ran.")


if __name__ == "__main__":
    main()
