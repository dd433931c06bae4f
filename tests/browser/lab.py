"""Drives real JupyterLab in Chromium. Tests, benchmarks and the screenshot script share it."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

START_SECONDS = 120
PANEL = "window.jupyterapp?.shell.currentWidget"


def launch_chromium(playwright):
    """The system's Chromium, or else Playwright's own; None if there is neither."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
    return playwright.chromium.launch(executable_path=path) if Path(path).exists() else None


@dataclass(frozen=True)
class Server:
    origin: str
    token: str
    folder: str


@contextlib.contextmanager
def serve(folder):
    """A server for both JupyterLab and Notebook 7, with its settings and notebooks in `folder`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}", uuid.uuid4().hex, str(folder))
    settings = {f"JUPYTER_{kind}_DIR": str(Path(folder, f".{kind}")) for kind in ("CONFIG", "DATA", "RUNTIME")}
    notices = Path(folder, ".CONFIG/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings")
    notices.parent.mkdir(parents=True, exist_ok=True)
    notices.write_text(json.dumps({"fetchNews": "false"}))
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        f"--IdentityProvider.token={server.token}",
        "--LabApp.expose_app_in_browser=True",
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with Path(folder, ".server.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | settings, stdout=log, stderr=log)
    try:
        _await_port(port, process)
        yield server
    finally:
        process.terminate()
        process.wait(30)


def _await_port(port, process):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start; see .server.log in its folder.")


@contextlib.contextmanager
def open_notebook(**options):
    """A notebook with `gt` imported, in a server and a browser of its own. `options` are those of Notebook."""
    with tempfile.TemporaryDirectory() as folder, serve(folder) as server, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        if browser is None:
            raise RuntimeError("There is no Chromium. Install it, or run `playwright install chromium`.")
        with Notebook(browser, server, **options) as notebook:
            notebook.python("import graphviz_tools as gt")
            yield notebook


class Notebook:
    """A new notebook with a kernel of its own. Use it in `with`, which shuts the kernel down."""

    def __init__(self, browser, server, width=1300, height=950, app="lab", scale=1):
        name = uuid.uuid4().hex[:8]
        kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        blank = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()], metadata={"kernelspec": kernelspec})
        nbformat.write(blank, Path(server.folder, f"{name}.ipynb"))
        self.page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.set_default_timeout(START_SECONDS * 1000)
        route = f"lab/workspaces/{name}/tree" if app == "lab" else "notebooks"
        self.page.goto(f"{server.origin}/{route}/{name}.ipynb?token={server.token}")
        self.await_kernel()
        if app == "lab":
            self.page.evaluate("() => jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
        self.page.set_default_timeout(30_000)
        self.errors.clear()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.evaluate(f"() => {PANEL}.sessionContext.shutdown()")
        self.page.close()

    def await_kernel(self):
        self.page.wait_for_function(f"{PANEL}?.sessionContext?.session?.kernel?.status == 'idle'")

    def show(self, code):
        """Run `code` in the notebook's one cell, and give the first debugger that it displays."""
        self.run_cell(code)
        output = self.page.locator(".gvt[data-cursor], .jp-OutputArea [data-mime-type$='stderr']").first
        output.wait_for(timeout=START_SECONDS * 1000)
        if not self.page.locator(".gvt").count() and "Traceback" in output.inner_text():
            raise RuntimeError(output.inner_text())
        return self.page.locator(".gvt").first

    def settle(self):
        """Wait until no view awaits an answer from the kernel, and all is painted."""
        self.python("")
        for _ in range(2):
            self.page.wait_for_function("!document.querySelector('.gvt[data-waiting]')")
            self.page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def run_cell(self, code):
        script = f"""async (code) => {{
            const notebook = {PANEL}.content;
            notebook.activeCellIndex = 0;
            notebook.activeCell.model.sharedModel.setSource(code);
            await jupyterapp.commands.execute('notebook:run-cell');
        }}"""
        self.page.evaluate(script, code)

    def python(self, code):
        """Run `code` in the kernel, outside any cell, and give what it prints."""
        script = f"""async (code) => {{
            const future = {PANEL}.sessionContext.session.kernel.requestExecute({{ code }});
            let printed = '';
            future.onIOPub = (message) => {{ printed += message.content.text ?? ''; }};
            return {{ ...(await future.done).content, printed }};
        }}"""
        reply = self.page.evaluate(script, code)
        if reply["status"] != "ok":
            raise RuntimeError("\n".join(reply.get("traceback", [reply["status"]])))
        return reply["printed"]

    def value(self, expression):
        """A Python expression's value, by way of JSON."""
        return json.loads(self.python(f"print(__import__('json').dumps({expression}))"))

    def set_theme(self, theme):
        """`theme` is "Light" or "Dark". It holds for the whole server."""
        script = "(theme) => jupyterapp.commands.execute('apputils:change-theme', { theme })"
        self.page.evaluate(script, f"JupyterLab {theme}")
        self.page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {theme}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
