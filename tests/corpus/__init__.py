"""Checks against real programs and outside oracles, which are kept beside the project and not in it."""

import os
from pathlib import Path

CORPUS = Path(os.environ.get("GRAPHVIZ_TOOLS_CORPUS", Path(__file__).parents[3] / "shared" / "corpus"))
