"""A run as plain data, from which a report answers what the kernel would. The most useful parts get room first."""

import json
import math
from collections.abc import Generator, Iterable, Iterator
from typing import Any, TypeVar

from ..analysis.scores import candidate_count
from ..core.errors import Error
from ..core.findings import brief, counted
from .graph import GraphModel
from .panels import blocks, findings, outline, table, tensor, value
from .panels.columns import columns
from .panels.listing import Listing
from .registry import QUERIES, RECORDED
from .session import Session

FORMAT = 1

T = TypeVar("T")
Work = Generator[None, None, T]
"""Yields wherever it can pause."""
Descriptions = dict[tuple[str, int], dict[str, Any]]
"""By a value's name and position."""

_FRAME_BYTES = 300
_MOST_TABLE_ROWS = 5000
_MOST_VALUES = 4000
"""More candidates get their values recorded while the count of all values stays below this."""
_MOST_OPENED_OPS = 6000
_MOST_FORMULAS = 1000
_REMARK_BYTES = 2000


def to_json(data: Any) -> str:
    """ASCII that can stand inside a script element."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


class Recorder:
    """It moves the session's cursor, so give it a session of its own, whose run has finished."""

    def __init__(self, session: Session, room: int) -> None:
        self._session, self._room = session, room - _REMARK_BYTES
        self._end = len(session.stepper.execution.record.steps)
        stride = math.ceil(self._end * _FRAME_BYTES * 4 / max(room, 1)) or 1
        self._positions = [*range(0, self._end, stride), self._end]
        self._left_out = [] if stride == 1 else [f"all but one in {stride:,} steps"]
        self._left_out += ["the formulas of ops other than sub-scores and outputs"] * (self._end > _MOST_FORMULAS)
        self._graphs = [session.graph]

    def record(self) -> Work[dict[str, Any]]:
        session, opening = self._session, self._session.stepper.position
        session.stepper.position = self._end
        traits = session.traits()
        record: dict[str, Any] = {
            "format": FORMAT,
            "opening": opening,
            "edited": brief(session.program.shown[name] for name in session.trace.execution.settings.overrides),
            "traits": {name: data for name, data in traits.items() if name != "scene"},
            "answers": {kind: QUERIES[kind](session) for kind in sorted(RECORDED)},
            "frames": _changes(map(self._frame, self._positions)),
            "scenes": [self._scene(session.graph)],
        }
        self._room -= len(to_json(record)) + 200
        record["table"] = self._table()
        yield
        record["listing"] = self._listing()
        record["search"] = self._some(outline.search_index(session), len(session.program.order), "searchable op", 8)
        if (opened := self._opened_scene()) is not None:
            record["scenes"].append(opened)
        record["rows"] = yield from self._rows()
        record["leftOut"] = [*self._left_out, "the cells of tensors, beyond their statistics and histograms"]
        return record

    def _fits(self, data: Any) -> bool:
        size = len(to_json(data)) + 1
        fits = size <= self._room
        self._room -= size if fits else 0
        return fits

    def _some(self, items: Iterable[T], count: int, noun: str, share: int) -> list[T]:
        """The first of `count` items, within one `share`th of the room that is left."""
        kept: list[T] = []
        floor = self._room - self._room // share
        for item in items:
            if self._room <= floor or not self._fits(item):
                break
            kept.append(item)
        if len(kept) < count:
            self._left_out.append(f"{count - len(kept):,} of {counted(count, noun)}")
        return kept

    def _frame(self, position: int) -> dict[str, Any]:
        session = self._session
        session.stepper.position = position
        return {
            "position": position,
            "current": session.current,
            "slot": outline.cursor_slot(session),
            "block": blocks.block(session),
            "place": session.part(Listing).place(session.current),
        }

    def _scene(self, graph: GraphModel) -> dict[str, Any]:
        session, stepper = self._session, self._session.stepper
        known = findings.known(session)

        def paint(position: int) -> dict[str, Any]:
            stepper.position = position
            state = graph.state(stepper, session.row, None, None, None, [f for f in known if known[f] <= position])
            own = {key: data for key, data in state.items() if key not in ("labels", "epoch", "row")}
            return own | {"passes": stepper.op is not None and graph.passes(stepper.op)}

        hidden = {node: box for node in session.program.ops if (box := graph.closed_box(node))}
        return {"scene": graph.scene(), "frames": _changes(map(paint, self._positions)), "hidden": hidden}

    def _opened_scene(self) -> dict[str, Any] | None:
        """The graph with every box open, where that is another picture."""
        graph = GraphModel(self._session.program, self._session.inputs.features)
        if not graph.open_all():
            return None
        scene = self._scene(graph) if len(self._positions) <= _MOST_OPENED_OPS else None
        if scene is None or len(to_json(scene)) > self._room // 3 or not self._fits(scene):
            self._left_out.append("the insides of the graph's closed boxes")
            return None
        self._graphs.append(graph)
        return scene

    def _table(self) -> list[dict[str, Any]]:
        session = self._session
        session.stepper.position = self._end
        shown = columns(session)
        rows = (
            # As text, since JSON has no NaN or inf.
            row | {"numbers": ["" if each.numbers is None else str(each.numbers[row["row"]]) for each in shown]}
            for row in table.rows(session, 0, _MOST_TABLE_ROWS)["rows"]
        )
        return self._some(rows, candidate_count(session.trace), "table row", 3)

    def _listing(self) -> list[dict[str, Any]]:
        listing = self._session.part(Listing)
        return self._some(map(listing.row, range(len(listing.starts))), len(listing.starts), "program line", 4)

    def _rows(self) -> Work[dict[int, dict[str, Any]]]:
        """For the chosen candidate and then others, each value and each box's label, at each step that changes it."""
        session, count = self._session, self._session.inputs.rows or 1
        wanted = list(dict.fromkeys([session.row, *range(min(count, _MOST_VALUES))]))
        rows: dict[int, dict[str, Any]] = {}
        first: Descriptions = {}
        for row in wanted[: _MOST_VALUES // len(self._positions) or 1]:
            session.row = row
            recorded, is_whole = yield from self._row(first)
            if is_whole or not rows:
                rows[row] = recorded
            if not is_whole:
                self._left_out += ["the values of some ops"] if row == wanted[0] else []
                break
        if len(rows) < count:
            self._left_out.append(f"the values inside the graph for {count - len(rows):,} of {counted(count, 'row')}")
        return rows

    def _row(self, first: Descriptions) -> Work[tuple[dict[str, Any], bool]]:
        """The chosen candidate's record, and whether all of it had room."""
        name = self._session.inputs.row_name(self._session.row)
        recorded: dict[str, Any] = {"name": name, "values": [], "labels": []}
        self._room -= len(to_json({self._session.row: recorded}))
        for kind, entry in self._entries(first):
            if not self._fits(entry):
                return recorded, False
            recorded[kind].append(entry)
            yield
        return recorded, True

    def _entries(self, first: Descriptions) -> Iterator[tuple[str, list[Any]]]:
        """`first` holds the first candidate's descriptions. Those of the others are only what differs from them."""
        session, program = self._session, self._session.program
        steps = session.stepper.execution.record.steps
        places = [(0, name) for name in program.inputs]
        places += [(at, name) for at in self._positions[1:] for name in steps[at - 1].results or [steps[at - 1].name]]
        places += [(0, name) for name in program.types if name in program.constants and not first]
        scenes = [graph.scene()["boxes"] for graph in self._graphs]
        boxes = [{box["node"]: box["id"] for box in scene if not box.get("open")} for scene in scenes]
        for position, name in places:
            session.stepper.position = position
            described = self._described(name, first.get((name, position)))
            first.setdefault((name, position), described)
            yield "values", [name, position, described]
            for scene, (graph, box_of) in enumerate(zip(self._graphs, boxes, strict=True)):
                shown = [box_of[name]] if name in box_of else []
                for box, label in graph.labels(session.trace, session.row, shown).items():
                    yield "labels", [f"{scene} {box}", position, label]

    def _described(self, name: str, first: dict[str, Any] | None) -> dict[str, Any]:
        session = self._session
        described = value.describe(session, name, self._end <= _MOST_FORMULAS or name in session.program.watched)
        described["place"] = session.part(Listing).place(described["node"])
        try:
            if described["readable"] and name not in session.program.constants:
                summary = described["summary"] = described["summary"] or tensor.summary(session, name)
                if summary["labelled"]:
                    described["page"] = tensor.page(session, name, [0] * len(summary["shape"]), summary["plane"])
        except Error as error:
            described["failure"] = {"message": str(error), "root": None}
        return described if first is None else _changes([first, described])[1]


def _changes(frames: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each frame with only the keys that differ from the frame before."""
    changes: list[dict[str, Any]] = []
    last: dict[str, Any] = {}
    for frame in frames:
        changes.append({key: data for key, data in frame.items() if key not in last or last[key] != data})
        last = frame
    return changes
