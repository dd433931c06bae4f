"""The Compare tab, and the inspector's view of quantised ops, in JupyterLab."""

from playwright.sync_api import expect


def test_compare_colours_the_graph_and_its_remedy_can_be_tried(notebook):
    view = notebook.show("dbg = gt.debug(gt.examples.ranker, gt.examples.ranker_candidates); dbg.run(); dbg")
    view.get_by_role("tab", name="Compare").click()
    panel = view.get_by_role("tabpanel", name="Compare")
    expect(panel).to_contain_text("The first value to differ is total_stars_cast_fp16")
    panel.get_by_role("table").get_by_text("total_stars", exact=True).click()
    expect(view.locator(".gvt-box[data-hot]", has_text="first to differ")).to_contain_text("total_stars")
    assert notebook.value("dbg.selected") == "total_stars_cast_fp16"
    panel.get_by_text("Show all").click()
    expect(panel.get_by_role("row")).to_have_count(1 + 1 + 68)  # The heading, the input and each step.

    view.get_by_role("button", name="Find a remedy").click()
    panel.get_by_text("Code for the converter").click()
    expect(panel.get_by_text("def op_selector")).to_be_visible()
    panel.get_by_role("button", name="Try it here").click()
    expect(panel).to_contain_text("In force here.")
    expect(panel).to_contain_text("No difference")
    view.get_by_role("button", name="Unedited").click()
    expect(panel).to_contain_text("against inf, for bargain_buds")

    view.get_by_role("tab", name="Formulas").click()
    expect(view.locator(".gvt-box[data-hot]")).to_have_count(0)


def test_a_dump_leads_to_the_layer_with_the_wrong_rescale(notebook):
    view = notebook.show("dbg = gt.debug(gt.examples.tosa_network); dbg.run(); dbg")
    view.get_by_role("tab", name="Compare").click()
    panel = view.get_by_role("tabpanel", name="Compare")
    expect(panel).to_contain_text("no other precision to compare with")
    notebook.python("dbg.compare(gt.examples.tosa_network)")
    expect(view.locator(".gvt-box[data-hot]")).to_have_count(3)
    expect(view.get_by_role("button", name="Find a remedy")).to_be_hidden()
    panel.get_by_role("table").get_by_text("conv2", exact=True).click()
    inspector = view.get_by_role("tabpanel", name="Value")
    expect(inspector).to_contain_text("0.0368 (1,264,438,372 / 2^35)")
    expect(inspector).to_contain_text("0.015 × (cell + 128)")


def test_a_table_is_a_curve_with_a_real_value(notebook):
    view = notebook.show(
        "dbg = gt.debug(gt.examples.tosa_ranker, gt.examples.tosa_candidates); dbg.goto('popularity_curve'); dbg"
    )
    inspector = view.get_by_role("tabpanel", name="Value")
    expect(inspector.get_by_role("img", name="A curve over -128 to 127")).to_be_visible()
    expect(inspector).to_contain_text("real value")
