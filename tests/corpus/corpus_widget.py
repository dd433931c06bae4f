"""The sample programs in real JupyterLab, and the inspector over a spread of the corpus."""

import numpy as np
import pytest
from playwright.sync_api import expect

import graphviz_tools as gt
from tests.browser.lab import open_notebook
from tests.corpus import CORPUS
from tests.view.driver import command, query, state

SAMPLES = CORPUS / "samples"
SPREAD = [
    *sorted(CORPUS.glob("mil/cases/*/model.mlpackage"))[::8],
    *sorted(CORPUS.glob("tosa/cases/*/model.tosa"))[::40],
    *sorted(CORPUS.glob("vespa/pairs/*/*.sd")),
]


@pytest.fixture(scope="module")
def notebook():
    with open_notebook() as opened:
        yield opened
        assert opened.errors == []


def test_the_sample_ranker_steps_to_its_expected_sub_scores(notebook, tmp_path):
    files = [str(SAMPLES / name) for name in ("ranker_stripped.mil.txt", "ranker_candidates.csv")]
    view = notebook.show(f"dbg = gt.debug(*{files!r})\ndbg")
    for _ in range(30):
        if view.get_attribute("data-cursor") != "76":
            view.get_by_role("button", name="Step").click()
            notebook.settle()
    expect(view.locator(".gvt-count")).to_have_text("76 of 76")
    for precision, suffix in [("Declared", ""), ("fp32", "_fp32")]:
        view.get_by_role("button", name=precision, exact=True).click()
        notebook.settle()
        expected = np.load(SAMPLES / f"ranker_expected{suffix}.npz")
        saving = f"{str(tmp_path / 'ours.npz')!r}, **{{name: dbg.trace[name] for name in {list(expected)}}}"
        notebook.python(f"import numpy; numpy.savez({saving})")
        ours = np.load(tmp_path / "ours.npz")
        assert set(notebook.value("dbg.program.sub_scores")) == {name for name in expected if "sub_score" in name}
        for name in expected:
            np.testing.assert_array_equal(ours[name], expected[name], strict=True)


def test_the_invalid_table_is_shown_with_its_rule(notebook):
    view = notebook.show(f"gt.debug({str(SAMPLES / 'table_int48.tosa.txt')!r})")
    view.get_by_role("tab", name="Findings").click()
    finding = view.locator(".gvt-finding").filter(has_text="invalid")
    expect(finding).to_contain_text("int48")
    finding.get_by_role("button").first.click()
    view.get_by_role("button", name="int16[513]").click()
    view.get_by_role("button", name="Table", exact=True).click()
    expect(view.get_by_role("img", name="A curve over")).to_be_visible()
    expect(view.get_by_text("rows 0–31 of 513")).to_be_attached()


@pytest.mark.parametrize("path", SPREAD, ids=lambda path: path.parent.name)
def test_each_step_can_be_inspected(path):
    result = path.with_name("result.json")
    dbg = gt.debug(path, result if result.exists() else None, precision="both")
    for _ in range(30):
        after = command(dbg, "step", over=False)
        assert after["error"] == ""
        if after["value"] and after["value"]["readable"]:
            summary = query(dbg, "summary", name=after["subject"])
            page = query(dbg, "page", name=after["subject"], at=[0] * len(summary["shape"]), axes=summary["plane"])
            assert bool(np.size(page["cells"])) == (0 not in summary["shape"])
    assert state(dbg, "table")["columns"]
    dbg.close()
