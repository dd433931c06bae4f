"""The widget in real JupyterLab. In `small_ranker`, double = 2a, big = b > 1, and the score is their sum."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.lab import PANEL

expect.set_options(timeout=20_000)

SETUP = f"""
import sys, time
import ipywidgets, numpy as np, pandas as pd
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.programs import doubling_loop, mil, small_ranker
many = pd.DataFrame({{"id": [f"item{{row}}" for row in range(2000)], "a": np.arange(2000.0) % 1000, "b": 2.0}})
"""
RANKER = "gt.debug(gt.examples.ranker, gt.examples.ranker_candidates)"


@pytest.fixture
def show(notebook):
    notebook.python(SETUP)
    return lambda opening: notebook.show(f"dbg = {opening}\ndbg")


def button(view, name):
    return view.get_by_role("button", name=name, exact=True)


def at(view, position):
    expect(view).to_have_attribute("data-cursor", str(position))


def press(notebook, keys):
    for key in keys.split():
        notebook.page.keyboard.press(key)
        notebook.settle()


def first_row(view):
    return view.locator(".gvt-table tbody tr").first


def test_buttons_timeline_and_python_agree(notebook, show):
    view = show("gt.debug(small_ranker(), many)")
    for name, position in [("Step", 1), ("Step", 2), ("Back", 1), ("Next sub-score", 3), ("Run", 8), ("Reset", 0)]:
        view.get_by_role("button", name=name).click()
        at(view, position)
        assert notebook.value("dbg.position") == position
    view.get_by_role("slider", name="Timeline").click()
    expect(view).to_have_attribute("data-cursor", re.compile("[45]"))
    notebook.python("dbg.goto('sum')")
    at(view, 7)
    expect(view.locator(".gvt-title")).to_have_text("sum")


def test_a_step_shows_at_once_and_is_taken_back_while_the_kernel_does_not_confirm_it(notebook, show, tmp_path):
    view = show("gt.debug(small_ranker(), many)")
    button(view, "Step").click()
    notebook.settle()
    notebook.python(f"""
def held_up(*message):
    deadline = time.monotonic() + 30
    while not __import__("os").path.exists({str(tmp_path / "go")!r}) and time.monotonic() < deadline:
        time.sleep(0.02)
    dbg._receive(*message)
