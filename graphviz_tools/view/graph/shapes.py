"""All that the graph pane is sent. Structure (Scene) is kept apart from what is painted on it (Label, Overlay)."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any, TypedDict

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Face:
    """A closed box's size and text. It has a title line, a caption line and a line for type and value, or fewer."""

    width: int
    height: int
    lines: int
    title: str
    kind: str
    """One of "input", "op", or a group's kind. A group is drawn as a stack that opens."""
    node: str
    """The node whose value it shows."""
    name: str = ""
    """In full, for the tooltip."""
    generic: bool = False
    """The title is an op type rather than a name, so it is drawn faintly."""
    caption: str = ""
    type: str = ""
    count: str = ""
    """How many ops a group holds."""
    role: str = ""
    """"sub_score" draws a diamond and a strong border; "output" a strong border."""


@dataclass(frozen=True, slots=True)
class Box:
    id: str
    face: Face
    x: float
    y: float
    width: float
    height: float
    parent: str | None
    """The open group around it."""
    open: bool
    """It is drawn as a frame around its children."""
    first: int
    last: int
    """The places of its first and last nodes in the program's order, which say whether it is done."""
    stub: str
    """Names, beside the box, the values that reach it without a wire."""

    def to_json(self) -> dict[str, Any]:
        """Without the fields that are empty or false."""
        fields = {name: getattr(part, name) for part in (self.face, self) for name in part.__slots__ if name != "face"}
        return {name: value for name, value in fields.items() if value or type(value) in (int, float)}


@dataclass(frozen=True, slots=True)
class Wire:
    source: str
    target: str
    points: list[Point]
    """Its ends and corners. Each stretch is horizontal or vertical."""
    order: bool
    """It carries no value, but orders the reads and writes of a state. It is dotted."""


@dataclass(frozen=True)
class Scene:
    width: float
    height: float
    downward: bool
    boxes: dict[str, Box]
    """Frames come before their children."""
    wires: list[Wire]


class Label(TypedDict, total=False):
    """What a run adds to a box."""

    value: str
    strip: str
    """A bar for each cell: a digit for its height, "n" for NaN or "i" for inf."""
    flag: str
    """Such as "3 NaN" or "failed"."""
    tone: str
    """Colours the flag and picks its mark: "nan", "inf", "error" or "muted"."""
    spoiled: bool
    """The flag applies to the value that is shown, so that is coloured too."""
    note: str
    """A tag on the lower edge."""
    detail: str
    """A sentence for the tooltip."""


@dataclass(frozen=True, eq=False)
class Overlay:
    """What an analysis paints over the graph, by node. A closed box shows the most that any node in it has."""

    lit: Set[str] | None = None
    """A path. Everything else fades."""
    heat: Mapping[str, float] = field(default_factory=dict)
    """From 0 to 1, such as the size of an error."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """A few words on a box's lower edge."""
