"""Pages in a real Chromium, which starts once for all the tests. A console error, an exception, a
dialog or a request to anywhere else fails the step that caused it."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest

LAPTOP = {"width": 1366, "height": 768}


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def ask(self, tab, method, args):
        question = json.dumps({"tab": tab, "method": method, "args": args})
        print(question, file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert not answer.get("problems"), "\n".join(answer["problems"])
        return answer.get("result")

    def open(self, address, state="", **options):
        """A file or a URL, with this after its #. The options are Playwright's, for a context."""
        url = address.as_uri() if isinstance(address, Path) else address
        options.setdefault("viewport", LAPTOP)
        return Page(self, self.ask(None, "open", [f"{url}#{state}" if state else url, options]))


class Page:
    def __init__(self, browser, tab):
        self.browser = browser
        self.tab = tab

    def do(self, method, *args):
        """Any method of Playwright's Page: do("click", "text=Summary"), do("mouse.move", 5, 5)."""
        return self.browser.ask(self.tab, method, args)

    def run(self, function, *args):
        """The result of a JavaScript function in the page."""
        return self.do("evaluate", f"({function})(...{json.dumps(args)})")

    def texts(self, selector):
        return self.run("s => [...document.querySelectorAll(s)].map(e => e.textContent)", selector)

    def text(self, selector):
        return self.do("textContent", selector)

    def box(self, selector):
        return self.run("s => document.querySelector(s).getBoundingClientRect().toJSON()", selector)

    def screenshot(self, path):
        self.do("screenshot", {"path": str(path), "animations": "disabled"})

    # The rest is for the report's page.

    def state(self):
        return self.run("() => Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")

    def go_to(self, tab):
        self.do("click", f"nav a:text-is('{tab}')")
        self.do("waitForSelector", f"nav a[aria-current]:text-is('{tab}')")

    def table(self, name):
        """Its rows, each as {column's key: text}."""
        script = """name => [...document.querySelectorAll(`[data-table="${name}"] > tbody > tr`)]
            .map(row => [...row.querySelectorAll(":scope > [data-key]")])
            .filter(cells => cells.length)
            .map(cells => Object.fromEntries(cells.map(c => [c.dataset.key, c.textContent])))"""
        return self.run(script, name)

    def tooltip(self, selector=None):
        """What it says, after pointing at something; None if it is hidden."""
        if selector:
            self.do("hover", selector)
        return self.run("() => document.querySelector('#tooltip:not([hidden])')?.innerText")

    def drag(self, start, end):
        """Selects on the timeline, between two shares of its width."""
        box = self.box("#timeline .ticks")
        for share, button in (start, "mouse.down"), (end, "mouse.up"):
            self.do("mouse.move", box["x"] + share * box["width"], box["y"] + 5)
            self.do(button)


@contextlib.contextmanager
def launch():
    program = shutil.which("chromium") or pytest.skip("needs chromium")
    command = ["node", Path(__file__).with_name("browser.js"), program]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as driver:
        yield Browser(driver)


@pytest.fixture(scope="session")
def chromium():
    with launch() as browser:
        yield browser


@pytest.fixture
def browse(chromium):
    """Opens pages as Browser.open() does, and closes them after the test."""
    pages = []

    def open_page(address, state="", ready="main > *", **options):
        pages.append(chromium.open(address, state, **options))
        if ready:
            pages[-1].do("waitForSelector", ready)
        return pages[-1]

    yield open_page
    for page in pages:
        page.do("close")
