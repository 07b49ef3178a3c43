"""The browser that the tests and the site's targets drive."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from arraybench.adapter.base import Unavailable

# The page sets this once a view is drawn.
READY = "main[aria-busy=false]"


@contextmanager
def chromium() -> Iterator[Browser]:
    """Launch Chromium from the PATH or from Playwright, or raise `Unavailable`."""
    with sync_playwright() as playwright:
        on_path = map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))
        path = next(filter(None, on_path), playwright.chromium.executable_path)
        if not Path(path).exists():
            raise Unavailable("no browser; put chromium on PATH, or `playwright install chromium`")
        with playwright.chromium.launch(executable_path=path) as browser:
            yield browser
