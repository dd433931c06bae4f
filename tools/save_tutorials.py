"""Runs the tutorials and saves them with their outputs, so that GitHub shows their pictures."""

import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

TUTORIALS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def executed(path: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        options = {"record_timing": False, "store_widget_state": False, "timeout": 300}
        return NotebookClient(notebook, resources={"metadata": {"path": folder}}, **options).execute()


def outputs(notebook: nbformat.NotebookNode) -> list[nbformat.NotebookNode]:
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def save(path: Path) -> None:
    notebook = executed(path)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # With no kernel behind it, a widget shows an error. Its picture stands in, and one without any goes.
            cell.outputs = [each for each in cell.outputs if not _is_bare_widget(each)]
    for output in outputs(notebook):
        output.get("data", {}).pop(_WIDGET_VIEW, None)
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, path)


def _is_bare_widget(output: nbformat.NotebookNode) -> bool:
    return output.get("data", {}).keys() == {_WIDGET_VIEW, "text/plain"}


if __name__ == "__main__":
    for tutorial in map(Path, sys.argv[1:]) if sys.argv[1:] else TUTORIALS:
        save(tutorial)
