"""Joins the files under static/ into the one module and one stylesheet that anywidget and reports need."""

import functools
import graphlib
import re
from pathlib import Path

STATIC = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import\s+(?:(\{[^}]*\})\s+from\s+)?"(\.[^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export\s+(?=(?:async\s+)?(?:function|const|class)\s+(\w+))", re.MULTILINE)
_DOC_COMMENT = re.compile(r"^[ \t]*/\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)


@functools.cache
def module(entry: Path) -> str:
    """`entry` and all that it imports as one ES module. Each imported file keeps a scope of its own."""
    sources: dict[Path, str] = {}
    imports: dict[Path, list[Path]] = {}
    waiting = [entry.resolve()]
    while waiting:
        path = waiting.pop(0)
        if path not in sources:
            sources[path] = _DOC_COMMENT.sub("", path.read_text(encoding="utf-8"))
            imports[path] = [_target(path, found) for found in _IMPORT.finditer(sources[path])]
            waiting += imports[path]
    order = list(graphlib.TopologicalSorter(imports).static_order())
    scopes = {path: f"module{index}" for index, path in enumerate(order)}

    def linked(path: Path) -> str:
        def binding(found: re.Match[str]) -> str:
            return f"const {found[1].replace(' as ', ': ')} = {scopes[_target(path, found)]};" if found[1] else ""

        return _IMPORT.sub(binding, sources[path])

    def scoped(path: Path) -> str:
        exported = ", ".join(_EXPORT.findall(sources[path]))
        return f"const {scopes[path]} = (() => {{\n{_EXPORT.sub('', linked(path))}return {{ {exported} }};\n}})();\n"

    return "".join([*map(scoped, order[:-1]), linked(order[-1])])


@functools.cache
def stylesheet() -> str:
    """Every stylesheet, the shared ones first so that a panel's rules win."""
    paths = sorted(STATIC.rglob("*.css"), key=lambda path: (len(path.parts), path.name != "theme.css", path))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _target(importer: Path, found: re.Match[str]) -> Path:
    return (importer.parent / found[2]).resolve()
