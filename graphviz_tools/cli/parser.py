"""The command line's arguments and help."""

import argparse
import importlib.metadata
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import commands, lab

_GATE = "Exit status: 0 if there are only notes, 1 on a warning, an error or a difference, 2 on bad input."


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="graphviz-tools",
        description="Open, run, check and compare MIL, TOSA and Vespa programs.",
        epilog="New here? `graphviz-tools lab` opens the tutorials. Each command has its own --help.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, act: Callable[[argparse.Namespace], int], summary: str, epilog: str, inputs: str = ""
    ) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", epilog=epilog, allow_abbrev=False
        )
        sub.set_defaults(act=act)
        sub.add_argument(
            "model", metavar="MODEL", type=Path, nargs="?" if name == "lab" else None, help="a model's file or folder"
        )
        if inputs:
            sub.add_argument(
                "-i",
                "--inputs",
                metavar="FILE",
                type=Path,
                help=f"a CSV, Parquet, .npy or .npz file, or a query's result JSON{inputs}",
            )
        loading = sub.add_argument_group("loading the model")
        loading.add_argument("--function", metavar="NAME", help="the function or rank profile, if there are several")
        loading.add_argument("--dialect", metavar="NAME", help="the dialect, if the content does not tell")
        loading.add_argument(
            "--sub-score",
            metavar="GLOB",
            action="append",
            dest="sub_scores",
            help="more values to treat as sub-scores; may be repeated",
        )
        loading.add_argument("--score", metavar="NAME", help="the value that ranks")
        if name in ("check", "audit", "compare"):
            sub.add_argument("--json", action="store_true", help="print JSON instead of text")
        if name in ("run", "compare", "export"):
            sub.add_argument("--precision", choices=["declared", "fp32"], default="declared", help="default: declared")
        return sub

    command(
        "lab",
        lab.open_lab,
        "open JupyterLab on a notebook for a model, or on a copy of the tutorials",
        "New files go in the current folder, and none is overwritten. "
        "Other options, such as --port=9000 or --no-browser, go to JupyterLab.",
        "; default: random samples",
    )
    run = command(
        "run",
        commands.run,
        "print the sub-scores as CSV, ids first",
        "Findings go to standard error. Exit status: 1 if a column could not be computed, 2 on bad input.",
        " ",
    )
    run.add_argument("-o", "--output", metavar="FILE", type=Path, help="write a .csv, .parquet or .npz file instead")
    command("check", commands.check, "report what is wrong with a program, without running it", _GATE)
    audit = command(
        "audit",
        commands.audit,
        "find NaNs, overflows and results that the declared precision changes",
        _GATE,
        "; default: search for inputs",
    )
    audit.add_argument(
        "--range",
        metavar="NAME=LOW:HIGH",
        type=_range,
        action="append",
        dest="ranges",
        help="bounds of an input, for the search; may be repeated",
    )
    compare = command(
        "compare", commands.compare, "find the first value at which two runs differ", _GATE, "; default: random samples"
    )
    compare.add_argument(
        "other",
        metavar="OTHER",
        type=Path,
        nargs="?",
        help="another model, or an .npz file of dumped values; default: MODEL in fp32",
    )
    compare.add_argument(
        "--dump", metavar="PATH", type=Path, help="values dumped by a back end, such as a folder of .npy files"
    )
    compare.add_argument(
        "--pair",
        metavar="OURS=THEIRS",
        type=_pair,
        action="append",
        dest="pairs",
        help="two names for one value; may be repeated",
    )
    compare.add_argument("--rtol", type=float, help="relative tolerance")
    compare.add_argument("--atol", type=float, help="absolute tolerance")
    export = command(
        "export",
        commands.export,
        "write the graph, a Vespa profile or a report",
        "The suffix chooses: .svg, .png, .dot or .graphml for the graph, .profile for Vespa, "
        ".html for a report, which holds input data.",
        "; its values are shown",
    )
    export.add_argument("path", metavar="OUTPUT", type=Path, nargs="?", help="the file to write")
    export.add_argument("-o", "--output", metavar="OUTPUT", type=Path, help="the same, as an option")
    export.add_argument("--format", metavar="SUFFIX", help="the format, if the suffix does not tell")
    export.add_argument("--op", metavar="NAME", help="cut out this op as a reproducer, into the folder OUTPUT")
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(importlib.metadata.version("graphviz-tools"))
        parser.exit()


def _range(text: str) -> tuple[str, tuple[float, float]]:
    name, _, bounds = text.rpartition("=")
    try:
        low, high = map(float, bounds.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like age=0:3600") from None
    return name, (low, high)


def _pair(text: str) -> tuple[str, str]:
    ours, equals, theirs = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like ours=theirs")
    return ours, theirs
