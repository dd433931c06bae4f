"""Runs a torch module on a trace's inputs, and records what each of its submodules takes and gives."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from ...core.errors import InputError
from ...core.numbers import widen
from ...core.types import Array
from ...engine.trace import Trace
from .dumps import plain_value


@dataclass(eq=False)
class Output:
    """A tensor as it stood when a module returned it. Modules that hand one on share this."""

    array: Array


@dataclass(eq=False)
class ModuleCall:
    path: str
    """Empty for the whole model."""
    stack: tuple[str, ...]
    """The last part of the path of each call that it is inside, and of its own. A list is never called itself."""
    class_name: str
    turn: int
    """How many times the module had been called before."""
    weights: dict[str, Array]
    """Its own parameters."""
    is_leaf: bool
    source: Output | None
    """Its first argument, if a module returned that."""
    outputs: list[Output] = field(default_factory=list)

    @property
    def is_identity(self) -> bool:
        """Whether it only hands on what another module returned, as a dropout does."""
        return self.is_leaf and self.outputs[0] is self.source


def record_calls(module: Any, trace: Trace) -> list[ModuleCall]:
    """In the order in which they return. The module is run for inference, and is left as it was."""
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError("A TorchScript module takes no hooks. Give the module that it was traced or scripted from.")
    recorder, modes = _Recorder(), {each: each.training for each in module.modules()}
    # A stateful model writes to its buffers.
    buffers = [(each, name, old, old.clone()) for each in modes for name, old in each.named_buffers(recurse=False)]
    hooks = [hook for path, each in module.named_modules() for hook in recorder.watch(path, each)]
    try:
        for each in modes:
            each.training = False
        # Tensors made in inference mode keep no count of their changes.
        with torch.inference_mode(False), torch.no_grad():
            args, kwargs = _arguments(module, trace)
            module(*args, **kwargs)
    except Exception as error:
        given = ", ".join(f"{name}: {trace.program.types[name]}" for name in trace.inputs)
        raise InputError(
            f"{type(module).__name__} could not be run on the trace's inputs ({given}): {error} "
            "Give the module that was converted, with any wrapper that it had."
        ) from error
    finally:
        for hook in hooks:
            hook.remove()
        for each, mode in modes.items():
            each.training = mode
        for each, name, old, saved in buffers:
            old.data.copy_(saved)
            setattr(each, name, old)
    return recorder.calls


def _arguments(module: Any, trace: Trace) -> tuple[list[Any], dict[str, Any]]:
    """Inputs go by name where `forward` has their names, since a compiled file does not keep their order."""
    like = next((each for each in module.parameters() if each.is_floating_point()), torch.zeros(()))

    def tensor(name: str) -> Any:
        value, type_ = np.asarray(trace.inputs[name]), trace.program.types[name]
        if type_.is_float:
            return torch.tensor(value.astype(np.float64), dtype=like.dtype, device=like.device)
        return torch.tensor(value.astype(np.int64) if type_.is_integer else value, device=like.device)

    given = [name for name, type_ in trace.program.inputs.items() if name in trace.inputs and type_.kind != "state"]
    if inspect.signature(module.forward).parameters.keys() >= set(given):
        return [], {name: tensor(name) for name in given}
    return [tensor(name) for name in given], {}


def _tensors(nested: Any) -> Iterator[Any]:
    if isinstance(nested, torch.Tensor):
        yield nested
    elif isinstance(nested, Mapping | list | tuple):
        for each in nested.values() if isinstance(nested, Mapping) else nested:
            yield from _tensors(each)


class _Recorder:
    def __init__(self) -> None:
        self.calls: list[ModuleCall] = []
        self._open: list[ModuleCall] = []
        self._turns: dict[str, int] = {}
        self._seen: dict[tuple[int, int], tuple[Any, Output]] = {}
        """By a tensor's identity and its count of changes in place. Holding the tensor keeps its identity unique."""

    def watch(self, path: str, module: Any) -> list[Any]:
        weights = {name: widen(plain_value(each)) for name, each in module.named_parameters(recurse=False)}
        is_leaf = next(module.children(), None) is None

        def enter(_: Any, args: Any) -> None:
            turn = self._turns[path] = self._turns.get(path, -1) + 1
            first = next(_tensors(args), None)
            seen = None if first is None else self._seen.get((id(first), first._version))
            stack = (*self._open[-1].stack, path.rpartition(".")[2]) if self._open else ()
            source = seen[1] if seen else None
            self._open.append(ModuleCall(path, stack, type(module).__name__, turn, weights, is_leaf, source))

        def leave(_: Any, args: Any, result: Any) -> None:
            call = self._open.pop()
            call.outputs = [self._output(each) for each in _tensors(result)]
            self.calls.append(call)

        return [module.register_forward_pre_hook(enter), module.register_forward_hook(leave)]

    def _output(self, tensor: Any) -> Output:
        key = id(tensor), tensor._version
        if key not in self._seen:
            self._seen[key] = tensor, Output(np.array(plain_value(tensor)))
        return self._seen[key][1]
