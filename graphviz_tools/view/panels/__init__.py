"""The Python side of each part of the view. Importing a module registers its commands, queries and state."""

from . import blocks as blocks
from . import breakpoints, cursor, findings, table
from . import canvas as canvas
from . import listing as listing
from . import outline as outline
from . import value as value


class Methods(
    cursor.Stepping,
    breakpoints.Breakpoints,
    table.Pinning,
    findings.Finds,
):
    """The methods that the panels give to the Debugger."""
