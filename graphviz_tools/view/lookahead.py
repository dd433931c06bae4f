"""What Step and Back would show next, sent ahead so that a view need not wait for the kernel to paint them."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.ops import Op
from .panels.outline import Slots
from .panels.subjects import QUICK_CELLS, operands
from .session import Session

_MOST_OPS = 64


def lookahead(session: Session, shown: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """For each of the two commands, the traits that it would change from `shown`.

    Nothing is evaluated before the user has begun to step, nor anything large. Branches and loops hide what comes next.
    """
    here = session.stepper.position
    if not here or session.program.owners or session.job or session.error:
        return {}
    ops, passes = session.part(Slots).ops, session.stepper.passes
    onward = next((at + 1 for at in range(here, min(here + _MOST_OPS, len(ops))) if not passes(ops[at])), None)
    back = next((at for at in range(here - 1, 0, -1) if not passes(ops[at - 1])), 0)
    moves = {"back": (back, ops[back - 1 : back]), "step": (onward, ops[here:onward] if onward else [])}
    return {
        command: {name: data for name, data in _traits_at(session, position).items() if data != shown[name]}
        for command, (position, needed) in moves.items()
        if position is not None and _are_small(session, needed)
    }


def _traits_at(session: Session, position: int) -> dict[str, Any]:
    """A copy moves, so that Python on another thread never sees the cursor anywhere else."""
    ahead = copy.copy(session)
    ahead.stepper = copy.copy(session.stepper)
    ahead.stepper.seek(position)
    return ahead.traits()


def _are_small(session: Session, ops: Sequence[Op]) -> bool:
    """A size that the types leave free is taken to be the largest that an input has."""
    shapes = [np.shape(value) for value in session.inputs.values()]
    free = max((size for shape in shapes for size in shape), default=1)
    types = [session.program.type_of(each) for op in ops for _, each in operands(op)]
    types += [type_ for op in ops for type_ in op.types]
    shapes += [tuple(free if size is None else size for size in type_.shape or ()) for type_ in types]
    return all(math.prod(shape) <= QUICK_CELLS for shape in shapes)
