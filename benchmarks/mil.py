"""Opening MIL: a first open against coremltools, and how the time of each reader grows with the program."""

import compileall
import tempfile
from collections.abc import Iterator
from pathlib import Path

import graphviz_tools as gt

from .harness import Row, in_fresh_process, peak_mb, side_by_side
from .models import transformer

COREML_PYTHON = str(Path(__file__).parent.parent / ".venv-coreml" / "bin" / "python")
_OURS = "import graphviz_tools as gt\ngt.load({path!r})"
# coremltools imports these wherever it finds them, which takes seconds. They are hidden, to race it at its quickest.
_THEIRS = """import sys
sys.modules.update(dict.fromkeys(["torch", "transformers"]))
import coremltools as ct
ct.models.MLModel({path!r}, skip_model_load=True)"""
_THEIRS_WITH_TORCH = "import coremltools as ct\nct.models.MLModel({path!r}, skip_model_load=True)"


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        packages = {ops: transformer(Path(folder, f"{ops}.mlpackage"), ops) for ops in (150, 2000, 20_000)}
        yield from _first_open(packages[150])
        yield _growth("an .mlpackage", packages[2000], packages[20_000])
        yield _growth("model.mil", _as_text(packages[2000]), _as_text(packages[20_000]))


def _first_open(package: Path) -> Iterator[Row]:
    """In one environment, so that both import the same NumPy. Each figure is the median of five new processes."""
    compileall.compile_dir(Path(gt.__file__).parent, quiet=1)  # As pip does for an installed package.
    scripts = [script.format(path=str(package)) for script in (_OURS, _THEIRS_WITH_TORCH, _THEIRS)]
    rounds = [[in_fresh_process(script, COREML_PYTHON) for script in scripts] for _ in range(5)]
    (ours, peak), (with_torch, _), (alone, _) = (sorted(runs)[2] for runs in zip(*rounds, strict=True))
    work = "import and open an .mlpackage the size of MiniLM's graph"
    yield Row(work, "coremltools, with torch installed", ours, with_torch, 1 / 3, peak_mb=peak)
    yield Row(work, "coremltools alone", ours, alone, 1 / 3, peak_mb=peak)


def _growth(form: str, small: Path, large: Path) -> Row:
    ours, base = side_by_side(lambda: gt.load(large), lambda: gt.load(small), repeats=3)
    return Row(f"load {form} of 20,000 ops", "ours at 2,000", ours, base, 12, peak_mb=peak_mb(lambda: gt.load(large)))


def _as_text(package: Path) -> Path:
    """The package's listing as a program of its own, with its weights missing."""
    place = 'BLOBFILE(path = string("@model_path/weights/weight.bin"), offset = uint64(64))'
    path = package.with_suffix(".mil")
    path.write_text(gt.load(package).text.content.replace("BLOBFILE", place), encoding="utf-8")
    return path
