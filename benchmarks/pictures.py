"""From a file to the first picture, in JupyterLab and in Netron; panning and zooming; layout; memory."""

import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import netron
from playwright.sync_api import Browser
from playwright.sync_api import TimeoutError as BrowserTimeoutError

import graphviz_tools as gt
from graphviz_tools.view.graph import GraphModel
from graphviz_tools.view.graph.placing import place
from tests.browser.lab import Notebook, open_notebook
from tests.mil.packages import MODEL, WEIGHTS

from .harness import Row, in_fresh_process, side_by_side
from .models import OPS_IN_LAYER, tangle, transformer

_NETRON_SECONDS = 45
_FRAMES = 180

# Gives the seconds from the start of a cell's run until a frame with boxes in it has been painted.
_OUR_CLOCK = """() => {
    const old = document.querySelector(".gvt"), start = performance.now();
    window.drawn = new Promise(function look(resolve) {
        const view = document.querySelector(".gvt");
        const isDrawn = view !== old && view?.querySelector(".gvt-picture .gvt-box");
        requestAnimationFrame(() => (isDrawn ? resolve((performance.now() - start) / 1000) : look(resolve)));
    });
}"""

# Turns the wheel once a frame, and gives the seconds between frames. Zooming goes out and in again.
_FRAME_CLOCK = """async ([gesture, count]) => {
    const viewport = document.querySelector(".gvt-viewport"), { x, y } = viewport.getBoundingClientRect();
    const times = [];
    for (let frame = 0; frame <= count; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        const deltaY = gesture === "pan" ? 30 : frame % 60 < 30 ? 8 : -8;
        const wheel = { deltaY, ctrlKey: gesture === "zoom", clientX: x + 300, clientY: y + 150, cancelable: true };
        if (gesture) viewport.dispatchEvent(new WheelEvent("wheel", wheel));
    }
    return times.slice(1).map((time, index) => (time - times[index]) / 1000);
}"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, usual, large = (transformer(folder / f"{ops}.mlpackage", ops) for ops in (2000, 5000, 20_000))
        tiny = transformer(folder / "500.mlpackage", 500)
        masked = transformer(folder / "masked.mlpackage", 5000, shared_mask=True)
        with open_notebook() as notebook:
            _first_picture(notebook, small)
            if not _netron_picture(notebook.page.context.browser, tiny)[1]:
                raise RuntimeError("Netron did not draw even a small model, so its clock cannot be trusted.")
            yield _against_netron(notebook, usual, "file to first picture, 5,000 ops")
            yield _against_netron(notebook, masked, "the same, with one mask feeding every layer")
            few, many = (_first_picture(notebook, path) for path in (small, large))
            yield Row("file to first picture, 20,000 ops", "ours at 2,000", many, few, 12)
            yield from _frames(notebook)
        yield _layout("a transformer", tiny, usual)
        yield _layout("an irregular graph", *(tangle(folder / f"tangle{ops}.mlpackage", ops) for ops in (300, 3000)))
        yield _memory(folder / "heavy.mlpackage")


def _first_picture(notebook: Notebook, path: Path) -> float:
    seconds = []
    for _ in range(3):
        notebook.python("if 'dbg' in globals(): dbg.close()")
        notebook.page.evaluate(_OUR_CLOCK)
        notebook.run_cell(f"dbg = gt.debug({str(path)!r}); dbg")
        seconds.append(notebook.page.evaluate("window.drawn"))
    return statistics.median(seconds)


def _against_netron(notebook: Notebook, path: Path, work: str) -> Row:
    ours = _first_picture(notebook, path)
    theirs, is_drawn = _netron_picture(notebook.page.context.browser, path)
    return Row(work, "Netron" if is_drawn else "Netron, stopped before it had drawn", ours, theirs, 1 / 3)


def _netron_picture(browser: Browser, path: Path) -> tuple[float, bool]:
    address = netron.start(str(path / MODEL), ("127.0.0.1", 0), browse=False)
    page = browser.new_page()
    # Netron looks up the user's country and reports its use. Neither may leave this machine.
    page.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), lambda route: route.abort())
    page.add_init_script("navigator.sendBeacon = () => true")
    try:
        page.goto(f"http://127.0.0.1:{address[1]}/")
        # Its clock starts when it asks for the file, so that loading Netron itself does not count.
        with page.expect_request("**/data/*"):
            page.get_by_role("button", name="Accept").click(no_wait_after=True)
        start = time.perf_counter()
        try:
            page.locator("body.default g.node").first.wait_for(state="attached", timeout=_NETRON_SECONDS * 1000)
        except BrowserTimeoutError:
            if (notice := page.locator("#message-text").inner_text()) and "large graph" not in notice:
                raise RuntimeError(f"Netron refused {path.name}: {notice}") from None
            return _NETRON_SECONDS, False
        return time.perf_counter() - start, True
    finally:
        page.close()
        netron.stop(address)


def _frames(notebook: Notebook) -> Iterator[Row]:
    page = notebook.page
    page.locator(".gvt").press("x")
    page.locator(".gvt-frame").first.wait_for()
    notebook.settle()
    still = statistics.median(page.evaluate(_FRAME_CLOCK, [None, 30]))
    for gesture in ("pan", "zoom"):
        moving = statistics.median(page.evaluate(_FRAME_CLOCK, [gesture, _FRAMES]))
        # A dropped frame doubles the time. The rest of the allowance is for the clock's jitter.
        yield Row(f"median frame of a {gesture}, 20,000 ops with every box open", "a still frame", moving, still, 1.05)


def _layout(what: str, small: Path, large: Path) -> Row:
    def lay_out(program: gt.Program) -> None:
        place.cache_clear()
        model = GraphModel(program)
        model.open_all()
        model.scene()

    few, many = gt.load(small), gt.load(large)
    usual, tenfold = side_by_side(lambda: lay_out(few), lambda: lay_out(many), repeats=3)
    ops = len(many.ops) - len(many.constants)
    return Row(f"layout of {what}, {ops:,} ops with every box open", "ours at a tenth", tenfold, usual, 12)


def _memory(path: Path) -> Row:
    transformer(path, 22 * OPS_IN_LAYER, width=2048, hollow=True)
    code = f"import graphviz_tools as gt\ngt.debug({str(path)!r})._repr_mimebundle_()"
    peak, weights = in_fresh_process(code)[1], (path / WEIGHTS).stat().st_size / 2**20
    return Row("open and draw a model with 2 GB of weights", "the weights' size", peak, weights, 0.1, "MB", peak)
