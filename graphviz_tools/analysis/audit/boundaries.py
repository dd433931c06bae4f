"""The exact numbers between which a fault shows, in words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.findings import brief, counted
from ...core.numbers import number_text
from ...core.types import Array, Type
from .faults import Harm, Key
from .space import KEEP, Feature
from .trials import Trials

_FAR_OUT = 2048


class _Edge(NamedTuple):
    """Two neighbouring numbers."""

    inside: float
    outside: float


class _Unfinished(Exception):
    """The budget ran out."""


def boundary(trials: Trials, key: Key, point: Array, reach: float) -> str:
    """Moves the largest feature of `point` both ways, up to `reach`, until the fault ends."""
    features, edited = trials.features, np.flatnonzero(point != KEEP)
    if not (numbers := edited[np.isfinite(point[edited])]).size:
        return f"It needs {brief(features[at].name for at in edited)} to be missing (NaN)." if edited.size else ""
    lead = numbers[np.argmax(np.abs(point[numbers]))]
    feature, value = features[lead], point[lead]
    alike = [at for at in numbers if point[at] == value and _domain(features[at]) == _domain(feature)]
    limits = (feature.everyday if side * (feature.everyday - value) > 0 else side * reach for side in (-1, 1))
    try:
        low, high = (_edge(trials, key, point, alike, float(feature.held(np.array(limit)))) for limit in limits)
    except _Unfinished:
        low = high = None
    # Far out, another overflow takes over, which is no end to the trouble.
    if low and high and key.harm in (Harm.NAN, Harm.ENDS_IN_INF):
        far = max(low, high, key=lambda edge: abs(edge.inside))
        low, high = (None if edge is far and abs(far.inside) >= _FAR_OUT else edge for edge in (low, high))
    subject = " = ".join(features[at].name for at in alike)
    subject = subject if len(alike) < 4 else f"each of {counted(len(alike), 'feature')}"
    held = [f"{features[at].name} = {number_text(point[at], 6)}" for at in edited if at not in alike]
    return f"It happens for {_interval(subject, feature, value, low, high)}{f', with {brief(held, 3)}' * bool(held)}."


def _domain(feature: Feature) -> tuple[object, ...]:
    return feature.type.element, feature.low, feature.high


def _edge(trials: Trials, key: Key, point: Array, moved: list[int], limit: float) -> _Edge | None:
    """Where a fault ends as the features in `moved` go from their value at `point` to `limit`, if it does."""
    number, value_of = _numbering(trials.features[moved[0]].type)
    inside, outside, is_bounded = number(point[moved[0]]), number(limit), False
    while abs(outside - inside) > is_bounded:
        if trials.spent > trials.deadline:
            raise _Unfinished
        parts = trials.fan + is_bounded
        cuts = [inside + (outside - inside) * part // parts for part in range(1, parts + (not is_bounded))]
        cuts = [cut for cut in dict.fromkeys(cuts) if cut != inside and (cut != outside or not is_bounded)]
        points = np.repeat(point[None], len(cuts), axis=0)
        points[:, moved] = np.array([value_of(cut) for cut in cuts])[:, None]
        count = trials.leading(key, points)
        inside = cuts[count - 1] if count else inside
        if count < len(cuts):
            outside, is_bounded = cuts[count], True
    return _Edge(value_of(inside), value_of(outside)) if is_bounded else None


def _numbering(type_: Type) -> tuple[Callable[[float], int], Callable[[int], float]]:
    """To and from whole numbers that count a type's values in order."""
    if not type_.is_float:
        return int, float
    bits = np.dtype(f"u{type_.dtype.itemsize}")

    def number(value: float) -> int:
        return int(np.array(abs(value), type_.dtype).view(bits)) * (-1 if value < 0 else 1)

    def value_of(count: int) -> float:
        return float(np.array(abs(count), bits).view(type_.dtype)) * (-1 if count < 0 else 1)

    return number, value_of


def _interval(subject: str, feature: Feature, value: float, low: _Edge | None, high: _Edge | None) -> str:
    def text(number: float) -> str:
        return number_text(np.asarray(number + 0.0, feature.type.dtype if feature.type.is_float else float))

    def bound(edge: _Edge, sign: str) -> tuple[str, str]:
        """Of two neighbours, the one that is shorter to write."""
        inside, outside = text(edge.inside), text(edge.outside)
        return (f"{sign}=", inside) if len(inside) <= len(outside) else (sign, outside)

    if low and high and low.inside != high.inside:
        return " ".join([*bound(low, "<")[::-1], subject, *bound(high, "<")])
    if bool(low) == bool(high):
        return f"{subject} = {text(value)}"
    return " ".join([subject, *(bound(low, ">") if low else bound(high, "<") if high else ())])
