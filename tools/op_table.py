"""Writes the tables in docs/ops.md from the dialects' registries: python -m tools.op_table"""

import re
from pathlib import Path

from graphviz_tools.core.definitions import OpDef
from graphviz_tools.core.dialect import Dialect
from graphviz_tools.core.loading import dialects

PAGE = Path(__file__).parents[1] / "docs" / "ops.md"
_GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _group(definition: OpDef) -> str:
    return (
        "constant" if definition.constant else "control flow" if definition.is_control_flow else definition.family.name
    )


def _listed(names: list[str]) -> str:
    return " ".join(f"`{name}`" for name in sorted(names)).replace("|", r"\|")


def table(dialect: Dialect) -> str:
    groups: dict[str, list[str]] = {}
    for kind, definition in dialect.ops.items():
        groups.setdefault(_group(definition), []).append(kind)
    lines = [f"| family | supported ops ({len(dialect.ops)}) |", "|---|---|"]
    by_size = sorted(groups.items(), key=lambda group: (group[0] == "other", -len(group[1]), group[0]))
    lines += [f"| {name} | {_listed(kinds)} |" for name, kinds in by_size]
    if dialect.idioms:
        lines += ["", f"Folds: {_listed([idiom.name for idiom in dialect.idioms])}"]
    return "\n".join(lines) + "\n"


def updated(page: str) -> str:
    return _GENERATED.sub(lambda found: found[1] + table(dialects()[found[2]]) + found[3], page)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
