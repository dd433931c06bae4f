"""A drawing as an SVG document."""

from xml.etree import ElementTree

from .. import palette
from .drawing import Drawing, Shape, Words
from .text import FONT_SIZE, printable

_SANS = "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif"
_MONO = "Menlo, Consolas, DejaVu Sans Mono, monospace"


def to_svg(drawing: Drawing) -> str:
    left, top, width, height = (f"{at:g}" for at in (drawing.left, drawing.top, drawing.width, drawing.height))
    frame = {"viewBox": f"{left} {top} {width} {height}", "width": width, "height": height}
    font = {"font-family": _SANS, "font-size": str(FONT_SIZE)}
    root = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg"} | frame | font)
    ElementTree.SubElement(root, "rect", x=left, y=top, width=width, height=height, fill=palette.CANVAS)
    root.extend(_path(part) if isinstance(part, Shape) else _text(part) for part in drawing.parts)
    return ElementTree.tostring(root, encoding="unicode")


def _path(shape: Shape) -> ElementTree.Element:
    start, *rest = (" ".join(f"{round(at, 1):.10g}" for point in step for at in point) for step in shape.steps())
    outline = f"M{start}" + "".join(("Q" if step.count(" ") > 1 else "L") + step for step in rest)
    path = ElementTree.Element("path", d=outline, fill=shape.fill, stroke=shape.stroke)
    if shape.width != 1:
        path.set("stroke-width", str(shape.width))
    if shape.dashed:
        path.set("stroke-dasharray", "3 2.5")
    return path


def _text(words: Words) -> ElementTree.Element:
    text = ElementTree.Element("text", x=f"{words.x:.1f}", y=f"{words.y:.1f}", fill=words.colour)
    text.text = printable(words.text)
    # The viewer's font is not known here, so each text is told its width.
    if words.text:
        text.attrib |= {"textLength": f"{words.room:.1f}", "lengthAdjust": "spacingAndGlyphs"}
    if words.mono:
        text.set("font-family", _MONO)
    if words.bold:
        text.set("font-weight", "600")
    if words.right:
        text.set("text-anchor", "end")
    return text
