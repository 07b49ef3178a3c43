"""asv's own pages, with the scripts that they take from CDNs served from npm's packages."""

import json
import math
import re
import shutil
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from sites import edit, project, publish, slow_down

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
    slow_down(machine, 2, lambda key: 3 if key[:2] == ("numba", "dot") else 1)
    # A parameter that only some files have, as after a run with a matrix of versions.
    oldest = min(machine.glob("*-current-*"), key=lambda path: json.loads(path.read_text())["date"])
    other = shutil.copy(oldest, oldest.with_stem("other"))

    def in_a_matrix(results):
        results["params"]["jax"] = "0.8"
        results["results"]["once.track_resident"] = results["results"]["dot.track_resident"]
        values, *rest = results["results"]["dot.track_resident"]
        results["results"]["never.track_resident"] = [[math.nan] * len(values), *rest]

    def list_them(benchmarks):
        for name in ("once.track_resident", "never.track_resident"):
            benchmarks[name] = {**benchmarks["dot.track_resident"], "name": name}

    edit(other, in_a_matrix)
    edit(folder / "results/benchmarks.json", list_them)
    listed = folder / "results/benchmarks.json"
    edit(listed, lambda benchmarks: benchmarks["dot.track_resident"].update(code=MARKUP))
    assert "does not know this asv" not in publish(folder)
    # npm has other builds of the same releases.
    index = folder / ".asv/html/asv.html"
    index.write_text(re.sub(' integrity="[^"]*"', "", index.read_text()))
    return index.parent


@pytest.fixture
def page(browser, site):
    """Open a tab that is served the site from disk. The test fails if it logs an error."""
    errors = []

    def serve(route):
        path = unquote(urlsplit(route.request.url).path)
        ours = route.request.url.startswith(SITE)
        outside = PACKAGES / IN_PACKAGES.get(Path(path).name, "none")
        file = site / (path[1:] or "index.html") if ours else outside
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


def lines_of(page):
    """Return the points of each line in the graph, by its label."""
    page.wait_for_function("window.$ && $('#main-graph').data('plot')?.getData().length")
    page.wait_for_load_state("networkidle")
    plot = "$('#main-graph').data('plot')"
    return dict(page.evaluate(f"{plot}.getData().map(each => [each.label, each.data])"))


@pytest.mark.slow
def test_the_root_is_our_page_and_the_two_sites_link_to_each_other(page):
    page.goto(SITE)
    page.wait_for_selector(READY)
    page.click("a[href='asv.html']")
    page.click("a[href='#dot.track_resident']")
    assert lines_of(page)
    # The graph's completed address takes no place of its own in the history.
    page.go_back()
    page.wait_for_selector("a[href='#dot.track_resident'] canvas")
    page.click("text=Benchmark list")
    page.wait_for_selector("#summarylist-body >> text=matmul.track_resident")
    assert page.locator("#summarylist-body td.value:empty").count() == 0
    page.click("#nav >> text=Crossovers")
    page.wait_for_selector(READY)
    assert urlsplit(page.url).path == "/index.html"


@pytest.mark.slow
def test_the_root_and_its_former_address_open_from_disk(browser, site):
    with browser.new_page(offline=True) as page:
        page.goto(f"{(site / 'crossover.html').as_uri()}#view=explore&kernel=matmul")
        page.wait_for_selector(READY)
        assert page.url.startswith(f"{(site / 'index.html').as_uri()}#")
        assert {"view=explore", "kernel=matmul"} <= set(urlsplit(page.url).fragment.split("&"))
    assert (site / "crossover.html").stat().st_size < 1000


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("index.html#dot.track_resident?p-size=32&p-backend='numba'", "#legend >> text=size-32"),
        ("#dot.track_resident", "#main-graph canvas"),
        ("index.html#/regressions", "#regressions-body table"),
        ("#regressions?sort=3&dir=desc", "#regressions-body table"),
        ("#/summarylist", "#summarylist-body table"),
        ("#/", ".benchmark-plot canvas"),
    ],
)
@pytest.mark.slow
def test_asvs_former_addresses_are_forwarded(page, address, shown):
    page.goto(SITE + address, wait_until="commit")
    page.wait_for_selector(shown)
    assert urlsplit(page.url).path == "/asv.html"


@pytest.mark.slow
def test_an_address_of_asvs_is_forwarded_from_the_open_page(page):
    page.goto(SITE)
    page.wait_for_selector(READY)
    page.evaluate("location.hash = '#/regressions'")
    page.wait_for_selector("#regressions-body table")


@pytest.mark.slow
def test_every_thumbnail_has_a_line(page):
    page.set_viewport_size({"width": 1280, "height": 4000})
    page.goto(f"{SITE}asv.html", wait_until="networkidle")
    points = "$(each).data('plot').getData()[0].data.length"
    drawn = dict(page.evaluate(f"$('.benchmark-plot').get().map(each => [each.id, {points}])"))
    assert min(drawn.values()) > 1
    assert "summarygrid-never.track_resident" not in drawn
    assert "time by size, 1 commit" in page.inner_text("a[href='#once.track_resident']")
    assert "time over 3 commits" in page.inner_text("a[href='#dot.track_resident']")


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.slow
def test_a_graph_opens_on_each_backend_at_one_size_with_its_legend_above(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{SITE}asv.html#dot.track_resident")
    lines = {label: line for label, line in lines_of(page).items() if "jax-0.8" not in label}
    backends, cases = zip(*(label.split("; ", 1) for label in lines), strict=True)
    assert sorted(backends) == ["backend-jax-cpu", "backend-numba", "backend-numpy"]
    assert len(set(cases)) == 1
    assert int(cases[0].rpartition("-")[2]) > 10**6
    assert [[seconds > 0 for _, seconds in line] for line in lines.values()] == [[True] * 3] * 3

    legend, graph = (page.locator(name).bounding_box() for name in ("#legend", "#main-graph"))
    assert 0 < legend["height"] <= graph["y"] - legend["y"]
    assert graph["width"] > 0.75 * width
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert "width=device-width" in page.get_attribute("meta[name=viewport]", "content")


@pytest.mark.slow
def test_a_regression_names_its_machine_and_the_feed_links_to_its_graph(page, site):
    page.goto(f"{SITE}asv.html#/regressions")
    page.wait_for_selector("#regressions-body td")
    headings = page.locator("#regressions-body table:visible th").all_inner_texts()
    cells = page.locator("#regressions-body tbody tr").first.locator("td")
    assert cells.nth(headings.index("Machine")).inner_text() == "generated-1"
    cells.nth(headings.index("Commit")).locator("a").click()
    assert "#regressions" in page.url

    feed = (site / "regressions.xml").read_text("utf-8")
    links = {unescape(link) for link in re.findall(r'href="([^"]*)"', feed)}
    assert all(link.startswith("asv.html#dot.track_resident?") for link in links)
    page.goto(SITE + min(links))
    ((label, line),) = lines_of(page).items()
    assert "backend-numba" in label
    assert line[2][1] > 2 * line[1][1]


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
    page.goto(f"{SITE}asv.html{address}", wait_until="networkidle")
    page.locator(target).dispatch_event("mouseover")
    assert MARKUP in page.inner_text(".tooltip")
    assert page.locator(".injected").count() == 0
