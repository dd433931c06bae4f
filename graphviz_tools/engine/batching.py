"""Running a table whose length is not the program's batch size."""

from ..core.definitions import OpDef
from ..core.inputs import Inputs
from ..core.ops import Op
from ..core.program import Program


def batched_definitions(program: Program, inputs: Inputs) -> dict[Op, OpDef]:
    return {}
