"""Recurrent layers over x of [step, batch, feature]."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....core.errors import EvalError
from ....core.families import Family, Masks
from ....core.sites import Call
from ....core.types import Array
from ....kernels.special import sigmoid
from .matrices import linear
from .operands import Matrix, Number, Rank3, Scalar, Vector, Word
from .table import one_of, op, showing, single

Activation = Callable[[Array], Array]
State = tuple[Array, ...]
"""The hidden state, and then whatever else the layer carries from step to step."""

_ACTIVATIONS: dict[str, Activation] = {
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    # The layer has no operands for the two factors, so both are 1.
    "scaled_tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "linear": lambda x: x,
    **dict.fromkeys(("hard_sigmoid", "sigmoid_hard"), lambda x: np.clip(0.2 * x + 0.5, 0, 1)),
}


@dataclass(frozen=True)
class Recurrent(Family):
    """A result cell depends on all the weights, and on its own entry of the batch at any step."""

    name = "recurrent"
    exact = True

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        entries = np.expand_dims(cells.any((0, 2) if result == 0 else 1), -1)
        by_entry = (param for param in ("x", "initial_h", "initial_c") if param in call.args)
        return super().depends(call, cells) | {param: np.broadcast_to(entries, call[param].shape) for param in by_entry}


_RECURRENT = Recurrent(showing("x", "initial_h", "weight_ih", "weight_hh"))


def _activation(call: Call, param: str) -> Activation:
    return _ACTIVATIONS[one_of(call[param], _ACTIVATIONS, param)]


def _is_reversed(direction: Word) -> bool:
    return one_of(direction, ("forward", "reverse"), "direction") == "reverse"


def _scan(step: Callable[..., State], drives: Array, state: State, reverse: bool, output_sequence: Number) -> State:
    """The hidden state after every step (in the order that they ran) or after the last, and then the last state."""
    hidden = np.empty((len(drives), *state[0].shape), drives.dtype)
    for turn, drive in enumerate(drives[::-1] if reverse else drives):
        state = step(drive, *state)
        hidden[turn] = state[0]
    return hidden if output_sequence else state[0][None], *state


@op("rnn", _RECURRENT)
def rnn(
    call: Call,
    x: Rank3,
    initial_h: Matrix,
    weight_ih: Matrix,
    weight_hh: Matrix,
    bias: Vector | None = None,
    direction: Word = "forward",
    output_sequence: Number = False,
    activation: Word = "tanh",
) -> State:
    squash = _activation(call, "activation")

    def step(drive: Array, hidden: Array) -> State:
        return (squash(drive + hidden @ weight_hh.T),)

    return _scan(step, linear(x, weight_ih, bias), (initial_h,), _is_reversed(direction), output_sequence)


@op("gru", _RECURRENT)
def gru(
    call: Call,
    x: Rank3,
    initial_h: Matrix,
    weight_ih: Matrix,
    weight_hh: Matrix,
    bias: Vector | None = None,
    direction: Word = "forward",
    output_sequence: Number = False,
    recurrent_activation: Word = "sigmoid",
    activation: Word = "tanh",
    reset_after: Number = False,
    input_bias: Vector | None = None,
) -> State:
    """Gates are in the order reset, new, update. With `reset_after` the reset gate scales a product, as in torch."""
    gate, squash = _activation(call, "recurrent_activation"), _activation(call, "activation")
    weights = np.split(weight_hh, 3)
    biases = [None] * 3 if bias is None else np.split(bias, 3)

    def step(drive: Array, hidden: Array) -> State:
        driven = np.split(drive, 3, -1)
        reset, update = (gate(driven[which] + linear(hidden, weights[which], biases[which])) for which in (0, 2))
        if reset_after:
            recalled = reset * linear(hidden, weights[1], biases[1])
        else:
            recalled = linear(reset * hidden, weights[1], biases[1])
        return ((1 - update) * squash(driven[1] + recalled) + update * hidden,)

    return _scan(step, linear(x, weight_ih, input_bias), (initial_h,), _is_reversed(direction), output_sequence)


def _lstm_pass(call: Call, suffix: str, state: State, reverse: bool) -> State:
    """One direction, with the weights whose names end in `suffix`. The gates are input, forget, output and cell."""
    weight_ih, weight_hh, bias, peephole = (
        call[name + suffix] for name in ("weight_ih", "weight_hh", "bias", "peephole")
    )
    if weight_ih is None or weight_hh is None:
        raise EvalError("A bidirectional lstm needs weight_ih_back and weight_hh_back, which the file does not give.")
    gate, admit, squash = (_activation(call, kind + "activation") for kind in ("recurrent_", "cell_", ""))
    peepholes, clip = None if peephole is None else np.split(peephole, 3), single(call["clip"])

    def step(drive: Array, hidden: Array, cell: Array) -> State:
        sums = (drive + hidden @ weight_hh.T).reshape(len(hidden), 4, hidden.shape[1])

        def opened(which: int, seen: Array) -> Array:
            return gate(sums[:, which] if peepholes is None else sums[:, which] + peepholes[which] * seen)

        cell = opened(1, cell) * cell + opened(0, cell) * admit(sums[:, 3])
        cell = cell if clip is None else cell.clip(-clip, clip)
        return opened(2, cell) * squash(cell), cell

    return _scan(step, linear(call["x"], weight_ih, bias), state, reverse, call["output_sequence"])


@op("lstm", _RECURRENT)
def lstm(
    call: Call,
    x: Rank3,
    initial_h: Matrix,
    initial_c: Matrix,
    weight_ih: Matrix,
    weight_hh: Matrix,
    bias: Vector | None = None,
    peephole: Vector | None = None,
    weight_ih_back: Matrix | None = None,
    weight_hh_back: Matrix | None = None,
    bias_back: Vector | None = None,
    peephole_back: Vector | None = None,
    direction: Word = "forward",
    output_sequence: Number = False,
    recurrent_activation: Word = "sigmoid",
    cell_activation: Word = "tanh",
    activation: Word = "tanh",
    clip: Scalar | None = None,
) -> State:
    if one_of(direction, ("forward", "reverse", "bidirectional"), "direction") != "bidirectional":
        return _lstm_pass(call, "", (initial_h, initial_c), _is_reversed(direction))
    first, second = zip(np.split(initial_h, 2, -1), np.split(initial_c, 2, -1), strict=True)
    forward, (sequence, *last) = _lstm_pass(call, "", first, False), _lstm_pass(call, "_back", second, True)
    return tuple(np.concatenate(pair, -1) for pair in zip(forward, (sequence[::-1], *last), strict=True))
