"""Reading images at computed positions."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ....core.errors import EvalError
from ....core.families import Family, Masks, unbroadcast
from ....core.limits import limits
from ....core.sites import Call
from ....core.types import Array
from ....kernels.resizing import Points, sample, sampled_cells
from .operands import Matrix, Number, Rank4, Scalar, Vector, Word
from .resizing import positions
from .table import at_least, first_cell, is_from, one_of, op, showing, single


def _mirrored(cells: Array, period: int, turn: int) -> Array:
    within = cells % max(period, 1)
    return np.asarray(np.minimum(within, turn - within))


_PADDING: dict[str, Callable[[Array, int], Array]] = {
    "constant": lambda cells, size: cells,
    "border": lambda cells, size: cells.clip(0, size - 1),
    "reflection": lambda cells, size: _mirrored(cells, 2 * size - 2, 2 * size - 2),
    "symmetric": lambda cells, size: _mirrored(cells, 2 * size, 2 * size - 1),
}
_COORDINATE_MODES = ("unnormalized", "normalized_minus_one_to_one", "normalized_zero_to_one")
_BOX_MODES = ("CORNERS_HEIGHT_FIRST", "CORNERS_WIDTH_FIRST", "CENTER_SIZE_HEIGHT_FIRST", "CENTER_SIZE_WIDTH_FIRST")
# How far past the image's edge rounding may put a box's corner, in cells.
_EDGE_SLACK = 1e-4


@dataclass(frozen=True)
class Sampling(Family):
    """A result cell depends on the cells around its point, and on the entry of `placed_by` that gave that point."""

    name = "resizing"
    exact = True

    points: Callable[[Call], Points] = field(kw_only=True)
    placed_by: tuple[str, ...] = field(kw_only=True)

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        with np.errstate(all="ignore"):
            masks = super().depends(call, cells) | {"x": sampled_cells(call["x"].shape, self.points(call), cells)}
        for param in call.args.keys() & self.placed_by:
            shape = call[param].shape
            if param == "coordinates":
                used = np.expand_dims(cells.any(1), -1)
            else:
                used = np.reshape(cells.any(tuple(range(1, cells.ndim))), (-1, *[1] * (len(shape) - 1)))
            masks[param] = unbroadcast(np.broadcast_to(used, (len(cells), *shape[1:])), shape)
        return masks


def _points_at(call: Call, coordinates: Array) -> Points:
    """`coordinates` is [image, row, column, (x, y)]."""
    x = call["x"]
    if coordinates.shape[-1] != 2 or len(coordinates) not in (1, len(x)):
        raise EvalError(f"Each of the {len(x)} images of x needs (x, y) pairs, but they are {list(coordinates.shape)}.")
    limits.check_shape([*x.shape[:2], *coordinates.shape[1:3]])
    at, sizes = coordinates.astype(np.float64), np.array([x.shape[3], x.shape[2]])
    if (mode := one_of(call["coordinates_mode"], _COORDINATE_MODES, "coordinates_mode")) != "unnormalized":
        share = (at + 1) / 2 if mode == "normalized_minus_one_to_one" else at
        at = share * (sizes - 1) if call["align_corners"] else share * sizes - 0.5
    rows, columns, cell = at[..., 1], at[..., 0], _PADDING[one_of(call["padding_mode"], _PADDING, "padding_mode")]
    if one_of(call["sampling_mode"], ("bilinear", "nearest"), "sampling_mode") == "nearest":
        # A point is mirrored into the image before it is rounded, which decides the side that a tie falls to.
        rows, columns = cell(rows, x.shape[2]).round(), cell(columns, x.shape[3]).round()
    return Points(np.arange(len(x))[:, None, None], rows, columns, cell)


def _given_points(call: Call) -> Points:
    return _points_at(call, call["coordinates"])


@op("resample", Sampling(showing("x", "coordinates"), points=_given_points, placed_by=("coordinates",)))
def resample(
    call: Call,
    x: Rank4,
    coordinates: Rank4,
    sampling_mode: Word,
    padding_mode: Word,
    padding_value: Scalar,
    coordinates_mode: Word,
    align_corners: Scalar,
) -> Array:
    return sample(x, _given_points(call), single(padding_value))


def _affine_points(call: Call) -> Points:
    sizes = [at_least(1, call[param], param) for param in ("output_width", "output_height")]
    matrices = call["transform_matrix"]
    if matrices.shape[1:] != (6,):
        raise EvalError(f"transform_matrix must have rows of 6 cells, but has shape {list(matrices.shape)}.")
    limits.check_shape([len(matrices), *sizes, 3])
    # The result's own cells, from -1 to 1.
    steps = [(2 * np.arange(size) + 1 - size) / (max(size - 1, 1) if call["align_corners"] else size) for size in sizes]
    cells = np.stack([*np.meshgrid(*steps), np.ones(sizes[::-1])], -1)
    return _points_at(call, cells @ matrices.reshape(-1, 1, 2, 3).mT)


@op("affine", Sampling(showing("x", "transform_matrix"), points=_affine_points, placed_by=("transform_matrix",)))
def affine(
    call: Call,
    x: Rank4,
    transform_matrix: Matrix,
    output_height: Scalar,
    output_width: Scalar,
    sampling_mode: Word,
    padding_mode: Word,
    padding_value: Scalar,
    coordinates_mode: Word,
    align_corners: Scalar,
) -> Array:
    return sample(x, _affine_points(call), single(padding_value))


def _corners(boxes: Array, box_coordinate_mode: Word) -> Array:
    """[box, first or last corner, row or column]."""
    mode, pairs = one_of(box_coordinate_mode, _BOX_MODES, "box_coordinate_mode"), boxes.reshape(-1, 2, 2)
    if mode.startswith("CENTER"):
        pairs = pairs[:, :1] + pairs[:, 1:] * np.array([[-0.5], [0.5]])
    return pairs[..., ::-1] if mode.endswith("WIDTH_FIRST") else pairs


def _box_positions(corners: Array, count: int, sampling_mode: Word) -> Array:
    """[box, count]. A box whose corners are swapped is read backwards."""
    first, extent = corners[:, :1], corners[:, 1:] - corners[:, :1]
    return np.asarray(first + np.sign(extent) * positions(abs(extent) + 1, count, sampling_mode).clip(0, abs(extent)))


def _boxes(call: Call) -> tuple[Array, Array]:
    """The four numbers of each box, and its images, as [box] or before ios17 as [box, image of that box]."""
    boxes, roi, count = call["boxes"], call["roi"], len(call["x"])
    if boxes is not None:
        images = np.arange(len(boxes)) if call["box_indices"] is None else call["box_indices"]
    elif roi is not None and roi.shape[1:] in ((1, 4, 1, 1), (1, 5, 1, 1)):
        boxes = roi[:, 0, -4:, 0, 0]
        images = roi[:, 0, :1, 0, 0] if roi.shape[2] == 5 else np.broadcast_to(np.arange(count), (len(roi), count))
    if boxes is None or boxes.shape[1:] != (4,) or len(images) != len(boxes):
        raise EvalError(
            "crop_resize needs boxes of [N, 4] and N box_indices, or before ios17 roi of [N, 1, 4 or 5, 1, 1]."
        )
    if (outside := ~((images >= 0) & (images < count))).any():
        box = first_cell(outside)
        raise EvalError(f"Box {box[0]} is in image {images[box]}, but x has {count} images.")
    return boxes, images.astype(np.intp)


def _snapped(positions: Array, size: int) -> Array:
    """A position outside the image is moved so far that no cell has a share in it."""
    is_outside = (positions < -_EDGE_SLACK) | (positions > size - 1 + _EDGE_SLACK)
    return np.where(is_outside, -2, positions.clip(0, size - 1))


def _box_points(call: Call) -> Points:
    (boxes, images), (channels, *sizes) = _boxes(call), call["x"].shape[1:]
    counts = [at_least(1, call[param], param) for param in ("target_height", "target_width")]
    limits.check_shape([*images.shape, channels, *counts])
    corners = _corners(boxes.astype(np.float64), call["box_coordinate_mode"]) * single(call["spatial_scale"])
    if call["normalized_coordinates"]:
        corners = corners * (np.array(sizes) - 1)
    rows, columns = (
        _snapped(_box_positions(corners[..., axis], counts[axis], call["sampling_mode"]), sizes[axis])
        for axis in (0, 1)
    )
    if images.ndim == 2:
        rows, columns = rows[:, None], columns[:, None]
    return Points(images[..., None, None], rows[..., None], columns[..., None, :], _PADDING["constant"])


@op(
    "crop_resize", Sampling(showing("x", "roi", "boxes"), points=_box_points, placed_by=("roi", "boxes", "box_indices"))
)
def crop_resize(
    call: Call,
    x: Rank4,
    roi: Array | None = None,
    boxes: Matrix | None = None,
    box_indices: Vector | None = None,
    target_height: Number = 1,
    target_width: Number = 1,
    normalized_coordinates: Number = False,
    spatial_scale: Number = 1.0,
    box_coordinate_mode: Word = "CORNERS_HEIGHT_FIRST",
    sampling_mode: Word = "DEFAULT",
    pad_value: Number = 0.0,
) -> Array:
    """A row of `roi` is a box in every image, or an image's index and a box. From ios17 `boxes` replaces it."""
    points = _box_points(call)
    if not is_from(call, "ios16") and (np.any(points.rows < 0) or np.any(points.columns < 0)):
        call.report("unpredictable", "A box leaves its image, which is undefined before ios16. Zeros are used there.")
    return sample(x, points, single(pad_value))