dbg.on_msg(dbg._receive, remove=True)
dbg.on_msg(held_up)
""")
    cursor = "(step) => { step.click(); return step.closest('.gvt').dataset.cursor }"
    assert button(view, "Step").evaluate(cursor) == "2"
    expect(view.get_by_role("alert")).to_contain_text("Waiting for the kernel")
    at(view, 1)
    (tmp_path / "go").touch()
    at(view, 2)
    assert notebook.value("dbg.position") == 2


def test_the_keyboard_alone_is_enough_and_no_key_reaches_the_notebook(notebook, show):
    view = show(RANKER)
    view.focus()
    press(notebook, "s s s")
    before = notebook.value("dbg.position")
    press(notebook, "ArrowRight ArrowLeft ArrowDown b Home r d d m y")
    assert notebook.value("[dbg.position, dbg.row]") == [before, 1]
    press(notebook, "/")
    notebook.page.keyboard.type("mean_stars\n")
    expect(view.locator(".gvt-title")).to_have_text("mean_stars")
    press(notebook, "p Escape ?")
    expect(view.get_by_role("dialog", name="Keys")).to_contain_text("Run to the next sub-score")
    assert notebook.value("[len(dbg.pins), dbg.selected]") == [1, None]
    assert notebook.page.evaluate(f"{PANEL}.content.widgets.map((cell) => cell.model.type)") == ["code"]


def test_stepping_over_and_into_a_fold(notebook, show):
    view = show(RANKER)
    size = notebook.value("len(next(iter(dbg.program.folds.values())).members)")
    notebook.python("dbg.goto(next(iter(dbg.program.folds))); dbg.back(over=True)")
    start = notebook.value("dbg.position")
    button(view, "Step").click()
    at(view, start + size)
    press(notebook, "ArrowLeft Shift+ArrowRight ArrowRight")
    at(view, start + 2)


def test_a_conditional_breakpoint_from_the_form(notebook, show):
    view = show("gt.debug(small_ranker(), many)")
    button(view, "Breakpoints").click()
    view.get_by_label("Name or op type").fill("dubble")
    button(view, "Add").click()
    expect(view.get_by_role("dialog")).to_contain_text("Did you mean 'double'?")
    view.get_by_label("Name or op type").fill("")
    view.get_by_label("Test", exact=True).select_option(">")
    view.get_by_label("Number").fill("1500")
    button(view, "Add").click()
    expect(view.get_by_role("dialog")).to_contain_text("every op if a cell > 1500")
    button(view, "Run").click()
    at(view, 3)


def test_the_table_scrolls_sorts_filters_and_selects(notebook, show):
    view = show("gt.debug(small_ranker(), many)")
    button(view, "Run").click()
    notebook.settle()
    assert view.locator(".gvt-table tbody tr").count() < 15
    view.locator("[data-tab=scores]").evaluate("(page) => page.scrollTo(0, page.scrollHeight)")
    expect(view.locator(".gvt-table tbody tr").last).to_contain_text("item1999")
    view.locator(".gvt-table").get_by_role("button", name="double").click()
    expect(first_row(view)).to_contain_text("item999")
    first_row(view).locator("td").first.click()
    notebook.settle()
    press(notebook, "ArrowDown")
    assert notebook.value("[dbg.row, dbg.selected]") == [1999, "sub_score_double_cast_fp16"]
    button(view, "Filter rows").click()
    view.get_by_label("Column").select_option("double")
    view.get_by_label("Test", exact=True).select_option("<")
    view.get_by_label("Number").fill("5")
    button(view, "Filter").click()
    expect(view.locator(".gvt-table thead")).to_contain_text("6 of 2,000 rows")
    button(view, "Pin a value").click()
    view.get_by_role("option").filter(has_text="bonus").click()
    expect(button(view, "Unpin bonus")).to_be_attached()


def test_slices_and_the_heatmap(notebook, show):
    program = 'mil("x: fp32[2, 40, 3], k: fp32[1]", "y: fp32[2, 40, 3] = abs(x=x)", out="y")'
    view = show(f"gt.debug({program}, {{'x': np.arange(240.0).reshape(2, 40, 3), 'k': [0]}})")
    button(view, "Step").click()
    expect(view.get_by_role("img", name="Histogram")).to_be_visible()
    button(view, "Table").click()
    view.get_by_label("Index on axis 0").fill("1")
    view.get_by_label("Index on axis 0").press("Enter")
    button(view, "Next rows").click()
    expect(view.locator(".gvt-cells [aria-current]")).to_have_text(str(120 + 32 * 3))
    button(view, "Heatmap").click()
    view.get_by_role("img", name="Heatmap of 40 by 3").click(position={"x": 30, "y": 7})
    expect(view.locator(".gvt-cells [aria-current]")).to_have_text(str(120 + 1 * 3 + 1))


def test_a_finding_leads_to_its_op_its_statement_and_its_rows(notebook, show):
    view = show("gt.debug(small_ranker(), [[1, 0], [1e6, 0]])")
    button(view, "Run").click()
    view.get_by_role("tab", name="Findings").click()
    button(view.locator(".gvt-finding"), "half").click()
    button(view, "Show the row").click()
    expect(first_row(view)).to_contain_text("▲ inf")
    view.get_by_role("tab", name="Program").click()
    expect(view.locator(".gvt-listing-line[data-selected]")).to_contain_text("half = cast(")


def test_a_loops_turns(notebook, show):
    view = show("gt.debug(doubling_loop(), {'n': 3, 'x': np.ones(100)})")
    notebook.python("dbg.goto('twice')")
    for turn in (2, 3):
        button(view, "Next turn").click()
        expect(view.locator(".gvt-turn")).to_have_text(f"turn {turn}")
    button(view, "Leave").click()
    notebook.settle()
    notebook.python("dbg.goto('twice')")
    view.get_by_role("slider", name="Turn").fill("0")
    expect(view.locator(".gvt-turn")).to_have_text("turn 1 of 3")
    assert notebook.value("float(dbg.trace['twice'][0])") == 2


def test_long_work_shows_progress_and_stops(notebook, show):
    view = show("gt.debug(doubling_loop(), {'n': 5000, 'x': np.zeros(100)})")
    notebook.python("dbg.break_at(when=lambda value: time.sleep(0.01))")
    button(view, "Run").click()
    expect(view.get_by_role("progressbar")).to_be_visible()
    button(view, "Stop").click()
    expect(button(view, "Run")).to_be_visible()
    assert 0 < notebook.value("dbg.position") < 15_000
    notebook.page.evaluate(f"() => {{ {PANEL}.sessionContext.session.kernel.requestExecute({{code: 'dbg.run()'}}) }}")
    expect(view.get_by_role("progressbar")).to_be_visible()
    notebook.page.evaluate(f"() => {PANEL}.sessionContext.session.kernel.interrupt()")
    expect(view.get_by_role("progressbar")).to_be_hidden()
    stopped = int(view.get_attribute("data-cursor"))
    button(view, "Reset").click()
    at(view, 0)
    assert stopped < 15_000


def test_names_stay_text_and_errors_show(notebook, show):
    name = "<img src=x onerror=alert(1)>"
    view = show(f"gt.debug(small_ranker(), pd.DataFrame({{'id': [{name!r}, 'b'], {name!r}: 1.0, 'b': 2.0}}))")
    notebook.python(f"dbg.break_at('a', when=lambda value: {{}}[{name!r}])")
    button(view, "Run").click()
    expect(view.get_by_role("alert")).to_contain_text(f"KeyError: '{name}'")
    button(view, "Step").click()
    expect(view.get_by_role("alert")).to_be_hidden()
    expect(first_row(view)).to_contain_text(name)
    assert view.locator("img").count() == 0


def test_two_debuggers_in_a_box_and_closing_one(notebook, show):
    show("ipywidgets.HBox([gt.debug(small_ranker()), gt.debug(small_ranker())])")
    views = notebook.page.locator(".gvt")
    button(views.nth(1), "Step").click()
    at(views.nth(1), 1)
    at(views.nth(0), 0)
    expect(views.nth(0)).to_contain_text("Sample inputs")
    notebook.python("dbg.children[0].close()")
    expect(views).to_have_count(1)


@pytest.mark.parametrize(("width", "tabs"), [(700, ["Value", "Sub-scores"]), (380, ["Graph", "Value", "Sub-scores"])])
def test_a_narrow_view_keeps_every_panel_within_reach(notebook, show, width, tabs):
    view = show(f"ipywidgets.Box([{RANKER}], layout={{'width': '{width}px'}})")
    button(view, "Run").click()
    for name in tabs:
        view.get_by_role("tablist", name="Drawer").get_by_role("tab", name=name).click()
    expect(first_row(view)).to_be_visible()
    assert view.evaluate("(root) => root.scrollWidth <= root.clientWidth")


def test_the_view_follows_jupyterlabs_theme(notebook, show):
    view = show("gt.debug(small_ranker())")
    expect(view).to_have_css("color-scheme", "light")
    notebook.set_theme("Dark")
    expect(view).to_have_css("color-scheme", "dark")
    notebook.python("dbg.theme = 'light'")
    expect(view).to_have_css("color-scheme", "light")
    notebook.set_theme("Light")


def test_a_saved_report_steps_offline(browser, notebook, show, tmp_path):
    view = show("gt.debug(small_ranker(), many.head(50).replace('item7', '</script><b>'))")
    button(view, "More").click()
    with notebook.page.expect_download() as download:
        view.get_by_role("menuitem", name="Save report").click()
    download.value.save_as(tmp_path / "report.html")
    with browser.new_context(offline=True, color_scheme="dark") as context:
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        page.on("console", problems.append)
        page.goto((tmp_path / "report.html").as_uri())
        report = page.locator(".gvt")
        expect(report).to_have_css("color-scheme", "dark")
        button(report, "Next sub-score").click()
        at(report, 3)
        report.get_by_role("row").filter(has_text="</script><b>").locator("td").first.click()
        expect(report.locator(".gvt-operand").last).to_have_text(re.compile(r"double\s*14$"))
        report.locator(".gvt-table").get_by_role("button", name="double").click()
        expect(first_row(report)).to_contain_text(re.compile("item49.*98.*–"))
        for tab, text in [("Formulas", "> 1"), ("Findings", "No findings"), ("Program", "= mul(")]:
            report.get_by_role("tab", name=tab).click()
            expect(report.get_by_role("tabpanel", name=tab)).to_contain_text(text)
        assert problems == []
