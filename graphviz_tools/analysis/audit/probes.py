"""The points that a search tries, likeliest first: from the ends of types, the program's constants, and chance."""

import numpy as np

from ...core.numbers import is_numeric
from ...core.ops import operands_of
from ...core.program import Program
from ...core.types import Array
from .space import KEEP, Feature

_LIKELIEST = (0, 65520, -65520, 256, -1, 1, 16, -16, -256, 1e-4, 1024, 60000, -60000, 1e6, -1e6, 1e-6, 64, -64, 1e-9)
_LADDER = (*(step * 2.0**power for power in range(16) for step in (1, 1.5)), 0.5, 0.1, 0.01, 1e-3, 1e-5, 1e-7, 1e5)
_MOST_CONSTANTS = 24
_MIXTURES = 2048
_FEW_CELLS = 32


def probe_values(program: Program) -> Array:
    operands = (each for op in program.ops.values() for argument in op.args.values() for each in operands_of(argument))
    constants: dict[float, None] = {}
    for operand in filter(program.is_constant, operands):
        if (type_ := program.type_of(operand)).is_float and (type_.cells or 0) <= _FEW_CELLS:
            value = program.small_constant(operand)
            constants |= dict.fromkeys(value.ravel().tolist() if is_numeric(value) else ())
    # The largest are the likeliest to lie beyond a narrow type. Those near the end of fp32 stand for infinity.
    usable = np.array(sorted((each for each in constants if 0 < abs(each) < 1e12), key=abs)[-_MOST_CONSTANTS:])
    near = np.outer([1, -1, 1 - 2**-13, 1 + 2**-13, 2], usable[::-1]).T.ravel()
    # Past 2048 fp16 skips whole numbers, so an id can be taken for its neighbour.
    whole = np.add.outer(usable[(np.abs(usable) >= 2048) & (usable % 1 == 0)], [1, -1]).ravel()
    values = [*_LIKELIEST, *np.outer(_LADDER, [1, -1]).ravel(), *near, *whole]
    return np.array(list(dict.fromkeys(values)), float)


def probe_points(features: list[Feature], values: Array, most: int) -> Array:
    """No edit; all features at each value; each feature alone at each value; and random mixtures."""
    count, rng = len(features), np.random.default_rng(0)
    if not count:
        return np.zeros((1, 0))
    table = np.stack([feature.held(values) for feature in features], axis=1)
    ends = [[end if np.isfinite(end) else KEEP for end in (each.low, each.high)] for each in features]
    held_ends = [
        np.where(np.isinf(pair), KEEP, each.held(np.array(pair))) for each, pair in zip(features, ends, strict=True)
    ]
    missing = np.where([feature.may_be_missing for feature in features], np.nan, KEEP)
    table = np.concatenate([np.transpose(held_ends), table[: len(_LIKELIEST)], [missing], table[len(_LIKELIEST) :]])
    # A feature that stands for a whole input would hide that input's columns.
    has_whole = {feature.input for feature in features if feature.index is None}
    is_outer = np.array([each.index is None or each.input not in has_whole for each in features])
    together = np.where(is_outer, table, KEEP)

    mixtures = _mixtures(table[np.isfinite(table).all(axis=1)], min(_MIXTURES, most // 4) if count > 1 else 0, rng)
    mixtures = np.concatenate([mixtures, _clusters(features, len(mixtures) // 4, rng)])
    room = max(most - len(mixtures), 1)
    together = together[: max(room // 2, 1)]
    alone = np.full((min(max(room - len(together), 0), table.size), count), KEEP)
    numbers = np.arange(len(alone))
    # With too little room for every feature at the likeliest values, each value gets a few features.
    share = min(count, max(len(alone) // len(_LIKELIEST), 1))
    columns = numbers % count
    alone[numbers, columns] = table[np.minimum(numbers // share, len(table) - 1), columns]
    points = np.concatenate([np.full((1, count), KEEP), together, alone, mixtures])
    _, first = np.unique(points.view(np.dtype((np.void, 8 * count))), return_index=True)
    return points[np.sort(first)]


def _mixtures(table: Array, count: int, rng: np.random.Generator) -> Array:
    """Faults that need several features at once. Half keep to modest sizes, and most leave some features alone."""
    width = table.shape[1]
    modest = np.flatnonzero(np.abs(table).max(axis=1) <= 1024)
    picks = rng.integers(len(table), size=(count, width))
    if modest.size:
        picks[::2] = rng.choice(modest, size=picks[::2].shape)
    points = table[picks, np.arange(width)]
    # Some features share one value, as the two sides of a difference or a ratio do.
    shared = rng.random((count, width)) < rng.choice([0, 0, 0.5], (count, 1))
    points = np.where(shared, table[picks[:, :1], np.arange(width)], points)
    density = rng.choice([1, 0.6, min(1, 3 / width)], (count, 1))
    return np.where(rng.random((count, width)) < density, points, KEEP)


def _clusters(features: list[Feature], count: int, rng: np.random.Generator) -> Array:
    """Numbers that are nearly equal and not round, whose differences are mostly rounding."""
    centres = 10 ** rng.uniform(-1, 3, (count, 1))
    points = centres * (1 + 10 ** rng.uniform(-4, -1, (count, 1)) * rng.standard_normal((count, len(features))))
    return np.stack([feature.held(column) for feature, column in zip(features, points.T, strict=True)], axis=1)
