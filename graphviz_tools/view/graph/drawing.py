"""A scene as rectangles, paths and texts, for the pictures that are drawn without a browser."""

import math
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import palette
from ..grids import cut_end
from .faces import GAP, ICON_WIDTH, PADDING
from .layout import STUB_GAP
from .shapes import Box, Label, Point, Scene, Wire
from .text import MONO_WIDTH, text_width

_MARGIN = 14
_RADIUS = 5
_BASELINES = {1: (18, 18, 18), 2: (14, 14, 28), 3: (12, 24, 36)}
_TONES = {"nan": palette.NAN, "error": palette.NAN, "inf": palette.WARNING, "warning": palette.WARNING}
_TINTS = {palette.NAN: palette.NAN_TINT, palette.WARNING: palette.WARNING_TINT}
_MARKS = {palette.NAN: "✕ ", palette.WARNING: "▲ "}


class Shape(NamedTuple):
    """A line through `points`, with its corners rounded. One with a fill is closed."""

    points: list[Point]
    stroke: str = "none"
    fill: str = "none"
    width: float = 1
    dashed: bool = False
    radius: float = _RADIUS

    def steps(self) -> Iterator[tuple[Point, ...]]:
        """Its start, and then each stretch: one point for a line, and two for a quadratic curve."""
        points = self.points
        if self.fill != "none":
            middle = ((points[0][0] + points[-1][0]) / 2, (points[0][1] + points[-1][1]) / 2)
            points = [middle, *points, middle]
        yield (points[0],)
        for before, corner, after in zip(points, points[1:], points[2:], strict=False):
            radius = min(self.radius, math.dist(before, corner) / 2, math.dist(corner, after) / 2)
            yield (_towards(corner, before, radius),)
            if radius:
                yield corner, _towards(corner, after, radius)
        yield (points[-1],)


class Words(NamedTuple):
    x: float
    y: float
    text: str
    room: float
    """It is squeezed to this width if the font is wider."""
    colour: str = palette.INK
    mono: bool = False
    bold: bool = False
    right: bool = False


@dataclass(frozen=True)
class Drawing:
    left: float
    top: float
    width: float
    height: float
    parts: list[Shape | Words]
    """From back to front."""


def draw(
    scene: Scene,
    labels: Mapping[str, Label],
    marks: Mapping[str, tuple[str, str]],
    pending: Container[str],
    overlay: Mapping[str, Any],
) -> Drawing:
    lit = set(overlay.get("lit") or ())
    parts: list[Shape | Words] = []
    frames = [box for box in scene.boxes.values() if box.open]
    parts += [Shape(_corners(box.x, box.y, box.width, box.height), palette.LINE, palette.CANVAS) for box in frames]
    for wire in sorted(
        scene.wires, key=lambda wire: (wire.source in lit and wire.target in lit, wire.target not in pending)
    ):
        parts += _wire(wire, wire.target in pending, wire.source in lit and wire.target in lit)
    for box in scene.boxes.values():
        if box.open:
            parts += _heading(box, palette.INK, box.width, 18)
            continue
        tone = _TONES.get(
            marks.get(box.id, ("",))[0], palette.WARNING if overlay.get("heat", {}).get(box.id, 0) > 0.5 else ""
        )
        parts += _body(box, box.id in pending, tone or (palette.ACCENT if box.id in lit else ""))
        if tone:
            parts += _corner_mark(box, tone)
        parts += _texts(box, labels.get(box.id, {}), box.id in pending)
    return Drawing(-_MARGIN, -_MARGIN, scene.width + 2 * _MARGIN, scene.height + 2 * _MARGIN, parts)


def _wire(wire: Wire, is_pending: bool, is_lit: bool) -> Iterator[Shape]:
    colour = palette.ACCENT if is_lit else palette.WIRE
    *start, tip = wire.points
    base = _towards(tip, start[-1], 6)
    side = ((base[1] - tip[1]) / 2, (tip[0] - base[0]) / 2)
    yield Shape([*start, base], colour, width=2 if is_lit else 1, dashed=is_pending or wire.order)
    head = [tip, (base[0] + side[0], base[1] + side[1]), (base[0] - side[0], base[1] - side[1])]
    yield Shape(head, fill=colour, radius=0)


