"""JupyterLab on loopback, with folders of its own, driven in Chromium."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import mean

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE = 90_000  # milliseconds; only a failing test waits this long

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
_PANEL = "jupyterapp.shell.currentWidget"


@contextmanager
def chromium():
    """A headless browser that makes no connections of its own."""
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "The browser tests need Chromium: put it on PATH, or name it in $CHROMIUM."
    expect.set_options(timeout=PATIENCE / 3)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@contextmanager
def jupyterlab(browser, home):
    """A Lab from `mpikit lab`, which serves a copy of the course in `home / "notebooks"`."""
    for name, values in _SETTINGS.items():
        file = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    folder = home / "notebooks"
    token = secrets.token_hex(16)
    folder.mkdir(exist_ok=True)
    private = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = {name: str(home / name.lower()) for name in private} | {
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "JUPYTER_TOKEN": token,
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    options += ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
    with open(home / "server.log", "w") as log:
        command = [sys.executable, "-m", "mpikit", "lab", ".", "--", *options]
        server = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log
        )
    try:
        url = _address(server, home)
        with browser.new_context(viewport={"width": 1280, "height": 1000}) as context:
            yield Lab(context.new_page(), url, token, folder)
    finally:
        server.terminate()
        server.wait(60)


def _address(server, home):
    """The server writes its address to a file once it has a port."""
    deadline = time.monotonic() + PATIENCE / 1000
    while server.poll() is None and time.monotonic() < deadline:
        for file in (home / "jupyter_runtime_dir").glob("jpserver-*.json"):
            if (text := file.read_text()).rstrip().endswith("}"):
                return json.loads(text)["url"]
        time.sleep(0.1)
    raise AssertionError("JupyterLab did not start:\n" + (home / "server.log").read_text())


def watch_errors(page):
    """A list that gathers the uncaught errors of mpikit's own scripts, and not Jupyter's."""
    errors = []

    def note(error):
        if re.search(r"blob:|\bmpikit/\w+\.js", error.stack):
            errors.append(error.stack)

    page.on("pageerror", note)
    return errors


def drawn(place):
    """The canvas in a cell or a page, once a timeline is drawn on it."""
    canvas = place.locator("canvas[data-drawn]")
    canvas.scroll_into_view_if_needed()
    return canvas


def open_tools(place):
    """Bring all the tabs and tools of a board into sight."""
    place.get_by_role("button", name="More tabs and tools", expanded=False).click()


def ask(place, expression):
    """The value of some JavaScript about `timeline`, as it is drawn now."""
    script = f"""canvas => {{
        const {{ timeline }} = canvas.closest(".mpikit").board;
        timeline.draw();
        return {expression};
    }}"""
    return drawn(place).evaluate(script)


def middle(place, look):
    """The position on the canvas of the first shape with that look."""
    hit = f"timeline.painted.hits.find(hit => hit.lookName === '{look}')"
    xs, ys = zip(*ask(place, f"{hit}.corners.slice(0, 4)"), strict=True)
    return {"x": mean(xs), "y": mean(ys)}


class Lab:
    """One browser tab. Cells are Playwright locators."""

    def __init__(self, page, url, token, folder):
        self.page = page
        self.url = url
        self.token = token
        self.folder = folder
        self.name = None  # of the notebook that was last opened
        self.errors = watch_errors(page)
        page.set_default_timeout(PATIENCE)
        page.on("dialog", lambda dialog: dialog.accept())

    def new(self, name, *sources):
        """Write a notebook of these code cells, and open it."""
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, self.folder / name)
        self.open(name)

    def open(self, name):
        """Load the page afresh on this notebook. Its kernel goes on, if it has one."""
        self.name = name
        self.page.goto(f"{self.url}lab/tree/{name}?reset&token={self.token}")
        self.wait_for_kernel()
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def open_tab(self, name):
        """Open or bring forward a notebook, without loading the page again."""
        self.name = name
        self.command("docmanager:open", path=name)
        self.page.wait_for_function(f"{_PANEL}?.context?.path === {name!r}")
        self.wait_for_kernel()

    def close_tab(self):
        """Save and close the notebook. Its kernel goes on."""
        self.save()
        self.page.evaluate(f"{_PANEL}.dispose()")

    def wait_for_kernel(self):
        kernel = f"window.{_PANEL.replace('.', '?.')}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'")

    def command(self, name, **arguments):
        """Run one of JupyterLab's commands to its end."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def cell(self, index):
        """A cell of the notebook that was last opened."""
        panel = self.page.get_by_role("tabpanel", name=self.name, exact=True)
        return panel.locator(".jp-Cell").nth(index)

    def add(self, source):
        """Append a code cell and select it; gives its index."""
        script = f"""source => {{
            const notebook = {_PANEL}.content, index = notebook.model.cells.length;
            const cell = {{cell_type: "code", source, metadata: {{trusted: true}}}};
            notebook.model.sharedModel.addCell(cell);
            return notebook.activeCellIndex = index;
        }}"""
        return self.page.evaluate(script, source)

    def start(self, source):
        """Begin to run a new cell."""
        index = self.add(source)
        self.page.evaluate(
            "void (window.running = jupyterapp.commands.execute('notebook:run-cell'))"
        )
        return self.cell(index)

    def finish(self):
        self.page.evaluate("async () => { await window.running }")

    def run(self, source):
        """Run a new cell to its end."""
        cell = self.start(source)
        self.finish()
        cell.scroll_into_view_if_needed()
        return cell

    def save(self):
        """Save the notebook; gives it as the file now has it."""
        self.page.evaluate(f"{_PANEL}.context.save()")
        return nbformat.read(self.folder / self.name, 4)

    def restart_kernel(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def shut_down_kernel(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.shutdown()")

    def theme(self, name):
        """Switch to "Light" or "Dark"."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.locator(f'body[data-jp-theme-name="JupyterLab {name}"]').wait_for(
            state="attached"
        )
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
