"""What a search for a remedy found."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.findings import brief, counted, html_table
from ...core.numbers import NARROW_FLOATS, is_float, number_text
from ...engine.trace import Trace
from ..compare.measures import Measure, Tolerance

_SHOWN_OPS = 30


class Remedy:
    """Try it with `gt.run(program, inputs, keep_fp32=remedy.ops, overrides=remedy.overrides)`."""

    def __init__(
        self,
        wide: Trace,
        ops: list[str] | None,
        is_minimal: bool,
        runs: int,
        tolerance: Tolerance,
        before: Mapping[str, Measure],
        after: Mapping[str, Measure],
        overrides: Mapping[str, Any],
    ) -> None:
        self.ops = ops
        """The nodes to keep in fp32: none if nothing is needed, and None if no set will do."""
        self.is_minimal = is_minimal
        """Whether the budget lasted to show that no single op can be dropped."""
        self.runs = runs
        self.overrides = dict(overrides)
        """Finite stand-ins that the search used for constants that were stored as inf."""
        program = self._program = wide.program
        self.recipe, unaddressable = program.dialect.fp32_recipe(program, ops) if ops else ("", ())
        """Code to paste into the converter."""
        self.unaddressable = list(unaddressable)
        """Those of `ops` that the code cannot name."""
        self._tolerance, self._before, self._after = tolerance, before, after
        self._is_sampled = wide.inputs.sampled
        outputs = {name: wide.peek(name) for name in program.outputs}
        self._spoiled = [name for name, value in outputs.items() if is_float(value) and np.isnan(value).any()]

    @property
    def summary(self) -> str:
        """The outcome in a few sentences."""
        sentences = [
            self._outcome(),
            self._stand_ins(),
            f"In fp32 too there is NaN in {self._shown(self._spoiled)}: see gt.audit." * bool(self._spoiled),
            f"The converter cannot be told about {brief(self.unaddressable)}."
            * bool(self.recipe and self.unaddressable),
            "The inputs were random samples: pass your own to be sure." * self._is_sampled,
        ]
        return " ".join(filter(None, sentences))

    def _outcome(self) -> str:
        within = f"within {self._tolerance} of fp32"
        if self.ops is None:
            name, error = next((name, error) for name, error in self._after.items() if error.differing)
            narrow = [name for name, type_ in self._program.inputs.items() if type_.dtype in NARROW_FLOATS]
            reason = f" The loss is in the declared type of {self._shown(narrow)}: convert with fp32 inputs."
            return (
                f"There is no remedy: no set of ops brings the outputs {within}. With all of them in fp32, "
                f"{self._shown([name])} still differs: {error.example}.{reason * bool(narrow)}"
            )
        if not self.ops:
            return f"No remedy is needed: the outputs are {within}."
        before, after = (max(error.max_abs for error in errors.values()) for errors in (self._before, self._after))
        change = f" The largest error goes from {number_text(before, 3)} to {number_text(after, 3)}."
        extent = (
            f"No op can be dropped from that set (found in {counted(self.runs, 'run')})."
            if self.is_minimal
            else f"The budget of {self.runs:,} runs ran out, so fewer may do: raise runs=."
        )
        keep = f"Keep {counted(len(self.ops), 'op')} in fp32 to bring the outputs {within}."
        return f"{keep}{change * (before > after)} {extent}"

    def _stand_ins(self) -> str:
        if not self.overrides:
            return ""
        return (
            f"{brief(self.overrides)} was stored as inf, which spoils fp32 too. The search took it as a large finite "
            "number, and kept the ops that read it."
        )

    def _shown(self, names: list[str]) -> str:
        return brief(self._program.shown[name] for name in names)

    def _rows(self) -> list[tuple[str, str]]:
        ops = self.ops or []
        rows = [(node, self._program.ops[node].type) for node in ops[:_SHOWN_OPS]]
        return rows + [(f"and {len(ops) - _SHOWN_OPS:,} more", "")] * (len(ops) > _SHOWN_OPS)

    def __repr__(self) -> str:
        lines = [f"  {node}  {op_type}".rstrip() for node, op_type in self._rows()]
        return "\n".join([self.summary, *lines, *(["", self.recipe] if self.recipe else [])])

    def _repr_html_(self) -> str:
        table = html_table(("keep in fp32", "op"), self._rows()) if self.ops else ""
        code = f"<pre>{html.escape(self.recipe)}</pre>" if self.recipe else ""
        return f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(self.summary)}</p>{table}{code}'
