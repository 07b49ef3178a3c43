"""Provide a browser and pages for the browser tests."""

import json
import os
from contextlib import ExitStack

import pytest
from records import save
from sites import ROOT
from visitor import Visitor

from arraybench.adapter.base import Unavailable
from arraybench.cli.reports import RawSelection, report
from scripts.chromium import chromium


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that use the committed results as slow."""
    for item in items:
        # Its page takes half a minute to build.
        if "committed" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def lacking():
    """Return `pytest.skip`, or `pytest.fail` in CI, where every browser test must run."""
    return pytest.fail if os.environ.get("ARRAYBENCH_NEED_BROWSER") else pytest.skip


@pytest.fixture(scope="module")
def browser(lacking):
    """Start Chromium once for a module."""
    with ExitStack() as stack:
        try:
            yield stack.enter_context(chromium())
        except Unavailable as reason:
            lacking(str(reason))


@pytest.fixture
def visit(browser):
    """Open a page. The test fails if it logs an error or asks for any other file."""
    visitors = []

    def open_page(path, width=1280, scheme="light", height=800, **settings):
        page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=scheme)
        visitors.append(Visitor(page, path, settings))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.close()
        assert visitor.complaints == []


@pytest.fixture
def page_of(tmp_path):
    """Return a function that writes the page of some runs."""

    def write(*runs):
        paths = [save(run, tmp_path / f"{run.header.id}.jsonl") for run in runs]
        report(paths, RawSelection(*[None] * 5), "html", tmp_path / "page.html")
        return tmp_path / "page.html"

    return write


@pytest.fixture(scope="session")
def committed(tmp_path_factory):
    """Return the page and the JSON export of the results that come with the project."""
    folder = tmp_path_factory.mktemp("committed")
    for form in ("html", "json", "csv"):
        report([ROOT / "results"], RawSelection(*[None] * 5), form, folder / f"report.{form}")
    return folder / "report.html", json.loads((folder / "report.json").read_text("utf-8"))
