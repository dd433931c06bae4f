"""The Why, What if and Formulas tabs in JupyterLab."""

from playwright.sync_api import expect

SHOP = "dbg = gt.debug(gt.examples.ranker, gt.examples.ranker_candidates); dbg.run(); "
EIGHT_DAYS = """
import pandas as pd
text = '''program(1.0) { func main<ios16>(tensor<fp32, [?, 1]> x) {
    tensor<fp16, [?, 1]> half = cast(x = x, dtype = tensor<string, []>("fp16"));
    tensor<fp32, [?, 1]> wide = cast(x = half, dtype = tensor<string, []>("fp32"));
    tensor<bool, [?, 1]> sub_score_old = greater_equal(x = wide, y = tensor<fp32, []>(691200));
} -> (sub_score_old); }'''
dbg = gt.debug(gt.loads(text), pd.DataFrame({"<b>age": [86400.0, 70000.0, 5.0]})); dbg.run(); dbg
"""


def tab(view, name):
    view.get_by_role("tab", name=name).click()
    return view.get_by_role("tabpanel", name=name)


def test_why_explains_an_overflow_and_tries_another_value(notebook):
    view = notebook.show(EIGHT_DAYS)
    view.press("w")
    why = view.get_by_role("tabpanel", name="Why")
    expect(why.get_by_role("heading", level=3)).to_have_text("True, but false in fp32")
    expect(why).to_contain_text("inf >= 691200")
    expect(why).to_contain_text("2 of 3 rows")
    expect(why.locator(".gvt-strip-point")).to_have_text(["65520", "691200"])
    expect(view).to_contain_text("Path: 3 of 3 ops")

    age = why.get_by_role("textbox", name="<b>age")
    age.fill("65519")
    age.press("Enter")
    expect(why.get_by_role("heading", level=3)).to_have_text("False")
    expect(age).to_be_focused()
    view.get_by_role("button", name="Undo all").click()
    why.get_by_role("button", name="Keep in fp32").click()
    expect(why.get_by_role("heading", level=3)).to_have_text("False")
    assert notebook.value("list(dbg.edits)") == ["half, wide in fp32"]

    tab(view, "Value")
    expect(view).not_to_contain_text("Path:")


def test_why_names_the_filter_and_shows_the_gap_to_the_top(notebook):
    view = notebook.show(SHOP + "dbg.why(row='sold_out_star'); dbg")
    why = view.get_by_role("tabpanel", name="Why")
    expect(why).to_contain_text("Filtered out by filter_out_of_stock")
    why.get_by_role("button", name="Top", exact=True).click()
    bars = why.get_by_role("list", name="Waterfall").get_by_role("listitem")
    expect(bars.nth(1)).to_have_text("filter_out_of_stock-22")
    bars.nth(1).get_by_role("button").click()
    expect(why).to_contain_text("fp16(stock) < 1")


def test_what_if_sweeps_edits_and_undoes(notebook):
    view = notebook.show(SHOP + "dbg.row = 'sold_out_star'; dbg")
    what_if = tab(view, "What if")
    what_if.get_by_role("button", name="Sweep stock").click()
    expect(what_if).to_contain_text("lifts the rank from 22 to 1")
    what_if.get_by_role("button", name="0.99975586").first.click()
    expect(what_if.locator(".gvt-whatif-summary")).to_contain_text("rank22→1")
    expect(view.get_by_role("tabpanel", name="Sub-scores")).to_contain_text("was 22")

    weight = what_if.get_by_role("textbox", name="weight of quality")
    weight.fill("much")
    weight.press("Enter")
    expect(view).to_contain_text("'much' is not a number")
    weight.fill("0")
    weight.press("Tab")
    expect(view.get_by_role("button", name="2 edits")).to_be_visible()
    what_if.get_by_role("button", name="Undo stock of sold_out_star").click()
    expect(view.get_by_role("button", name="1 edit", exact=True)).to_be_visible()
    assert notebook.value("float(gt.scores(dbg.trace).score['sold_out_star'])") == -10


def test_a_stock_slider_drives_an_edit(notebook):
    slider = (
        "import ipywidgets as w; slider = w.IntSlider(0, 0, 5);"
        "slider.observe(lambda change: dbg.edit('stock', change.new, row='sold_out_star'), 'value');"
    )
    view = notebook.show(SHOP + slider + "dbg.why(row='sold_out_star'); w.VBox([slider, dbg])")
    notebook.page.locator(".noUi-handle").press("ArrowRight")
    expect(view.get_by_role("tabpanel", name="Why")).to_contain_text("12, which ranks 1 of 24")


def test_formulas_take_the_candidates_numbers(notebook):
    view = notebook.show(SHOP + "dbg")
    formulas = tab(view, "Formulas")
    expect(formulas.get_by_role("row").first).to_have_text("relevanceclip(fp16(text_match), 0, 1)")
    view.get_by_role("button", name="Fill in numbers").click()
    expect(formulas).to_contain_text("= clip(fp16(0.94), 0, 1) = 0.939941")
