from playwright.sync_api import expect

from tests.browser.lab import PANEL, Notebook


def test_the_widget_works_in_notebook_7_and_says_when_its_kernel_is_gone(browser, server):
    with Notebook(browser, server, app="notebook") as notebook:
        view = notebook.show("import graphviz_tools as gt\ndbg = gt.debug(gt.examples.ranker)\ndbg")
        view.get_by_role("button", name="Step").click()
        expect(view).to_have_attribute("data-cursor", "1", timeout=20_000)
        notebook.page.keyboard.press("End")
        notebook.settle()
        assert notebook.value("dbg.current") == "score"
        notebook.page.evaluate(f"() => {PANEL}.sessionContext.shutdown()")
        view.get_by_role("button", name="Back").click()
        expect(view.get_by_role("alert")).to_contain_text("The kernel is gone", timeout=20_000)
        assert notebook.errors == []
