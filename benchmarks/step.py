"""From a click on Step or Back to the repaint, beside a bare ipywidgets button, in real JupyterLab."""

import statistics
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tests.browser.lab import Notebook, open_notebook
from tests.corpus import CORPUS

from .harness import Row
from .models import transformer

CLICKS = 16
ROUNDS = 3
TARGET = 1.5

_SHOW = """
import ipywidgets
dbg = {opening}
bare = ipywidgets.Button(description="0")
bare.on_click(lambda _: setattr(bare, "description", str(int(bare.description) + 1)))
display(bare, dbg)
"""

# The clock stops after the frame that shows the change. The kernel's confirmation may come later, untimed.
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
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const seconds = (performance.now() - start) / 1000;
    while (view.hasAttribute('data-waiting')) await changed(view, { attributeFilter: ['data-waiting'] });
    await new Promise((done) => setTimeout(done, 30));
    return seconds;
}"""


def _rows(notebook: Notebook, title: str, opening: str, start: int) -> Iterable[Row]:
    notebook.show(_SHOW.format(opening=opening))
    times: dict[tuple[str, bool], list[list[float]]] = {("Step", False): [], ("Back", False): [], ("Step", True): []}
    for _ in range(ROUNDS):
        for (name, is_first), pairs in times.items():
            if name == "Step":
                _start_afresh(notebook, start)
            for _ in range(CLICKS):
                if is_first:
                    notebook.python("dbg.pin()")  # Any change from Python outdates what was sent ahead.
                selectors = (f".gvt button[aria-label={name}]", ".jupyter-button")
                pairs.append([notebook.page.evaluate(_ROUND_TRIP, each) for each in selectors])
    notebook.python("dbg.close()")
    for (name, is_first), pairs in times.items():
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        work = f"{name} to repaint, {title}{', with nothing sent ahead' * is_first}"
        yield Row(work, "a bare ipywidgets button", ours, theirs, TARGET)


def _start_afresh(notebook: Notebook, start: int) -> None:
    """A change of precision starts another run, so that no op past `start` has been evaluated."""
    notebook.python(f"dbg.reset(); dbg.precision = 'fp32'; dbg.precision = 'declared'; dbg.position = {start}")
    notebook.python("dbg.selected = dbg.current; dbg.selected = None")
    notebook.settle()


def measure() -> Iterable[Row]:
    files = [str(CORPUS / "samples" / name) for name in ("ranker_stripped.mil.txt", "ranker_candidates.csv")]
    with tempfile.TemporaryDirectory() as folder, open_notebook() as notebook:
        yield from _rows(notebook, "the sample ranker", f"gt.debug(*{files!r})", 0)
        package = transformer(Path(folder, "large.mlpackage"), 5000)
        yield from _rows(notebook, "5,000 ops", f"gt.debug({str(package)!r})", 2501)
