"""A visual debugger for tensor programs: load one, step through it, and ask why a value is what it is."""

import importlib
from typing import TYPE_CHECKING, Any

from . import dialects as dialects
from .core.checks import check
from .core.errors import Error, EvalError, InputError, LoadError
from .core.findings import Finding
from .core.limits import limits
from .core.loading import load, loads
from .core.program import Program

if TYPE_CHECKING:
    from . import examples
    from .analysis.audit import audit
    from .analysis.compare import compare
    from .analysis.formulas import formula
    from .analysis.remedy import remedy
    from .analysis.scores import scores
    from .analysis.sweep import sweep
    from .analysis.terms import score_terms
    from .analysis.traffic import scan
    from .analysis.why import why
    from .engine.trace import Trace, run
    from .view import plot
    from .view.debugger import debug
    from .view.export import export

# Imported on first use, so that opening a model waits for neither the interpreter, pandas, matplotlib nor Jupyter.
_LAZY = {
    "Trace": ".engine.trace",
    "audit": ".analysis.audit",
    "compare": ".analysis.compare",
    "debug": ".view.debugger",
    "export": ".view.export",
    "formula": ".analysis.formulas",
    "remedy": ".analysis.remedy",
    "run": ".engine.trace",
    "scan": ".analysis.traffic",
    "score_terms": ".analysis.terms",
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
    "audit",
    "check",
    "compare",
    "debug",
    "examples",
    "export",
    "formula",
    "limits",
    "load",
    "loads",
    "plot",
    "remedy",
    "run",
    "scan",
    "score_terms",
    "scores",
    "sweep",
    "why",
]


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return importlib.import_module(_LAZY_MODULES[name], __name__)
    if name in _LAZY:
        globals()[name] = getattr(importlib.import_module(_LAZY[name], __name__), name)
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
