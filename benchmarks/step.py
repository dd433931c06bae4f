"""From a click on Step or Back to the repaint, beside a bare ipywidgets button, in real JupyterLab."""

import statistics
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tests.browser.lab import Notebook, open_notebook
from tests.corpus import CORPUS

from .harness import Row
from .models import transformer

CLICKS = 40
TARGET = 1.5

_SHOW = """
import ipywidgets
dbg = {opening}
bare = ipywidgets.Button(description="0")
bare.on_click(lambda _: setattr(bare, "description", str(int(bare.description) + 1)))
display(bare, dbg)
"""

# The clock stops after the frame that follows the change, and after any answer that the view still waits for.
_ROUND_TRIP = """async (selector) => {
    const [button, view] = [document.querySelector(selector), document.querySelector('.gvt')];
    const [target, watched] = view.contains(button)
        ? [view, { attributeFilter: ['data-cursor'] }]
        : [button, { childList: true, characterData: true, subtree: true }];
    const changed = (element, options) => new Promise((done) => {
        const observer = new MutationObserver(() => done(observer.disconnect()));
        observer.observe(element, options);
    });
    await new Promise((done) => setTimeout(done, 30 + Math.random() * 17));
    const start = performance.now();
    const answered = changed(target, watched);
    button.click();
    await answered;
    while (view.hasAttribute('data-waiting')) await changed(view, { attributeFilter: ['data-waiting'] });
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - start) / 1000;
}"""


def _clicks(notebook: Notebook, name: str, count: int) -> tuple[float, float]:
    """The median seconds of our button and of the bare one, clicked in turn."""
    selectors = (f".gvt button[aria-label={name}]", ".jupyter-button")
    pairs = [[notebook.page.evaluate(_ROUND_TRIP, selector) for selector in selectors] for _ in range(count)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return ours, theirs


def _rows(notebook: Notebook, title: str, opening: str, start: int) -> Iterable[Row]:
    notebook.show(_SHOW.format(opening=opening))
    notebook.python(f"dbg.position = {start}")
    notebook.settle()
    steps = notebook.value("(dbg._state['total'])")
    count = CLICKS if steps > 1000 else CLICKS // 2
    for name in ("Step", "Back"):
        ours, theirs = _clicks(notebook, name, count)
        yield Row(f"{name} to repaint, {title}", "a bare ipywidgets button", ours, theirs, TARGET)
    notebook.python("dbg.close()")


def measure() -> Iterable[Row]:
    samples = CORPUS / "samples"
    ranker = f"gt.debug({str(samples / 'ranker_stripped.mil.txt')!r}, {str(samples / 'ranker_candidates.csv')!r})"
    with tempfile.TemporaryDirectory() as folder, open_notebook() as notebook:
        yield from _rows(notebook, "the sample ranker", ranker, 0)
        package = Path(folder, "large.mlpackage")
        transformer(package, 5000)
        large = f"gt.debug({str(package)!r}); dbg.position = 2500; dbg.selected = dbg.current; dbg.selected = None"
        yield from _rows(notebook, "5,000 ops", large, 2500)
