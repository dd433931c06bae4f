"""Bounds past which work is refused. Users adjust them by assignment: `gt.limits.loop_turns = 10**6`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from .errors import Error, EvalError, LoadError


@dataclass(slots=True)
class Limits:
    file_bytes: int = 2 * 2**30
    """Largest binary program or input file that is read whole. Weight files are mapped, and have no limit."""
    text_bytes: int = 256 * 2**20
    """Largest program text."""
    nesting: int = 64
    """Deepest nesting of blocks, brackets or messages in a file."""
    expression_depth: int = 1000
    """Deepest nesting of brackets in one formula."""
    expanded_ops: int = 100_000
    """Most ops that functions may expand to when they are inlined."""
    tensor_cells: int = 2**28
    """Most cells in one computed value."""
    table_columns: int = 2**16
    """Most columns that one value may give in the score table."""
    loop_turns: int = 25_000
    """Most turns that a loop may take, those of the loops inside it included."""
    memory_bytes: int = 2**30
    """What a trace may hold. Past it, values are dropped and computed again on demand."""
    report_bytes: int = 16 * 2**20
    """Largest HTML report. One that would be larger leaves things out, and says what."""

    def check(self, limit: str, amount: int, what: str, error: type[Error] = LoadError) -> None:
        """Refuse `what` if `amount` is past the limit of that name."""
        allowed = getattr(self, limit)
        if amount > allowed:
            advice = f"If that is intended, raise gt.limits.{limit}."
            message = f"{what} ({amount:,}) is past the limit of {allowed:,}. {advice}"
            # A program that is too large to run here breaks no rule.
            raise EvalError(message, "unsupported") if error is EvalError else error(message)

    def check_shape(self, shape: Iterable[int], error: type[Error] = EvalError) -> None:
        """Call before allocating a tensor whose size comes from a file or from data."""
        sizes = [int(size) for size in shape]
        # An empty tensor counts by its other sizes, since reducing it gives a full one.
        cells = math.prod(max(size, 1) for size in sizes)
        self.check("tensor_cells", cells, f"The number of cells in a tensor of shape {sizes}", error)


limits = Limits()
