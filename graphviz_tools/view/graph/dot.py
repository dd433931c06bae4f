"""A program in Graphviz's DOT language."""

from collections.abc import Iterator, Sequence

from ...analysis.grouping import Group, Item, Outline
from .. import palette
from .faces import Faces
from .text import printable


def to_dot(outline: Outline, faces: Faces, downward: bool) -> str:
    """A node for each input and op, under its own name, and a cluster for each group."""

    def statements(items: Sequence[Item], indent: str) -> Iterator[str]:
        for item in items:
            if isinstance(item, Group):
                yield f"{indent}subgraph {_quoted(f'cluster {item.id}')} {{"
                yield f"{indent}  label={_label(item.title)};"
                yield from statements(item.children, indent + "  ")
                yield f"{indent}}}"
            else:
                face = faces[item]
                title = ("◆ " if face.role == "sub_score" else "") + (faces.name(item) or face.title)
                strong = f', color="{palette.INK}"' if face.role else ""
                yield f"{indent}{_quoted(item)} [label={_label(title, face.caption, face.type)}{strong}];"

    program = outline.program
    edges = dict.fromkeys(
        f"  {_quoted(edge.source)} -> {_quoted(edge.target)}{' [style=dotted]' * (edge.arg == 'after')};"
        for edge in program.edges
        if edge.source in outline.sources and edge.target in outline.sources
    )
    font = 'fontname="Helvetica", fontsize=11'
    lines = [
        f"digraph {_quoted(program.name)} {{",
        f'  graph [rankdir={"TB" if downward else "LR"}, style=rounded, labeljust=l, color="{palette.LINE}", {font}];',
        f'  node [shape=box, style=rounded, color="{palette.LINE}", {font}];',
        f'  edge [color="{palette.WIRE}", arrowsize=0.6];',
        *statements(outline.items, "  "),
        *edges,
        "}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"')


def _quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def _label(*lines: str) -> str:
    """Graphviz reads entities such as `&lt;` in a label."""
    return '"' + "\\n".join(_escaped(line).replace("&", "&amp;") for line in lines if line) + '"'
