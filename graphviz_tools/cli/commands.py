"""What each command does. Each gives the exit status."""

import argparse
import sys
from pathlib import Path
from typing import Any

import graphviz_tools as gt

from ..core.errors import InputError
from ..core.findings import Findings, brief
from ..core.program import Program
from ..engine.trace import Trace
from ..tables import inputs_or_samples
from . import printing

_DUMP_SUFFIXES = (".npz", ".npy")


def loading_options(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("function", "dialect", "sub_scores", "score")}


def load_model(path: Path, options: argparse.Namespace) -> Program:
    return gt.load(path, **loading_options(options))


def run(options: argparse.Namespace) -> int:
    from ..tables.writing import write_csv, write_table

    _protect(options.output, options.model, options.inputs)
    trace = gt.run(load_model(options.model, options), options.inputs, precision=options.precision)
    if options.output is None:
        write_csv([gt.scores(trace)], sys.stdout)
    else:
        write_table([gt.scores(trace)], options.output)
    if trace.findings:
        print(printing.findings_text(trace.findings), file=sys.stderr)
    return int(bool(_uncomputed(trace)))


def check(options: argparse.Namespace) -> int:
    return _report(gt.check(load_model(options.model, options)), options)


def audit(options: argparse.Namespace) -> int:
    program = load_model(options.model, options)
    found = gt.audit(program, options.inputs, dict(options.ranges) if options.ranges else None)
    # A program that breaks its rules must not pass the gate for want of anything to audit.
    errors = (finding for finding in gt.check(program) if finding.severity == "error")
    return _report(Findings([*errors, *found]), options)


def compare(options: argparse.Namespace) -> int:
    if options.other is not None and options.dump is not None:
        raise InputError("Give either OTHER or --dump, not both.")
    trace = _trace(load_model(options.model, options), options)
    other: Trace | Path
    if options.other is None:
        other = options.dump or gt.run(trace.program, trace.inputs, precision="fp32")
    elif options.other.suffix.lower() in _DUMP_SUFFIXES:
        other = options.other
    else:
        program = load_model(options.other, options)
        other = gt.run(program, options.inputs or trace.inputs, precision=options.precision)
    comparison = gt.compare(trace, other, rtol=options.rtol, atol=options.atol, pairs=dict(options.pairs or ()))
    if comparison.table.empty:
        raise InputError(f"There is nothing to compare. {comparison.summary}")
    print(printing.comparison_json(comparison) if options.json else printing.printable(comparison))
    # Two runs that fail alike have no difference, but must not pass the gate.
    failed = {name: None for each in (trace, other) if isinstance(each, Trace) for name in _uncomputed(each)}
    if failed:
        print(printing.printable(f"{brief(failed)} could not be computed. `check` says why."), file=sys.stderr)
    return int(comparison.first is not None or bool(failed))


def export(options: argparse.Namespace) -> int:
    path = options.output or options.path
    if path is None:
        raise InputError("Name the file to write, as in `graphviz-tools export MODEL graph.svg`.")
    _protect(path, options.model, options.inputs)
    program = load_model(options.model, options)
    if options.op is not None:
        gt.export(_trace(program, options), path, op=options.op)
    else:
        gt.export(program if options.inputs is None else _trace(program, options), path, format=options.format)
    print(f"Wrote {path}", file=sys.stderr)
    return 0


def _trace(program: Program, options: argparse.Namespace) -> Trace:
    return gt.run(program, inputs_or_samples(program, options.inputs), precision=options.precision)


def _uncomputed(trace: Trace) -> list[str]:
    return [name for name in trace.program.watched if trace.failure(name)]


def _report(findings: Findings, options: argparse.Namespace) -> int:
    print(printing.findings_json(findings) if options.json else printing.findings_text(findings))
    return int(any(finding.severity != "note" for finding in findings))


def _protect(output: Path | None, *sources: Path | None) -> None:
    if output is not None and any(source is not None and source.resolve() == output.resolve() for source in sources):
        raise InputError(f"Writing {output} would overwrite what is being read. Choose another file.")
