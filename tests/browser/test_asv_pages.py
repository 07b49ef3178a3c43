"""asv's own pages, with the scripts that they take from CDNs served from npm's packages."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from sites import edit, project, publish

from scripts.chromium import READY

SITE = "http://site.invalid/"
PACKAGES = Path(__file__).with_name("node_modules")
IN_PACKAGES = {
    "jquery-3.3.1.min.js": "jquery/dist/jquery.min.js",
    "jquery.flot.min.js": "jquery.flot/jquery.flot.js",
    "jquery.flot.time.min.js": "jquery.flot/jquery.flot.time.js",
    "jquery.flot.selection.min.js": "jquery.flot/jquery.flot.selection.js",
    "jquery.flot.categories.min.js": "jquery.flot/jquery.flot.categories.js",
    "jquery.flot.orderBars.js": "flot-orderbars/js/jquery.flot.orderBars.js",
    "stupidtable.min.js": "stupid-table-plugin/stupidtable.min.js",
    "md5.min.js": "blueimp-md5/js/md5.min.js",
    "bootstrap.min.js": "bootstrap/dist/js/bootstrap.min.js",
    "bootstrap.min.css": "bootstrap/dist/css/bootstrap.min.css",
}
MARKUP = "<i class=injected>\"'&amp;"


@pytest.fixture(scope="module")
def site(tmp_path_factory, browser, lacking):
    """Publish a small asv site that has markup in its text, and return its folder."""
    if not PACKAGES.is_dir():
        lacking("asv's pages need `npm install --prefix tests/browser`")
    folder = tmp_path_factory.mktemp("site")
    machine = project(folder, commits=3)
    edit(machine / "machine.json", lambda fields: fields.update(gpu=MARKUP))
    for path in machine.glob("*-current-*.json"):
        edit(path, lambda results: results["params"].update(gpu=MARKUP))
    listed = folder / "results/benchmarks.json"
    edit(listed, lambda benchmarks: benchmarks["dot.track_resident"].update(code=MARKUP))
    assert "does not know this asv" not in publish(folder)
    # npm has other builds of the same releases.
    index = folder / ".asv/html/index.html"
    index.write_text(re.sub(' integrity="[^"]*"', "", index.read_text()))
    return index.parent


@pytest.fixture
def page(browser, site):
    """Open a tab that is served the site from disk. The test fails if it logs an error."""
    errors = []

    def serve(route):
        path = unquote(urlsplit(route.request.url).path)
        ours = route.request.url.startswith(SITE)
        file = site / path[1:] if ours else PACKAGES / IN_PACKAGES.get(Path(path).name, "none")
        if file.is_file():
            route.fulfill(path=file, headers={"Access-Control-Allow-Origin": "*"})
        else:
            route.fulfill(status=404)

    with browser.new_page() as page:
        page.set_default_timeout(10_000)
        page.route("**/*", serve)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda message: errors.append(f"{message.text} {message.location}"))
        yield page
    assert errors == []


@pytest.mark.slow
def test_our_graphs_are_there_and_the_two_sites_link_to_each_other(page):
    """Check that asv draws our benchmarks, and that each site links to the other."""
    page.goto(f"{SITE}index.html")
    page.click("a[href='#dot.track_resident']")
    page.wait_for_function("$('#main-graph').data('plot')?.getData().length")
    lines = page.evaluate("$('#main-graph').data('plot').getData().map(each => each.data)")
    assert {len(line) for line in lines} == {3}
    assert all(seconds > 0 for line in lines for _, seconds in line)
    assert "jax-cpu" in page.inner_text("#graphdisplay-navigation-params")

    page.click("#nav >> text=Crossovers")
    page.wait_for_selector(READY)
    assert "generated-1" in page.url
    page.click("text=asv's own graphs")
    page.click("text=Benchmark list")
    page.wait_for_selector("#summarylist-body >> text=matmul.track_resident")
    page.click("#nav >> text=Regressions")
    page.wait_for_selector("#regressions-body table")


@pytest.mark.parametrize(
    ("address", "target"),
    [
        ("#/", "a[href='#dot.track_resident'] .benchmark-plot"),
        ("#dot.track_resident", "#graphdisplay-state-params a:text('generated-1')"),
        ("#dot.track_resident", "#graphdisplay-navigation a[href='#dot.track_resident']"),
        ("#/summarylist", "#summarylist-navigation a:text('generated-1')"),
    ],
)
@pytest.mark.slow
def test_text_in_tooltips_stays_text(page, address, target):
    """Check that asv's tooltips do not parse a record's text as HTML."""
    page.goto(f"{SITE}index.html{address}", wait_until="networkidle")
    page.locator(target).dispatch_event("mouseover")
    assert MARKUP in page.inner_text(".tooltip")
    assert page.locator(".injected").count() == 0
