"""Reads Core ML's outer protobuf: the kind of model, its functions and what its inputs accept (`Model.proto`)."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ....core.errors import LoadError
from ....core.limits import limits
from ....core.types import FlexibleShape, Type
from .blobs import Weights
from .folders import Folder
from .model import Function, Model, pipeline, with_shapes
from .protobuf import read_function
from .wire import Message, WireError

GET_A_PROGRAM = 'Convert the source model again with ct.convert(..., convert_to="mlprogram").'
_ML_PROGRAM, _PIPELINE, _WRAPPED_PIPELINES = 502, 202, (200, 201)
_OTHER_KINDS = {
    500: "NeuralNetwork",
    303: "NeuralNetwork regressor",
    403: "NeuralNetwork classifier",
    300: "GLM regressor",
    301: "support vector regressor",
    302: "tree ensemble regressor",
    400: "GLM classifier",
    401: "support vector classifier",
    402: "tree ensemble classifier",
    404: "nearest neighbours classifier",
    501: "item similarity recommender",
    555: "custom",
    556: "linked",
}
_COLOURS = {10: "grayscale", 20: "RGB", 30: "BGR", 40: "grayscale"}


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except WireError as error:
        raise LoadError(f"{name} is a damaged or truncated Core ML model: {error}. Get a fresh copy.") from None


def read_specification(data: bytes, name: str, folder: Folder | None) -> Model:
    with _decoding(name):
        spec = Message(data)
        model = _model(spec, name, folder, 0)
        if model is None:
            raise LoadError(f"{name} is {_kind(spec)}, and only ML Programs hold MIL. {GET_A_PROGRAM}")
        return model


def _members(spec: Message) -> list[Message]:
    holder = next((spec.message(field).message(1) for field in _WRAPPED_PIPELINES if field in spec), None)
    return (spec.message(_PIPELINE) if holder is None else holder).messages(1)


def _kind(spec: Message) -> str:
    def plain(model: Message) -> str:
        return next((kind for field, kind in _OTHER_KINDS.items() if field in model), "non-neural")

    if members := _members(spec):
        return f"a pipeline of {' and '.join(dict.fromkeys(map(plain, members)))} models"
    if max(spec, default=0) < min(_WRAPPED_PIPELINES):
        raise WireError("it ends before the model itself")
    return f"a {plain(spec)} model"


def _model(spec: Message, name: str, folder: Folder | None, depth: int) -> Model | None:
    limits.check("nesting", depth, "The nesting of pipelines")
    if _ML_PROGRAM not in spec:
        return pipeline([_model(member, name, folder, depth + 1) for member in _members(spec)])
    description = spec.message(2)
    inputs = {function.string(1): function.messages(2) for function in description.messages(20)}
    functions: dict[str, Callable[[], Function]] = {
        key: functools.partial(_function, data, inputs.get(key, description.messages(1)), name, folder)
        for key, data in spec.message(_ML_PROGRAM).entries(2).items()
    }
    if not functions:
        raise WireError("its program has no function")
    declared = {key: functions[key] for key in inputs if key in functions}
    return Model(declared | functions, description.string(21))


def _function(data: bytes, features: list[Message], name: str, folder: Folder | None) -> Function:
    with _decoding(name), Weights(folder) as weights:
        function = read_function(data, weights)
        params = function.body.params
        for feature in features:
            key, kind = feature.string(1), feature.message(3)
            if key in params and 4 in kind:
                function.images[key] = _COLOURS.get(kind.message(4).integer(3), "RGB")
                params[key] = with_shapes(params[key], _image_shapes(kind.message(4), params[key]))
            elif key in params and 5 in kind:
                params[key] = with_shapes(params[key], _array_shapes(kind.message(5)))
        return function


def _bounds(size_range: Message) -> tuple[int, int | None]:
    high = size_range.integer(2)
    return size_range.integer(1), None if high < 0 else high


def _array_shapes(array: Message) -> FlexibleShape:
    return FlexibleShape(
        tuple(array.integers(1).tolist()) or None,
        tuple(map(_bounds, array.message(31).messages(1))),
        tuple(tuple(shape.integers(1).tolist()) for shape in array.message(21).messages(1)),
    )


def _image_shapes(image: Message, type_: Type) -> FlexibleShape:
    leading = tuple(size or 1 for size in (type_.shape or ())[:-2])

    def shape(size: Message) -> tuple[int, ...]:
        return (*leading, size.integer(2), size.integer(1))

    ranges: tuple[tuple[int, int | None], ...] = ()
    if 31 in image:
        height, width = (_bounds(image.message(31).message(field)) for field in (2, 1))
        ranges = (*((size, size) for size in leading), height, width)
    return FlexibleShape(shape(image), ranges, tuple(map(shape, image.message(21).messages(1))))
