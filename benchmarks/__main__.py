"""Runs the benchmarks, each topic in a process of its own, and prints them as a Markdown table."""

import argparse
import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .harness import Row, rows_of

HEADER = "| work | peer | ours | peer's | ratio | target | met | peak MB |\n|---|---|--:|--:|--:|--:|---|--:|"


def topics() -> list[str]:
    folder = Path(__file__).parent
    names = (module.name for module in pkgutil.iter_modules([str(folder)]))
    return [name for name in names if "\ndef measure(" in (folder / f"{name}.py").read_text(encoding="utf-8")]


def amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def line(row: Row) -> str:
    target, met = ("", "") if row.target is None else (f"{row.target:.3g}", "yes" if row.is_met else "**no**")
    peak = "" if row.peak_mb is None else f"{row.peak_mb:,.0f}"
    cells = (row.work, row.peer, amount(row.ours, row.unit), amount(row.theirs, row.unit), f"{row.ratio:.3g}")
    return f"| {' | '.join((*cells, target, met, peak))} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(topics())}; default: all")
    chosen = parser.parse_args().topics or topics()
    print(HEADER)
    for topic in chosen:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print("\n".join(map(line, pool.submit(rows_of, topic).result())), flush=True)


if __name__ == "__main__":
    main()
