"""Takes the pictures in docs/images, in real JupyterLab. Run it with `make screenshots`."""

from pathlib import Path

from tests.browser.lab import open_notebook

IMAGES = Path(__file__).parents[1] / "docs" / "images"
RANKER = "gt.examples.ranker, gt.examples.ranker_candidates"
TOKENS = {"input_ids": [[3, 17, 9, 28, 0, 0]], "attention_mask": [[1, 1, 1, 1, 0, 0]]}
# Named fonts, so that the pictures are alike on machines whose default fonts differ.
FONTS = """.gvt {
  --jp-ui-font-family: Inter, "Helvetica Neue", "Liberation Sans", Arial, sans-serif;
  --jp-code-font-family: "JetBrains Mono", Menlo, "Liberation Mono", Consolas, monospace;
}"""

# For each picture: what to open, what to do to it in Python, and the tabs and buttons to click.
SCENES = {
    "debugger": (RANKER, "dbg.row = 2; dbg.break_at('filter_often_returned'); dbg.goto('freshness')", []),
    "why": (f"{RANKER}, precision='both'", "dbg.run(); dbg.row = 2; dbg.why('quality')", []),
    "tensor-dark": (
        f"gt.examples.encoder, {TOKENS}, theme='dark'",
        "dbg.run(until='nan'); dbg.break_at('softmax'); dbg.run(); dbg.back()",
        ["tab:Findings", "button:Heatmap"],
    ),
}


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with open_notebook(width=1380, height=1000, scale=1.5) as notebook:
        notebook.page.add_style_tag(content=FONTS)
        for name, (opening, actions, clicks) in SCENES.items():
            view = notebook.show(f"dbg = gt.debug({opening}, height=740)\n{actions}\ndbg")
            for role, title in (click.split(":") for click in clicks):
                view.get_by_role(role, name=title).click()
                notebook.settle()
            notebook.page.mouse.move(0, 0)
            view.evaluate("() => document.activeElement.blur()")
            notebook.settle()
            path = IMAGES / f"{name}.png"
            view.screenshot(path=path)
            print(path)
        if notebook.errors:
            raise SystemExit("\n".join(notebook.errors))


if __name__ == "__main__":
    main()
