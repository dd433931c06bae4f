import re

from graphviz_tools.core.loading import dialects
from tools.op_table import PAGE, table, updated

TEXT = PAGE.read_text(encoding="utf-8")


def test_the_page_is_current():
    assert updated(TEXT) == TEXT, "run python -m tools.op_table"


def test_the_page_has_every_dialect_and_explains_each_of_its_families():
    legend = TEXT[: TEXT.index("\n## ")]
    for dialect in dialects().values():
        assert table(dialect) in TEXT
        assert all(f"\n| {family} |" in legend for family in re.findall(r"^\| ([a-z ]+) \|", table(dialect), re.M))
