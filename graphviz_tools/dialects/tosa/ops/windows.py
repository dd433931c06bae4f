"""The sliding windows of convolutions and pools, and their rules."""

from collections.abc import Iterator, Sequence

from ....core.sites import Call
from ....kernels.windows import Window
from .arithmetic import ints
from .facts import Facts, NotKnownError
from .rules import divides_exactly

AXES = ("depth", "height", "width")


def paired(pad: Sequence[int]) -> list[tuple[int, int]]:
    return list(zip(pad[::2], pad[1::2], strict=True))


def window_of(call: Call, kernel: Sequence[int]) -> Window:
    dilation = ints(call["dilation"]) if "dilation" in call.args else [1] * len(kernel)
    return Window(kernel, ints(call["stride"]), dilation, paired(ints(call["pad"])))


def over_channels(window: Window, channels: int) -> Window:
    """`window` with the channels as one more spatial axis, so that it works on `x[:, None]` and keeps them last."""
    kernel, strides, dilations, padding = window
    return Window([*kernel, channels], [*strides, 1], [*dilations, 1], [*padding, (0, 0)])


def window_count(facts: Facts, kernel: Sequence[int | None]) -> Iterator[str]:
    """The output's spatial sizes must be the number of windows, with none of the input left over."""
    strides, padding = facts.ints("stride"), paired(facts.ints("pad"))
    dilations = facts.ints("dilation") if "dilation" in facts.op.args else [1] * len(kernel)
    if min(*strides, *dilations) < 1 or 0 in kernel:
        raise NotKnownError
    sizes = zip(facts.shape("input")[1:-1], facts.shape("output")[1:-1], strict=True)
    for axis, (size, found), taps, stride, dilation, pad in zip(
        AXES[-len(kernel) :], sizes, kernel, strides, dilations, padding, strict=True
    ):
        if size is None or taps is None:
            continue
        window = (taps - 1) * dilation + 1
        span = size + sum(pad) - window
        formula = f"(input {size} + padding {sum(pad)} - window {window}) / stride"
        if span < 0:
            yield f"In {axis}, the window covers {window} cells, but the padded input has only {size + sum(pad)}."
            continue
        yield from divides_exactly(f"In {axis}, {formula}", span, stride)
        if found not in (None, span // stride + 1):
            yield f"The output's {axis} is {found}, but must be {formula} {stride} + 1 = {span // stride + 1}."
