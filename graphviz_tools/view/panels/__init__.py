"""The Python side of each part of the view. Importing a module registers its commands, queries and state."""

from . import auditing, breakpoints, comparing, cursor, edits, findings, question, table
from . import blocks as blocks
from . import canvas as canvas
from . import listing as listing
from . import outline as outline
from . import sweeps as sweeps
from . import value as value
from . import whatif as whatif
from . import why as why


class Methods(
    cursor.Stepping,
    breakpoints.Breakpoints,
    table.Pinning,
    findings.Finds,
    question.Asking,
    edits.Editing,
    auditing.Auditing,
    comparing.Comparing,
):
    """The methods that the panels give to the Debugger."""
