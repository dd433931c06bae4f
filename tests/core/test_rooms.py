"""The design's rules about which part may know which."""

import ast
import re
from pathlib import Path

import pytest

import graphviz_tools

PACKAGE = Path(graphviz_tools.__file__).parent
MAY_IMPORT = {
    "core": set(),
    "kernels": {"core"},
    "dialects": {"core", "kernels"},
    "tables": {"core"},
    "engine": {"core", "tables"},
    "analysis": {"core", "tables", "engine"},
    "view": {"core", "tables", "engine", "analysis"},
}


def imported_rooms(path):
    package = ("graphviz_tools", *path.relative_to(PACKAGE).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            for alias in node.names:
                parts = (*base, *filter(None, (node.module or "").split(".")), alias.name)
                if parts[0] == "graphviz_tools":
                    yield parts[1]


@pytest.mark.parametrize("room", MAY_IMPORT)
def test_imports_run_one_way(room):
    wrong = {
        (path.name, imported)
        for path in (PACKAGE / room).rglob("*.py")
        for imported in imported_rooms(path)
        if imported not in MAY_IMPORT[room] | {room}
    }
    assert not wrong


@pytest.mark.parametrize("room", ["engine", "analysis", "view"])
def test_no_dialect_is_named_outside_its_folder(room):
    files = [path for path in (PACKAGE / room).rglob("*") if path.suffix in (".py", ".js")]
    assert files
    assert not [
        path.name for path in files if re.search(r"\b(mil|tosa|vespa)\b", path.read_text(encoding="utf-8"), re.I)
    ]
