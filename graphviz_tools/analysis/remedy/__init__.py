"""Finds a small set of ops to keep in fp32, so that the outputs agree with an all-fp32 run."""

import dataclasses
from typing import Any

from ...core.errors import InputError
from ...core.inputs import Inputs
from ...core.program import Program, require_program
from ...engine.settings import Settings
from ...tables import inputs_or_samples
from ..progress import Work, finish
from .result import Remedy
from .search import Search

__all__ = ["RUNS", "Remedy", "remedy", "remedy_steps"]

RUNS = 500


def remedy(
    program: Program, inputs: Any = None, rtol: float | None = None, atol: float | None = None, runs: int = RUNS
) -> Remedy:
    """The ops to keep in fp32 that bring the outputs within a tolerance of fp32, and of which none can be dropped.

    The tolerance is as in `gt.compare`. `runs` is the most runs to try. With no inputs it uses random samples.
    """
    require_program(program, "gt.remedy takes")
    given = inputs_or_samples(program, inputs)
    return finish(remedy_steps(program, given, Settings(), rtol, atol, runs))


def remedy_steps(
    program: Program, inputs: Inputs, settings: Settings, rtol: float | None, atol: float | None, runs: int
) -> Work[Remedy]:
    if not isinstance(runs, int) or runs < 2:
        raise InputError(f"runs is a whole number from 2 up, not {runs!r}.")
    plain = dataclasses.replace(settings, precision="declared", keep_fp32=frozenset())
    return Search(program, inputs, plain, runs).remedy(rtol, atol)
