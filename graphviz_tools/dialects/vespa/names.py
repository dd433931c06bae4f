"""The names of phases, and those that are made up for the parts of an expression."""

import re

PHASE_FEATURES = {"first-phase": "firstPhase", "second-phase": "secondPhase", "global-phase": "globalPhase"}
"""Each phase in order, with the name that expressions have for its score."""
PHASES = tuple(PHASE_FEATURES)


def generated_name(stem: str, number: int) -> str:
    """No name of Vespa's has this form, since # starts a comment."""
    return f"{stem}#{number}"


def is_generated(name: str) -> bool:
    return bool(re.fullmatch(r"\w+#\d+", name))
