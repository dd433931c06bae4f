"""A visual debugger for tensor programs: load one, step through it, and ask why a value is what it is."""

import importlib
from typing import Any

from .core.checks import check
from .core.errors import Error, EvalError, InputError, LoadError
from .core.findings import Finding
from .core.limits import limits
from .core.program import Program
from .dialects import load, loads
from .engine.trace import Trace, run

# Imported on first use, so that opening a model waits for neither pandas, matplotlib nor Jupyter.
_LAZY = {
    "audit": ".analysis.audit",
    "compare": ".analysis.compare",
    "debug": ".view.debugger",
    "export": ".view.export",
    "formula": ".analysis.formulas",
    "remedy": ".analysis.remedy",
    "scan": ".analysis.traffic",
    "scores": ".analysis.scores",
    "sweep": ".analysis.sweep",
    "why": ".analysis.why",
}
_LAZY_MODULES = {"examples": ".examples", "plot": ".view.plot"}

__all__ = [
    "Error",
    "EvalError",
    "Finding",
    "InputError",
    "LoadError",
    "Program",
    "Trace",
    "check",
    "limits",
    "load",
    "loads",
    "run",
]


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return importlib.import_module(_LAZY_MODULES[name], __name__)
    if name in _LAZY:
        return getattr(importlib.import_module(_LAZY[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_LAZY, *_LAZY_MODULES})
