"""Checks the shapes of inputs, and finds the candidates in them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ..core.errors import InputError
from ..core.program import Program
from ..core.types import Type, shape_text

Sizes = tuple[int, ...]


def accepts(type_: Type, shape: Sizes) -> bool:
    return type_.fits(shape) and nearest_shape(type_, shape) == shape


def nearest_shape(type_: Type, shape: Sequence[int]) -> Sizes:
    """The allowed shape that is closest to `shape`, which has the right rank."""
    flexible = type_.flexible
    if flexible and (choices := [choice for choice in flexible.choices if len(choice) == len(shape)]):
        return min(choices, key=lambda choice: sum(abs(a - b) for a, b in zip(choice, shape, strict=True)))
    sizes = [size if fixed is None else fixed for fixed, size in zip(type_.shape or shape, shape, strict=True)]
    for axis, (low, high) in enumerate(flexible.ranges[: len(sizes)] if flexible else ()):
        sizes[axis] = max(low, sizes[axis] if high is None else min(sizes[axis], high))
    return tuple(sizes)


def expected(type_: Type) -> str:
    """A type with the sizes that it allows."""
    flexible = type_.flexible
    if flexible and flexible.choices:
        return f"{type_.element} {' or '.join(map(shape_text, flexible.choices[:8]))}"
    if flexible and flexible.ranges:
        sizes = (str(low) if low == high else f"{low}..{'' if high is None else high}" for low, high in flexible.ranges)
        return f"{type_.element}[{', '.join(sizes)}]"
    return str(type_)


def batch_size(type_: Type, shape: Sizes, wanted: int) -> int | None:
    """The number of rows nearest to `wanted` that an input accepts, if the rest of `shape` is right."""
    if not shape or type_.kind != "tensor" or (type_.shape is not None and len(type_.shape) != len(shape)):
        return None
    if type_.flexible and type_.flexible.choices:
        sizes = [choice[0] for choice in type_.flexible.choices if choice[1:] == shape[1:]]
        return min(sizes, key=lambda size: abs(size - wanted), default=None)
    nearest = nearest_shape(type_, (wanted, *shape[1:]))
    return nearest[0] if nearest[1:] == shape[1:] and nearest[0] else None


def shape_error(name: str, type_: Type, shape: Sizes, reason: str = "") -> InputError:
    message = f"The input {name} must be {expected(type_)}, but has shape {shape_text(shape)}."
    if type_.shape is not None and len(shape) == len(type_.shape) and type_.static_shape is None:
        message += f" The nearest allowed shape is {shape_text(nearest_shape(type_, shape))}."
    elif type_.shape and accepts(type_, (1, *shape)):
        message += " For one candidate, add the row axis with array[None]."
    return InputError(f"{message} {reason}".strip())


def batched_inputs(program: Program, shapes: Mapping[str, Sizes]) -> tuple[str, ...]:
    """The inputs that differ from an allowed shape only in their number of rows. Any other difference is an error."""
    types = program.body.params
    batched = tuple(name for name, shape in shapes.items() if not accepts(types[name], shape))
    for name in batched:
        if batch_size(types[name], shapes[name], 1) is None or not shapes[name][0]:
            raise shape_error(name, types[name], shapes[name])
    if batched:
        first = batched[0]
        for name, shape in shapes.items():
            same_batch = (types[name].shape or (0,))[0] == (types[first].shape or (0,))[0]
            if (name in batched or (same_batch and shape[0] != 1)) and (shape[0] != shapes[first][0] or not same_batch):
                raise shape_error(
                    first,
                    types[first],
                    shapes[first],
                    f"It cannot be batched with {name}, which has shape {shape_text(shape)}.",
                )
    return batched


def count_rows(program: Program, shapes: Mapping[str, Sizes], tables: Collection[str]) -> int | None:
    """How many candidates there are. Inputs that all candidates share may have another length."""
    leading = {name: shape[0] for name, shape in shapes.items() if shape and program.types[name].kind == "tensor"}
    if lengths := {name: leading[name] for name in tables if leading.get(name, 1) != 1}:
        if len(set(lengths.values())) > 1 and len({(program.types[name].shape or (0,))[0] for name in lengths}) == 1:
            counts = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
            raise InputError(f"The inputs must have a row for each candidate, but {counts}.")
        return next(iter(lengths.values()))
    free = [size for name, size in leading.items() if (program.types[name].shape or (None,))[0] is None]
    results = Counter((program.types[name].shape or (None,))[0] for name in program.watched)
    return max(free or leading.values(), key=lambda size: (results[size], size), default=None)