def _body(box: Box, is_pending: bool, tone: str) -> Iterator[Shape | Words]:
    stroke = tone or (palette.MUTED if box.face.role else palette.WIRE if is_pending else palette.LINE)
    fill = _TINTS.get(tone, palette.CANVAS if is_pending else palette.PAPER)
    if box.face.count:
        yield Shape(_corners(box.x + 3, box.y + 3, box.width, box.height), palette.LINE, palette.PAPER)
    yield Shape(_corners(box.x, box.y, box.width, box.height), stroke, fill, 1.4 if tone else 1, is_pending)
    if box.stub:
        width, middle = text_width(box.stub) + 2 * PADDING, box.y + box.height / 2
        left = box.x - STUB_GAP - width
        yield from _wire(Wire("", "", [(left + width, middle), (box.x, middle)], False), False, False)
        yield Shape(_corners(left, middle - 9, width, 18), palette.LINE, palette.CANVAS, radius=9)
        yield Words(left + PADDING, middle + 4, box.stub, width - 2 * PADDING, palette.MUTED)


def _corner_mark(box: Box, tone: str) -> Iterator[Shape | Words]:
    yield Shape(_corners(box.x - 8, box.y - 8, 14, 14), tone, palette.PAPER, radius=7)
    yield Words(box.x - 5, box.y + 2, _MARKS[tone].strip(), 8, tone)


def _heading(box: Box, colour: str, room: float, baseline: float) -> Iterator[Words]:
    face, x, y = box.face, box.x + PADDING, box.y + baseline
    for icon in ["▾" if box.open else "▸"] * bool(face.count) + ["◆"] * (face.role == "sub_score"):
        yield Words(x, y, icon, ICON_WIDTH - 2, colour)
        x += ICON_WIDTH
    yield Words(x, y, face.title, min(text_width(face.title), room), colour, bold=not face.generic)
    if face.count:
        yield Words(x + text_width(face.title) + GAP, y, face.count, text_width(face.count), palette.MUTED)


def _texts(box: Box, label: Label, is_pending: bool) -> Iterator[Shape | Words]:
    face = box.face
    left, right = box.x + PADDING, box.x + box.width - PADDING
    top, middle, bottom = (box.y + baseline for baseline in _BASELINES[face.lines])
    colour = palette.MUTED if is_pending else palette.INK
    heading = list(_heading(box, palette.MUTED if face.generic else colour, right - left, top - box.y))
    yield from heading
    after_heading = heading[-1].x + heading[-1].room + GAP
    tone = _TONES.get(label.get("tone", ""), palette.MUTED)
    flag = _MARKS.get(tone, "") + label["flag"] if "flag" in label else ""
    start, end = (left, right - (text_width(flag) + GAP) * bool(flag)) if face.lines == 3 else (after_heading, right)
    if face.caption and end - start > 3 * MONO_WIDTH:
        caption = cut_end(face.caption, round((end - start) / MONO_WIDTH))
        yield Words(start, middle, caption, MONO_WIDTH * len(caption), colour, mono=True)
    if face.type:
        yield Words(left, bottom, face.type, text_width(face.type), palette.MUTED)
    room = right - (after_heading if face.lines == 1 else left + text_width(face.type) + GAP)
    if flag:
        y, room_for_flag = (middle, right - left) if face.lines == 3 else (bottom, room)
        yield Words(right, y, flag, min(text_width(flag), room_for_flag), tone, right=True)
    if flag and face.lines < 3:
        return
    if value := label.get("value"):
        value_colour = tone if label.get("spoiled") else palette.INK
        yield Words(right, bottom, value, min(MONO_WIDTH * len(value), room), value_colour, mono=True, right=True)
    strip = label.get("strip", "")
    for index, bar in enumerate(strip):
        pitch = min(4, room / len(strip))
        height = 1 + int(bar) if bar.isdigit() else 10
        fill = {"n": palette.NAN, "i": palette.WARNING}.get(bar, palette.WIRE)
        yield Shape(
            _corners(right - pitch * (len(strip) - index), bottom - height, 0.75 * pitch, height), fill=fill, radius=0
        )


def _corners(x: float, y: float, width: float, height: float) -> list[Point]:
    return [(x + width, y), (x + width, y + height), (x, y + height), (x, y)]


def _towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / (math.dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share
